"""What only a phone meets: pairing links, swipes, a narrow screen and a notification's buttons."""

# ruff: noqa: F811
import json
import re

from kit import http, screenshots
from kit.waiting import until
from playwright.sync_api import expect
from test_phone import commit_all, go, pair, phone, review, tap  # noqa: F401
from test_push import raise_question


def swipe(phone, distance, start=400):
    """Moves a finger down the screen, or up if the distance is negative."""
    devtools = phone.context.new_cdp_session(phone)
    moves = [("touchMove", start + distance * step // 10) for step in range(1, 11)]
    for kind, y in [("touchStart", start), *moves, ("touchEnd", start + distance)]:
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 150, "y": y}]})


def test_a_pairing_link_that_is_opened_again_leads_on_and_settings_show_a_new_device(sayso, phone, open_page):
    link = sayso.json("pair")["url"]
    phone.goto(link)
    tap(phone, "button", "Pair")
    expect(phone.get_by_text("Nothing to answer")).to_be_visible()
    phone.goto(link)
    expect(phone.get_by_text("Nothing to answer")).to_be_visible()
    phone.goto(sayso.json("pair")["url"])
    expect(phone.get_by_text("It is paired already")).to_be_visible()
    review(phone, "pair-again")
    tap(phone, "link", "Go to the inbox")
    tap(phone, "link", "Settings")
    expect(phone.locator("[data-device]")).to_have_count(1)

    other = open_page(390, link=link)
    other.get_by_role("button", name="Pair").click()
    expect(other.get_by_role("alert")).to_contain_text("run sayso pair, then scan its new code or type it here")
    review(other, "pair-used")
    other.get_by_label("Pairing code").fill(sayso.json("pair")["code"])
    other.get_by_role("button", name="Pair").click()
    expect(phone.locator("[data-device]")).to_have_count(2)


def test_a_swipe_reaches_the_history_and_is_never_a_key_and_every_key_fits(sayso, phone):
    # Each line typed goes on to the next screen: a full one, and then a full one that takes the mouse.
    screens = r"read; printf '\e[?1049hfull'; read; printf '\e[?1000h\e[?1006hmouse'"
    session = sayso.shell(f"seq -f 'row %g.' 300; {screens}; stty raw -echo; cat -v")
    session.shows("row 300.")
    pair(sayso, phone)
    go(phone, f"sessions/{session.id}")
    terminal = phone.get_by_role("figure", name="Terminal")
    expect(terminal).to_contain_text("row 300.")

    def first_row():
        return int(re.findall(r"row\s(\d+)", terminal.inner_text())[0])

    newest = first_row()
    swipe(phone, 300)
    until(lambda: first_row() < newest - 10)
    until(lambda: swipe(phone, -300) or first_row() == newest)
    tap(phone, "button", "Fit to width")
    until(lambda: terminal.bounding_box()["height"] < 300)
    swipe(phone, 100, start=terminal.bounding_box()["y"] + 20)
    until(lambda: first_row() < newest - 10)
    tap(phone, "button", "Larger text")
    until(lambda: swipe(phone, -300) or first_row() == newest)

    phone.set_viewport_size({"width": 320, "height": 640})
    for key in phone.get_by_role("group", name="Keys").get_by_role("button").all():
        expect(key).to_be_in_viewport(ratio=1)
    screenshots.keep(phone, "terminal-320")
    phone.set_viewport_size({"width": 390, "height": 844})

    tap(phone, "button", "Enter")
    expect(terminal).to_contain_text("full")
    swipe(phone, 300)
    tap(phone, "button", "Enter")
    expect(terminal).to_contain_text("mouse")
    swipe(phone, 300)
    session.shows("^[[<64;")
    assert not re.search(r"\^\[[\[O]A", session.screen())


def asks_in_turn(sayso, *commands):
    """Starts a session in a repository, which asks about each command when the one before is answered."""
    (sayso.work / "old.txt").write_text("stale\n")
    commit_all(sayso)
    return sayso.shell("; ".join(f"sayso ask --title Run --command '{it}'" for it in commands) + "; sleep 600")


def test_a_push_offers_allow_only_for_what_can_be_undone_and_the_daemon_holds_it_to_that(sayso, service):
    device = service.device(sayso)
    harmless = ["ls -l", "touch a && mv old.txt new.txt"]
    others = ["npm test", "git commit -am Done", "touch /srv/a", "rm -rf .", "touch " + "a" * 80]
    asks_in_turn(sayso, *harmless, *others)
    for number, command in enumerate([*harmless, *others]):
        told = service.notices(2 * number + 1)[2 * number]
        assert (told["body"], told["buttons"]) == (command, ["once", "deny"] if command in harmless else ["deny"])
        route = told["path"].removeprefix("/#") + "/answer?notification=true"
        assert device.call("POST", route, {"option": "rule-global"})[0] == 409
        assert device.call("POST", route, {"option": "once"})[0] == (200 if command in harmless else 409)
        assert command in harmless or device.call("POST", route, {"option": "deny"})[0] == 200
    _waiting = raise_question(sayso)
    assert "buttons" not in until(lambda: [it for it in service.notices(1) if it["title"] == "Where to?"])[0]


def test_a_notifications_button_answers_its_own_ask_and_a_late_or_lost_answer_is_told(sayso, phone):
    phone.context.grant_permissions(["notifications"])
    pair(sayso, phone)
    phone.evaluate("navigator.serviceWorker.ready.then(() => true)")
    worker = phone.context.service_workers[0]
    # Chromium can lose a notification that is listed while it is being shown, so each is taken as it is made.
    worker.evaluate("""() => {
        registration.showNotification = async (title, options) => shown.push({title, ...options, close() {}});
        self.shown = [];
        self.fire = (name, fields) =>
            new Promise(done => dispatchEvent(Object.assign(new Event(name), fields, {waitUntil: done})));
    }""")

    def press(ask, action):
        push = {"kind": "ask", "tag": f"ask-{ask['id']}", "title": "shop", "body": ask["command"]}
        push |= {"path": f"/#/asks/{ask['id']}", "buttons": ["once", "deny"]}
        script = """async ([push, action]) => {
            await fire("push", {data: {json: () => push}});
            await fire("notificationclick", {notification: shown[0], action});
            return JSON.stringify(shown.splice(0));
        }"""
        offer, *mishaps = json.loads(worker.evaluate(script, [push, action]))
        assert [it["title"] for it in offer["actions"]] == ["Allow once", "Deny"]
        assert all(ask["command"] in it["body"] and it["data"] == push["path"] for it in mishaps)
        return [it["title"] for it in mishaps]

    asks_in_turn(sayso, "touch a", "touch b", "make")
    first = sayso.next_ask()
    assert press(first, "once") == [] and sayso.outcome(first)["device"] == "Pocket"
    second = sayso.next_ask()
    assert press(first, "once") == ["Your answer came too late"] and sayso.next_ask() == second
    assert press(second, "deny") == [] and sayso.outcome(second)["outcome"] == "rejected"
    third = sayso.next_ask()
    assert press(third, "once") == ["Your tap changed nothing"]
    worker.evaluate("() => { self.fetch = async () => { throw new TypeError('Failed to fetch') } }")
    assert press(third, "deny") == ["Your answer may not have arrived"] and sayso.next_ask()["id"] == third["id"]


def test_an_upload_is_served_only_as_bytes_and_only_for_its_own_session(sayso):
    own, other = sayso.shell("sleep 600"), sayso.shell("sleep 600")
    drawing = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    name = sayso.api("POST", f"/sessions/{own.id}/uploads?name=My%20logo.svg", drawing)[1]["path"].rpartition("/")[2]
    assert name.endswith("-My-logo.svg")
    with http.send(str(sayso.home / "run/api.sock"), "GET", f"/api/v1/sessions/{own.id}/uploads/{name}") as reply:
        kinds = [reply.headers[it] for it in ["Content-Type", "Content-Disposition", "X-Content-Type-Options"]]
        assert (reply.read(), kinds) == (drawing, ["application/octet-stream", "attachment", "nosniff"])
    for route in [f"{other.id}/uploads/{name}", f"{other.id}/uploads/..%2F..%2F{own.id}%2Fuploads%2F{name}"]:
        assert sayso.api("GET", f"/sessions/{route}")[0] == 404

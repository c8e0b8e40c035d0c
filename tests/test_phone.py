"""The whole job from a phone, and how every view looks and reads."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from kit import chromium, screenshots
from kit.parrot import write_profile
from kit.sayso import Session
from kit.script import FILE_TEXT
from kit.waiting import until
from playwright.sync_api import expect
from test_page import WEB, card, confirm, scrolls_sideways

AXE = Path(__file__).parents[1] / "web/node_modules/axe-core/axe.min.js"
SIZES = {390: 844, 1280: 800}
# A link inside a sentence is exempt, as in WCAG, and a box's target is its label.
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, summary, input, textarea")]
    .filter(it => it.checkVisibility() && !it.matches(".xterm *") && getComputedStyle(it).display !== "inline")
    .map(it => it.closest("label") ?? it)
    .filter(it => Math.min(it.offsetWidth, it.offsetHeight) < 44)
    .map(it => it.outerHTML)"""
LONGEST_FRAME = """() => {
    let last = performance.now();
    window.longestFrame = 0;
    requestAnimationFrame(function frame() {
        longestFrame = Math.max(longestFrame, performance.now() - last);
        last = performance.now();
        requestAnimationFrame(frame);
    });
}"""


@pytest.fixture
def phone(browser):
    yield from phone_in(browser)


@pytest.fixture
def notifying_phone(browser):
    with browser.browser_type.launch(executable_path=chromium.whole()) as whole:
        yield from phone_in(whole)


def phone_in(browser):
    context = browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield page
    context.close()
    assert faults == []


def tap(within, role, name):
    within.get_by_role(role, name=re.compile(rf"^{name}( \d+)?$")).tap()


def pair(sayso, phone, *options):
    phone.goto(sayso.json("pair", *options)["url"])
    phone.get_by_label("Name of this device").fill("Pocket")
    tap(phone, "button", "Pair")
    expect(phone.get_by_role("heading", name="Inbox")).to_be_visible()


def go(page, route):
    page.evaluate("route => location.hash = route", f"#/{route}")


def network(page, state):
    """With only loopback, Chromium thinks that it was offline all along, and would send no event."""
    page.context.set_offline(state == "offline")
    page.evaluate("state => dispatchEvent(new Event(state))", state)


def say(phone, text):
    phone.get_by_role("textbox", name="Message", exact=True).fill(text)
    tap(phone, "button", "Send")


def commit_all(sayso):
    script = "git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Start"
    subprocess.run(script, shell=True, cwd=sayso.work, env=sayso.env, check=True)


def review(page, name):
    """Wide and dark, then narrow and light: nothing for axe, no small target, no sideways scroll."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    for width, scheme in [(1280, "dark"), (390, "light")]:
        page.set_viewport_size({"width": width, "height": SIZES[width]})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        screenshots.keep(page, f"{name}-{width}-{scheme}")
        assert [(it["id"], [node["html"] for node in it["nodes"]]) for it in found] == [], (name, width, scheme)
        assert page.evaluate(SMALL_TARGETS) == [] and not scrolls_sideways(page), (name, width)


def test_a_phone_does_the_whole_job_with_a_real_agent(sayso, install, model, phone):
    install("claude")
    write_profile(sayso)
    (sayso.work / "old.txt").write_text("stale\n")
    commit_all(sayso)
    pair(sayso, phone)

    tap(phone, "link", "New session")
    tap(phone, "radio", "Claude Code")
    phone.get_by_label("Folder").fill(str(sayso.work))
    phone.get_by_label("Prompt").fill("RUN: rm old.txt")
    tap(phone, "button", "Start")
    asked = card(phone, sayso.next_ask())
    session, chat = Session(sayso, sayso.json("ls")[0]["id"]), phone.get_by_role("list", name="Chat")
    composer = phone.get_by_role("textbox", name="Message", exact=True)
    expect(asked).to_contain_text("rm old.txt")

    queue = phone.get_by_role("list", name="Queued messages")
    say(phone, "Never mind")
    tap(queue, "button", "Withdraw")
    expect(queue.get_by_role("listitem")).to_have_count(0)
    # The daemon takes the message, and the page is reloaded before it has the reply.
    taken = []
    phone.route("**/messages", lambda route: taken.append(route.fetch()), times=1)
    say(phone, "Write it down.")
    until(lambda: phone.evaluate("true") and taken)
    with phone.expect_response("**/messages"):
        phone.reload()
    expect(queue.get_by_role("listitem")).to_have_text([re.compile(r"Write it down\.Queued · \w")])
    expect(composer).to_have_value("")
    tap(queue, "button", "Edit")
    queue.get_by_role("textbox").fill("Write it down.\nEDIT: notes.txt")
    tap(queue, "button", "Save")
    until(lambda: [it["text"] for it in session["queued"]] == ["Write it down.\nEDIT: notes.txt"])
    expect(queue.get_by_role("textbox")).to_have_count(0)
    expect(chat).to_contain_text("Bash")  # an entry that arrives moves the card, which then ignores a tap
    asked.get_by_label("Message to the agent").fill("Keep it for the audit")
    tap(asked, "button", "Deny")
    expect(chat.locator("summary").first).to_contain_text("Denied")
    expect(chat.locator("summary").last).to_contain_text("notes.txt")
    expect(asked).to_have_count(0)
    tap(card(phone, session.next_ask()), "button", "Allow once")
    session.reaches("idle")
    expect(chat.locator("[data-role=agent]").last).to_contain_text("Finished.")
    expect(chat.get_by_text("Write it down.")).to_have_count(1)
    expect(queue.get_by_role("listitem")).to_have_count(0)
    chat.locator("summary").first.tap()
    expect(chat).to_contain_text("Keep it for the audit")
    assert (sayso.work / "old.txt").exists()
    tap(phone, "link", "Changes")
    expect(phone.locator("details", has_text="notes.txt")).to_contain_text("+" + FILE_TEXT.strip())

    tap(phone, "link", "Terminal")
    terminal = phone.get_by_role("figure", name="Terminal")
    expect(terminal).to_contain_text("Finished.")
    terminal.tap()
    phone.keyboard.type("SAY: Typed by thumb")
    session.shows("SAY: Typed by thumb")
    tap(phone, "button", "Enter")
    tap(phone, "link", "Chat")
    expect(chat.locator("[data-role=agent]").last).to_contain_text("Typed by thumb")

    photo = (Path(__file__).parents[1] / "web/public/icon-192.png").read_bytes()
    phone.locator("input[type=file]").set_input_files(
        {"name": "Red cart.png", "mimeType": "image/png", "buffer": photo}
    )
    expect(phone.get_by_role("button", name="Remove Red-cart.png")).to_be_visible()
    review(phone, "chat-attaching")
    say(phone, "Why red?")
    expect(chat.locator("[data-role=user]").nth(3)).to_have_text("You:Why red?Red-cart.png")
    expect(chat.locator("img")).to_have_js_property("naturalWidth", 192)
    session.reaches("idle")
    composer.fill("/nosuch")
    tap(phone, "button", "Run as a command")
    expect(queue).to_contain_text(re.compile(r"/nosuchCommand · Not sent · \w"))
    tap(queue, "button", "Discard")
    say(phone, "A bell \a")
    expect(phone.get_by_role("alert")).to_contain_text("Not sent")
    expect(composer).to_have_value("A bell \a")
    say(phone, "SLOW: 600")
    until(lambda: phone.evaluate("true") and model.heard("SLOW: 600"))
    tap(phone, "button", "Interrupt")
    expect(chat.get_by_role("listitem").last).to_have_text("Interrupted")
    session.reaches("idle")
    review(phone, "chat-interrupted")

    tap(phone, "link", "Run")
    tap(phone, "button", "Stop session")
    tap(phone.get_by_role("dialog"), "button", "Stop session")
    expect(phone.locator("header [data-failed=false]")).to_have_text("Stopped")
    tap(phone, "button", "Resume")
    expect(phone.locator("header")).to_contain_text("Idle")
    tap(phone, "link", "Chat")

    asked = card(phone, ask := session.asks_after("RUN: touch late.txt"))
    allow = asked.get_by_role("button", name="Allow once")
    expect(allow).to_be_enabled()
    network(phone, "offline")
    expect(allow).to_be_disabled()
    allow.tap(force=True)
    sayso("answer", ask["id"], "deny")
    session.reaches("idle")
    session.send("SAY: While you were away")
    network(phone, "online")
    expect(asked).to_contain_text("Denied from the command line")
    expect(chat.locator("[data-role=agent]").last).to_contain_text("While you were away")
    assert not (sayso.work / "late.txt").exists()

    composer.fill("A draft")
    sayso("devices", "revoke", "Pocket")
    expect(phone.get_by_text("Sign in from your terminal")).to_be_visible()
    until(lambda: phone.evaluate("localStorage.length") == 0)


def test_every_view_is_accessible_when_empty_or_failing(sayso, phone):
    phone.goto(sayso.json("daemon", "start")["url"])
    phone.get_by_label("Pairing code").fill("WRONG234")
    tap(phone, "button", "Pair")
    expect(phone.get_by_role("alert")).to_be_visible()
    review(phone, "signed-out")
    phone.goto(sayso.json("pair")["url"])
    review(phone, "pair")
    tap(phone, "button", "Pair")
    expect(phone.get_by_text("Nothing to answer")).to_be_visible()
    review(phone, "inbox-empty")
    for route, text in [("log", "No decisions yet"), ("settings", "This device"), ("new", "Claude Code")]:
        go(phone, route)
        expect(phone.locator("main")).to_contain_text(text)
        review(phone, route)

    session = sayso.shell("echo 'make: no rule'; exit 2", "--name", "build")
    for tab, text in [("chat", "has no chat"), ("terminal", "make: no rule"), ("changes", "Not a git repository")]:
        go(phone, f"sessions/{session.id}/{tab}")
        expect(phone.locator("main")).to_contain_text(text)
        review(phone, f"{tab}-ended")

    sayso.spawn("ask", "--title", "Deploy", "--command", "make deploy")
    go(phone, f"asks/{sayso.next_ask()['id']}")
    sayso.configure(WEB + "[rules")
    sayso("daemon", "status")
    expect(phone.get_by_role("alert")).to_be_visible()
    network(phone, "offline")
    expect(phone.get_by_text("Answering is off")).to_be_visible()
    review(phone, "ask-offline")


def test_every_view_is_accessible_when_busy(sayso, start, phone):
    (sayso.work / "cart.py").write_text("def total(items):\n    return sum(items)\n")
    commit_all(sayso)
    session = start("claude", "--max-steps", "40")
    sayso.shell("sleep 600", "--name", "server")
    sayso.spawn("ask", "--title", "Generate", "--command", "npm run gen")
    sayso("answer", sayso.next_ask()["id"], "once")
    pair(sayso, phone)
    go(phone, f"sessions/{session.id}")

    asked = card(phone, session.asks_after("ASK: many"))
    expect(phone.locator("summary")).to_contain_text("AskUserQuestion")
    for role, name in [("radio", "SQLite"), ("checkbox", "Lint"), ("checkbox", "Tests")]:
        tap(asked, role, name)
    for tab in ["Run", "Chat"]:
        tap(phone, "link", tab)
        expect(asked).to_have_count(int(tab == "Chat"))
    expect(asked.locator(":checked")).to_have_count(3)
    review(phone, "form")
    tap(asked, "button", "Send answers")
    session.reaches("idle")
    expect(asked).to_contain_text("Answered from the page on Pocket")
    review(phone, "chat-settled")
    session.send("SAY: **Done**: see `cart.py` and [the docs](https://example.com/docs).")
    expect(phone.get_by_role("link", name="the docs")).to_be_visible()
    asked = card(phone, session.asks_after("RUN: rm -r build; sed -i 's/items)$/items, 0)/' cart.py"))
    expect(phone.locator("article")).to_have_count(1)
    say(phone, "Then run the tests.")
    expect(phone.get_by_role("button", name="Withdraw")).to_be_visible()
    phone.get_by_role("textbox", name="Message", exact=True).fill("/compact")
    review(phone, "chat")
    tap(phone, "button", "Withdraw")
    go(phone, "")
    review(phone, "inbox")
    confirm(asked, "Allow once")
    session.reaches("idle")

    own = f"sessions/{session.id}"
    for name, route, text in [
        ("sessions", "sessions", "server"),
        ("log-busy", "log", "This rule would have spared 1 ask"),
        ("terminal", f"{own}/terminal", "Finished."),
        ("changes", f"{own}/changes", "+    return sum(items, 0)"),
        ("run", f"{own}/run", "Decision"),
    ]:
        go(phone, route)
        expect(phone.locator("main")).to_contain_text(text)
        review(phone, name)
    sayso("rm", "--force", session.id)
    go(phone, "log")
    expect(phone.locator("[data-settled]").last).to_contain_text("npm run gen")
    expect(phone.locator("[data-settled]").nth(1)).to_contain_text(re.compile("“Lint”, “Tests”.*shop · Claude Code"))


def test_a_long_chat_and_a_large_diff_load_in_parts_and_stay_harmless(sayso, start, phone):
    for number in range(10):
        (sayso.work / f"{number}.txt").write_text("".join(f"same {n:07}\nold {n:07}\n" for n in range(14_000)))
    commit_all(sayso)
    for file in sayso.work.glob("*.txt"):
        file.write_text(file.read_text().replace("old", "new"))
    session = start("claude")
    session.send("SAY: Hello")
    session.shows("Hello")
    transcript = until(lambda: list(Path(sayso.env["HOME"]).glob(".claude/projects/*/*.jsonl")))[0]
    hostile = "<img src=x onerror=alert(1)> ![seen](https://example.com/a.png) [run](javascript:alert(1))"
    spelled = "A &mdash; &#169; &lt;b&gt; &notes; `&amp;` [docs][1]\n\n[1]: https://example.com/?a&amp;b"
    with transcript.open("a") as file:
        for text in [*(f"**Message** {n}\n\n- one\n- `two`" for n in range(10_000)), spelled, hostile]:
            print(
                json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}), file=file
            )
    pair(sayso, phone)
    phone.evaluate(LONGEST_FRAME)

    go(phone, f"sessions/{session.id}")
    entries = phone.locator("[data-entry]")
    expect(phone.get_by_text("<img src=x onerror=alert(1)>")).to_be_in_viewport()
    assert entries.locator("img").count() == 0
    assert entries.get_by_role("link").all_inner_texts() == ["docs", "Image: seen"]
    expect(entries.nth(-2)).to_have_text("Agent:A — © <b> &notes; &amp; docs (example.com)")
    expect(entries.get_by_role("link", name="docs")).to_have_attribute("href", "https://example.com/?a&b")
    for _ in range(6):
        first = phone.locator(f"[data-entry='{entries.first.get_attribute('data-entry')}']")
        phone.evaluate("scrollTo(0, 0)")
        expect(first.locator("xpath=preceding-sibling::*")).to_have_count(50)
        expect(first).to_be_in_viewport()
    assert entries.count() == 200
    tap(phone, "button", "Go to the latest")
    expect(phone.get_by_text("<img src=x onerror=alert(1)>")).to_be_in_viewport()

    with phone.expect_response(re.compile("scope=uncommitted")) as read:
        tap(phone, "link", "Changes")
    phone.locator("summary", has_text="9.txt").tap()
    tap(phone, "button", "Show more lines")
    expect(phone.locator("details[open]")).to_contain_text("+new 0000600")
    print(f"longest frame: {phone.evaluate('longestFrame'):.0f} ms")
    assert int(read.value.headers["content-length"]) > 5_000_000


def test_the_terminal_sends_only_keys_and_an_observer_sends_none(sayso, phone):
    queries = r"printf '\e[c\e[6n\e]11;?\a\e]8;;https://example.com\aready\e]8;;\a'"
    session = sayso.shell(f"stty raw -echo; read -rn1; {queries}; cat -v")
    pair(sayso, phone)
    go(phone, f"sessions/{session.id}")
    tap(phone, "button", "Tab")
    expect(phone.get_by_role("figure")).to_contain_text("ready")
    for key in ["Esc", "Up", "Ctrl"]:
        tap(phone, "button", key)
    phone.keyboard.type("cc")
    session.shows("^[^[[A^Cc")
    devtools = phone.context.new_cdp_session(phone)
    for kind, x in [("touchStart", 340), *(("touchMove", x) for x in range(320, 60, -20)), ("touchEnd", 80)]:
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": 300}]})
    until(lambda: phone.get_by_role("figure").evaluate("it => it.scrollLeft") > 100)
    assert len(re.findall(r"\^\[\[\d+;\d+R", session.screen())) == 1

    sayso("devices", "revoke", "Pocket")
    pair(sayso, phone, "--observe")
    go(phone, f"sessions/{session.id}")
    expect(phone.get_by_role("figure")).to_contain_text("^Cc")
    expect(phone.get_by_role("group", name="Keys")).to_have_count(0)
    tap(phone, "link", "Chat")
    expect(phone.get_by_text("This sign-in may only watch")).to_be_visible()


def test_the_worker_shows_clears_and_opens_a_push_and_caches_nothing(sayso, notifying_phone, service):
    phone = notifying_phone
    phone.context.grant_permissions(["notifications"])
    pair(sayso, phone)
    devtools, workers = phone.context.new_cdp_session(phone), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: workers.extend(event["registrations"]))
    devtools.send("ServiceWorker.enable")
    until(lambda: phone.evaluate("navigator.serviceWorker.ready.then(() => true)") and workers)
    shown = "navigator.serviceWorker.ready.then(it => it.getNotifications()).then(all => all.map(it => it.data))"

    def push(kind, paths):
        data = json.dumps({"kind": kind, "tag": "a1", "title": "shop", "body": "Run", "path": "/#/asks/a1"})
        target = {"origin": workers[0]["scopeURL"], "registrationId": workers[0]["registrationId"]}

        def delivered():
            devtools.send("ServiceWorker.deliverPushMessage", target | {"data": data})
            phone.wait_for_timeout(200)
            return phone.evaluate(shown) == paths

        # Again if need be: Chromium can lose a notification that is listed while it is being shown.
        until(delivered)

    push("ask", ["/#/asks/a1"])
    push("settled", [])
    push("ask", ["/#/asks/a1"])
    phone.context.service_workers[0].evaluate("""registration.getNotifications().then(([notification]) =>
        dispatchEvent(new NotificationEvent("notificationclick", { notification })))""")
    expect(phone).to_have_url(re.compile("/#/asks/a1$"))
    push("settled", [])
    push("turn", ["/#/asks/a1"])
    worker = phone.context.service_workers[0]
    assert worker.evaluate("registration.getNotifications().then(([it]) => it.renotify)")
    renew = """newSubscription =>
        dispatchEvent(Object.assign(new Event("pushsubscriptionchange"), { newSubscription, waitUntil() {} }))"""
    worker.evaluate(renew, service.subscribe("/phone", ""))
    until(lambda: sayso.json("devices")[0]["push"])
    go(phone, "")
    assert devtools.send("Page.getAppManifest")["errors"] == [] and phone.evaluate("caches.keys()") == []

    sayso.configure(f'[web]\nlisten = "{sayso.json("daemon", "status")["url"].removeprefix("http://")}"\n')
    sayso.kill_daemon()
    phone.reload()
    expect(phone.get_by_text("sayso cannot be reached")).to_be_visible()
    sayso("daemon", "start")
    expect(phone.get_by_text("Nothing to answer")).to_be_visible()

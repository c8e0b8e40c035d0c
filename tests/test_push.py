"""Notices. They reach an address in order, so a later one shows that nothing else was sent before it."""

from email.header import decode_header, make_header

import pytest
from kit import http
from kit.device import Device
from kit.github import TOKEN, GitHub
from kit.waiting import until

WEB = '[web]\nlisten = "127.0.0.1:0"\n'
# Each line typed starts a turn, which lasts until a file of that name exists.
TURNS = r"""state() { printf '\e]7501;state=%s\a' $1; }
while state idle; read -r name; do state working; until [ -e $name ]; do sleep .05; done; done"""


def raise_ask(sayso, title, *options):
    known = sayso.json("asks")
    sayso.spawn("ask", "--title", title, *options)
    return until(lambda: [ask for ask in sayso.json("asks") if ask not in known])[0]


def raise_question(sayso):
    """Gives the ask, and the connection that keeps it open."""
    choices = [{"label": "Canary"}, {"label": "Production"}]
    question = {"text": "Where to?", "choices": choices, "multiple": False, "free_text": False}
    body = {"title": "Where to?", "questions": [question]}
    events = http.events(http.send(str(sayso.home / "run/api.sock"), "POST", "/api/v1/asks", body))
    return next(events)["ask"], events


def take_turn(sayso, session, type_line):
    type_line("done")
    session.reaches("working")
    (sayso.work / "done").touch()
    session.reaches("idle")


def kill_daemon_once_all_is_sent(sayso):
    """A daemon that dies before it has stored a receiver's reply has its notice sent again, as it should."""
    with sayso.database() as database:
        until(lambda: not database.execute("SELECT number FROM pending_notices").fetchall())
    sayso.kill_daemon()


def kinds(notices):
    return [notice["kind"] for notice in notices]


def titles(notices):
    return [notice["title"] for notice in notices]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agents_ask_turn_and_budget_stop_are_each_pushed_once_across_restarts(sayso, start, service, agent):
    sayso.configure(WEB + '[rules]\nunsandboxed = ["touch allowed"]\n')
    service.device(sayso)
    session = start(agent, "--max-steps", "5")
    session.send("RUN: touch allowed")
    [turn] = service.notices(1)
    assert (turn["kind"], turn["title"], turn["path"]) == ("turn", "shop has finished", f"/#/sessions/{session.id}")
    until(lambda: session["steps"] == 2, session.report)
    kill_daemon_once_all_is_sent(sayso)

    ask = session.asks_after("RUN: touch made")
    told = service.notices(2)[1]
    assert (told["kind"], told["body"], told["path"]) == ("ask", "touch made", f"/#/asks/{ask['id']}")
    kill_daemon_once_all_is_sent(sayso)
    sayso("answer", ask["id"], "once")
    assert service.notices(4)[2]["tag"] == told["tag"]

    assert session.asks_after("RUN: touch more")["title"] == "The budget is used up"
    assert kinds(service.notices(5)) == ["turn", "ask", "settled", "turn", "budget"]


def test_a_turn_and_a_ci_verdict_that_come_while_the_daemon_is_down_are_pushed_once(sayso, service):
    github = GitHub()
    sayso.env |= {"GITHUB_API_URL": github.url, "GH_TOKEN": TOKEN, "GH_REPO": "acme/shop"}
    move = github.workflow("test", "in_progress")
    watcher = sayso.shell("sayso ci watch 7 --detach --interval 50ms --grace 100ms; cat")
    worker = sayso.shell(r"until [ -e go ]; do sleep .05; done; printf '\e]7501;state=idle\a'; touch rested; cat")
    service.device(sayso)
    worker.reaches("working")
    until(lambda: (watcher["ci"] or {}).get("checks"), watcher.report)
    sayso.kill_daemon()
    move("failure")
    (sayso.work / "go").touch()
    until((sayso.work / "rested").exists)
    sayso("daemon", "start")
    service.notices(2)
    github.close()
    kill_daemon_once_all_is_sent(sayso)
    raise_ask(sayso, "Last")
    assert sorted(titles(service.notices(3))) == ["Last", "shop-2 has finished", "shop: CI is red"]


def test_a_blocked_session_is_pushed_once_and_a_notice_outlives_the_daemon_that_was_sending_it(sayso, service):
    service.statuses = {"/phone": [503]}
    service.device(sayso)
    session = sayso.shell(r"printf '\e]7501;state=blocked\a'; until [ -e go ]; do sleep .05; done")
    [refused] = service.notices(1)
    assert (refused["kind"], refused["title"]) == ("blocked", "shop is blocked")
    sayso.kill_daemon()
    sayso("daemon", "start")
    assert service.notices(2)[1] == refused
    (sayso.work / "go").touch()
    session.reaches("exited")
    assert kinds(service.notices(3)) == ["blocked", "blocked", "settled"]


def test_nothing_is_pushed_while_the_page_is_looked_at_and_an_open_ask_is_afterwards(sayso, service):
    phone, wall = service.device(sayso), Device(sayso, "wall", "--observe")
    for device in [phone, wall]:
        assert device.call("POST", "/attention", {"looking": True}) == (200, {})
    session = sayso.shell(TURNS)
    session.reaches("idle")
    take_turn(sayso, session, session.send)
    seen = raise_ask(sayso, "Seen and answered")
    raise_ask(sayso, "Left open")
    sayso.kill_daemon()
    sayso("answer", seen["id"], "once")
    phone.call("POST", "/attention", {"looking": False})
    assert titles(service.notices(1)) == ["Left open"]


def test_nothing_of_a_session_is_pushed_while_its_desk_is_in_use(sayso, service, new_desk):
    session = sayso.shell(TURNS + "; read -r; sayso ask --title Deploy")
    session.reaches("idle")
    service.device(sayso)
    desk = new_desk().attach(session)
    take_turn(sayso, session, desk.enter)
    desk.press("C-d", "Enter")
    session.reaches("asking")
    raise_ask(sayso, "From elsewhere")
    assert titles(service.notices(1)) == ["From elsewhere"]
    desk.detach()
    assert titles(service.notices(2)) == ["From elsewhere", "shop: Deploy"]


def test_dead_subscriptions_are_dropped_busy_ones_retried_and_redirects_not_followed(sayso, service):
    service.statuses = {"/missing": [404], "/gone": [410], "/busy": [503], "/moved": [307]}
    names = ["missing", "gone", "busy", "moved", "off", "revoked"]
    devices = {name: service.device(sayso, name) for name in names}
    assert devices["off"].call("DELETE", "/push")[1]["push"] is False
    sayso("devices", "revoke", "revoked")
    raise_ask(sayso, "😀" * 900, "--command", "API_TOKEN=kumquat123456 deploy " + "😀" * 9000)
    raise_ask(sayso, "Second")
    refused, taken, second = service.notices(3, "/busy")
    assert refused == taken and "kumquat" not in taken["body"] and service.notices(2, "/moved") == [taken, second]
    until(lambda: [device["name"] for device in sayso.json("devices") if device["push"]] == ["busy", "moved"])
    assert sorted(post.path for post in service.posts) == ["/busy"] * 3 + ["/gone", "/missing", "/moved", "/moved"]


def test_an_open_ask_outlasts_a_failing_service_and_a_refusal_is_logged_with_its_reason(sayso, service):
    sayso.configure(WEB + 'public_url = "https://desk.local"\n')
    service.statuses = {"/phone": [500, 502, 429, 503], "/strict": [403]}
    for name in ["phone", "strict"]:
        service.device(sayso, name)
    raise_ask(sayso, "Deploy")
    assert titles(service.notices(5)) == ["Deploy"] * 5
    [log] = sayso.home.rglob("daemon.log")
    assert "403 Forbidden" in log.read_text() and "Scripted" in log.read_text()


def test_a_subscription_is_checked_and_belongs_to_one_device(sayso, service):
    old = service.device(sayso)
    good = service.subscribe("/phone", service.sender)
    for change, cause in [
        ({"endpoint": service.url.replace("http", "ftp")}, "endpoint"),
        ({"keys": good["keys"] | {"p256dh": "AAAA"}}, "p256dh"),
        ({"keys": good["keys"] | {"auth": "AAAA"}}, "auth"),
    ]:
        status, body = old.call("POST", "/push", good | change)
        assert status == 400 and cause in body["error"]["message"]
    assert sayso.api("POST", "/push", good)[0] == 403
    service.device(sayso)
    assert [device["push"] for device in sayso.json("devices")] == [False, True]


def test_a_webhook_gets_only_names_unless_told_otherwise_and_no_text_breaks_its_headers(sayso, service):
    sayso.configure(WEB + f'public_url = "https://desk.test"\n[notify]\nwebhook = "{service.url}/topic"\n')
    sayso.shell("sayso ask --title kumquat --reason kumquat --command 'deploy kumquat'; sleep 600")
    [post] = service.received(1, "/topic")
    assert (post.headers["Title"], post.body) == ("shop needs your answer", b"It asks to run deploy")
    assert "kumquat" not in str(post.headers)

    sayso.configure((sayso.home / "config.toml").read_text() + "webhook_details = true\n")
    ask = raise_ask(sayso, "Déploy\r\nActions: view", "--command", "make\nship")
    post = service.received(2, "/topic")[1]
    assert str(make_header(decode_header(post.headers["Title"]))) == "Déploy<U+000D><U+000A>Actions: view"
    assert (post.body, post.headers["Actions"], post.headers["Tags"]) == (b"make\nship", None, "ask")
    assert post.headers["Click"] == f"https://desk.test/#/asks/{ask['id']}"
    sayso("answer", ask["id"], "once")
    raise_ask(sayso, "Plain")
    assert [post.headers["Title"] for post in service.received(3, "/topic")[2:]] == ["Plain"]

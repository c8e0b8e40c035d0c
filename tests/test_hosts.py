"""Two homes with a real sshd between them: `sayso` is the far one, and `near` follows it as "box"."""

import json
import shlex
import signal

import pytest
from kit import http
from kit.desk import Desk
from kit.sayso import Sayso, Session
from kit.sshd import Sshd, executable
from kit.waiting import TIMEOUT, until
from playwright.sync_api import expect

expect.set_options(timeout=TIMEOUT * 1000)


@pytest.fixture
def near(sayso):
    (sayso.root / "near").mkdir()
    near = Sayso(sayso.root / "near")
    # Before it has the key, so that the daemon can have it only from "hosts add".
    near("daemon", "start")
    yield near
    near.close()


@pytest.fixture
def serve(sayso, near):
    started = []

    def serve():
        started.append(Sshd(sayso))
        started[-1].admit(near)
        return started[-1]

    yield serve
    for sshd in started:
        sshd.close()


@pytest.fixture
def sshd(serve, near):
    sshd = serve()
    assert near(*sshd.adding("box")) == "box is connected\n"
    return sshd


def box_becomes(near, state):
    until(lambda: near.json("hosts", "ls")[0]["state"] == state, lambda: near("hosts", "ls"))


def test_a_remote_agents_ask_is_answered_once_from_the_local_page_across_a_cut(sayso, near, install, serve, open_page):
    install("claude")
    sshd = serve()
    near(*sshd.adding("box"))
    session = near.start("--host", "box", "claude")
    session.reaches("idle")
    page = open_page(link=near("open", "--print").strip())
    ask = session.asks_after("RUN: touch made && echo once >> made")
    card = page.locator(f"article[data-ask='{ask['id']}']")
    assert (ask["id"], ask["session"], ask["host"]) == ("box:" + sayso.next_ask()["id"], session.id, "box")
    expect(card).to_contain_text("touch made")

    sshd.wire.cut()
    box_becomes(near, "unreachable")
    assert near.json("asks") == [ask | {"stale": True}]
    listed = near.attempt("ls")
    assert "asking (stale)" in listed.stdout and "box is unreachable" in listed.stderr
    assert "nothing was sent" in near.refusal("answer", ask["id"], "deny")

    sshd.wire.restore()
    box_becomes(near, "connected")
    assert near.json("asks") == [ask] and not (sayso.work / "made").exists()
    expect(card).to_have_count(1)
    card.get_by_role("button", name="Allow once", exact=True).click()
    settled = near.outcome(ask)
    session.reaches("idle")
    assert (settled["outcome"], settled["delivery"]) == ("allowed-once", "confirmed")
    assert [it["decided_by"].split("@")[0] for it in sayso.json("asks", "--all")] == ["page"]
    assert (sayso.work / "made").read_text() == "once\n"
    assert "already_settled" in near.refusal("answer", ask["id"], "once")


def test_an_answer_whose_reply_is_lost_is_in_doubt_until_the_host_is_back(sayso, near, sshd):
    asker = sayso.spawn("ask", "--title", "Deploy")
    ask = near.next_ask()
    events = http.events(http.send(str(near.home / "run/api.sock"), "GET", "/api/v1/events"))
    sshd.wire.loses_replies = True
    answering = near.spawn("answer", ask["id"], "once")
    assert asker.wait(TIMEOUT) == 0

    # The link is silent, not closed. Nothing local waits for it, and the keep-alive finds it out.
    local = near.shell("sleep 600")
    assert [it["id"] for it in near.json("ls")] == [local.id]
    assert "may or may not have taken effect" in answering.communicate(timeout=TIMEOUT)[1]
    box_becomes(near, "unreachable")
    sayso.spawn("ask", "--title", "Meanwhile")
    sayso.next_ask()
    sshd.wire.cut()
    sshd.wire.restore()
    settled = next(event["ask"] for event in events if event["type"] == "ask")
    assert (settled["id"], settled["outcome"]) == (ask["id"], "allowed-once")
    assert [it["title"] for it in near.json("asks")] == ["Meanwhile"]


def test_a_hosts_ask_is_pushed_once_across_a_cut_and_its_link_leads_to_the_card(sayso, near, sshd, service, open_page):
    service.device(near)
    sayso.shell("sayso ask --title Deploy; echo answered; sleep 600")
    ask, [told] = near.next_ask(), service.notices(1)
    assert (told["title"], told["path"]) == ("box:shop: Deploy", f"/#/asks/{ask['id']}")
    near.kill_daemon()
    box_becomes(near, "connected")

    page = open_page(390, link=near("open", "--print").strip())
    page.goto(near.json("daemon", "status")["url"] + told["path"])
    expect(page.get_by_role("heading", level=1)).to_have_text("Ask")
    sshd.wire.cut()
    expect(page.get_by_text("box is unreachable")).to_be_visible()
    sayso("answer", sayso.next_ask()["id"], "once")
    Session(sayso, sayso.json("ls")[0]["id"]).shows("answered")
    sshd.wire.restore()
    expect(page.get_by_text("box is unreachable")).to_have_count(0)
    page.get_by_role("link", name="Open the chat").click()
    page.get_by_role("link", name="Terminal").click()
    expect(page.get_by_role("figure")).to_contain_text("answered")

    assert [(it["kind"], it["tag"]) for it in service.notices(2)] == [("ask", told["tag"]), ("settled", told["tag"])]


def test_commands_reach_a_remote_session_by_id_and_by_name(sayso, near, sshd):
    near.env["SECRET"] = "local"
    script = 'echo "has:$SECRET$SSH_AUTH_SOCK:in $PWD"; while read -r line; do echo "got $line"; done'
    started = near.shell(script, "--host", "box", "--name", "it's a job")
    session = Session(near, "box:it's a job")
    assert (session["id"], session["host"]) == (started.id, "box")
    session.shows(f"has::in {sayso.work}")
    session.send("one")
    session.shows("got one")
    desk = Desk(near, "desk").attach(session)
    desk.shows("got one")
    desk.enter("two")
    desk.shows("got two")
    desk.detach()

    for daemon in [near, sayso]:
        daemon.kill_daemon()
        until(lambda: "got two" in near.attempt("logs", session.id).stdout)
    waiter = near.spawn("wait", session.id, "--for", "exited")
    assert near("kill", session.id) == "box:it's a job has ended\n"
    assert waiter.wait(TIMEOUT) == 0
    assert "cannot be resumed from here" in near.refusal("resume", session.id)
    assert 'no host "bxo"' in near.refusal("resume", "bxo:shop")
    near("rm", session.id)
    until(lambda: near.json("ls") == [])
    ran = near.attempt("run", "--host", "box", "--one-shot", "--", "sh", "-c", "echo out; exit 3")
    assert (ran.returncode, ran.stdout) == (3, "out\n")
    waiting = near.spawn("run", "--host", "box", "--one-shot", "--name", "long", "--", "sleep", "600")
    until(lambda: [it for it in near.json("ls") if it["name"] == "long" and it["state"] == "working"])
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait(TIMEOUT) != 0 and sayso.json("show", "long")["state"] == "exited"
    near("rm", "box:long")
    desk.enter("clear; sayso run --host box -- sh -c 'echo at $((6 * 7)); read line'")
    desk.shows("at 42")

    until(lambda: len(near.json("ls")) == 2)
    near("hosts", "rm", "box")
    assert near.json("ls") == [] and 'no host "box"' in near.refusal("show", session.id)
    assert len(sayso.json("ls")) == 2


def test_only_the_user_manages_hosts_and_a_link_grants_nothing_more(sayso, near, sshd):
    sayso.spawn("ask", "--title", "Deploy")
    ask, url = near.next_ask(), near.json("daemon", "status")["url"]
    token, observer = (
        {"Authorization": "Bearer " + near("token", "create", *args).strip()} for args in [["me"], ["tv", "--observe"]]
    )
    answer = f"/asks/{ask['id']}/answer"
    assert http.call(url, "POST", "/hosts", {"name": "b", "target": "far"}, **token)[0] == 403
    assert http.call(url, "DELETE", "/hosts/box", **token)[0] == 403
    assert http.call(url, "GET", f"/asks/{ask['id']}", **observer) == (200, ask)
    assert http.call(url, "POST", answer, {"option": "once"}, **observer)[0] == 403
    tries = [["answer", ask["id"], "once"], ["hosts", "rm", "box"], ["run", "--host", "box", "--", "true"]]
    tries += [["screen", "box:shop"], ["hosts", "ls"]]
    inside = near.shell("; ".join(shlex.join(["sayso", *words]) for words in tries) + "; echo tried; sleep 600")
    inside.shows("tried")
    assert inside.screen().count("forbidden") == len(tries)

    # The far side sees nothing of this one, and its own hosts are not followed.
    assert sayso.json("ls") == []
    sshd.admit(sayso)
    sayso(*sshd.adding("inner"))
    far = sayso.shell("sleep 600")
    until(lambda: len(sayso.json("ls")) == 2)
    assert http.call(url, "POST", answer, {"option": "once"}, **token)[1]["decided_by"].startswith("token:me@")
    near.outcome(ask)
    assert [it["id"] for it in near.json("ls")] == [inside.id, f"box:{far.id}"]
    assert "not followed" in near.refusal("kill", f"box:inner:{far.id}")


def test_a_page_that_is_open_here_attends_the_hosts_asks(sayso, near, sshd):
    sayso.configure('[web]\nenabled = false\n[gate]\nunattended = "refuse"\n')

    def outcome():
        return json.loads(sayso.attempt("--json", "ask", "--title", "Deploy", "--timeout", "1s").stdout)["decided_by"]

    assert outcome() == "unattended"
    token = "Bearer " + near("token", "create", "me").strip()
    with http.send(near.json("daemon", "status")["url"], "GET", "/api/v1/events", Authorization=token):
        until(lambda: outcome() == "timeout")


def test_a_host_that_cannot_be_used_is_refused_with_the_cause(sayso, near, serve):
    sshd = serve()
    newer = executable(sayso.root / "newer", "echo 'sayso-bridge 99.0.0'; cat >/dev/null")
    assert "version mismatch: it runs sayso 99.0.0" in near.refusal(*sshd.adding("box", "--sayso", newer))
    assert "sayso is missing" in near.refusal(*sshd.adding("box", "--sayso", "/no/sayso; touch hacked"))
    assert "is not sayso" in near.refusal(*sshd.adding("box", "--sayso", "yes"))
    assert "name has" in near.refusal(*sshd.adding("a:b"))
    for target in ["-oProxyCommand=touch hacked", "-V", "me@-V", ""]:
        assert (
            "write the target" in near.api("POST", "/hosts", {"name": "box", "target": target})[1]["error"]["message"]
        )
    agent = near.env.pop("SSH_AUTH_SOCK")
    assert "Permission denied" in near.refusal(*sshd.adding("box"))
    assert near.json("hosts", "ls") == [] and not list(sayso.root.rglob("hacked"))

    near.env["SSH_AUTH_SOCK"] = agent
    executable(sayso.work / "chatty", 'printf "Welcome"; exec sayso "$@"')
    for _ in range(2):
        assert near(*sshd.adding("box", "--sayso", "~/chatty")) == "box is connected\n"
    assert "already means guest@far" in near.refusal("hosts", "add", "box", "other", "--", "-F", sshd.folder / "config")


def test_usage_counts_a_host_and_names_one_that_is_away(sayso, near, sshd):
    with sayso.database() as database:
        mark = json.dumps({"id": "ab12", "name": "tax", "agent": "claude", "steps": 4, "cost_estimated": False})
        database.execute("INSERT INTO usage_marks VALUES ('ab12', unixepoch() / 60, ?)", [mark])
    report = near.json("usage", "--since=1h")
    assert [(it["id"], it["name"], it["steps"]) for it in report["sessions"]] == [("box:ab12", "box:tax", 4)]
    sshd.wire.cut()
    box_becomes(near, "unreachable")
    assert near.json("usage")["missing_hosts"] == ["box"] and "box gave no figures" in near.attempt("usage").stderr


def test_a_desk_is_told_and_roams_across_machines(sayso, near, sshd):
    script = 'echo "this is $0"; while read -r line; do eval "$line"; done'
    home = near.start("--name", "home", "--", "bash", "-c", script, "home")
    desk = Desk(near, "desk")
    sent = desk.record()
    desk.enter(shlex.join(["sayso", "run", "--host", "box", "--name", "far", "--", "bash", "-c", script, "far"]))
    desk.shows("this is far")
    home.send("sayso ask --title Near")
    desk.shows("home asks: Near")
    desk.open_card("Near")
    desk.press("y")
    desk.shows("this is far")
    home.shows("allowed")
    desk.go("n", "home")

    far = Session(sayso, "far")
    far.send("sayso ask --title Distant")
    desk.shows("box:far asks: Distant")
    desk.go("j", "box:far")
    desk.shows("this is far")
    desk.open_card("Distant")
    desk.press("y")
    desk.shows("allowed")
    assert sent().count("]9;sayso") == 2
    desk.enter("exit 5")
    desk.shows("desk$")
    desk.enter("echo code $?")
    desk.shows("code 5")
    until(lambda: not list((near.home / "run").glob("*.relay")))

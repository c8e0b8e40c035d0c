"""Rules, classes, budgets and CI watches, with real agents."""

import subprocess

import pytest
from kit.agents import AGENTS
from kit.github import TOKEN, GitHub
from kit.waiting import until

WEB = "[web]\nenabled = false\n"
PRICES = '[prices."*"]\ninput = 1000\noutput = 5000\n'  # a step of the scripted model then costs $0.10
BOTH = pytest.mark.parametrize("agent", ["claude", "codex"])


def test_a_rule_allows_with_no_card_and_a_class_forces_one(sayso, start, model):
    sayso.configure(WEB + '[rules]\nallow = ["touch"]\n[gate]\nread = "ask"\n')
    session = start("claude")
    session.send("RUN: touch made")
    assert sayso("wait", session.id, "--for", "idle,asking") == "idle\n" and (sayso.work / "made").exists()
    logged = until(lambda: sayso.json("asks", "--all"))
    assert [(ask["outcome"], ask["decided_by"]) for ask in logged] == [("allowed-once", "rule: touch")]
    (sayso.work / "notes").write_text("kumquat")
    for option in ["deny", "once"]:
        ask = session.asks_after("RUN: cat notes")
        assert ask["policy"] == "policy: read"
        sayso("answer", ask["id"], option)
        session.reaches("idle")
        assert model.heard("kumquat") == (option == "once")


def test_always_allow_on_a_card_that_leaves_the_sandbox_saves_an_unsandboxed_rule(sayso, start):
    sayso.configure(WEB + '[rules]\nallow = ["touch"]\n')
    session = start("codex")
    ask = session.asks_after("RUN: touch first")
    assert "outside the sandbox" in next(it["detail"] for it in ask["options"] if it["id"] == "rule-project")
    sayso("answer", ask["id"], "rule-project")
    assert sayso.json("rules")[1] == {"list": "unsandboxed", "rule": "touch", "project": str(sayso.work)}
    session.reaches("idle")
    session.send("RUN: touch second")
    until((sayso.work / "second").exists, session.report)


@pytest.mark.parametrize(("agent", "ceiling"), [("claude", ("--max-usd", "0.24")), ("codex", ("--max-steps", "3"))])
def test_a_turn_stops_at_its_ceiling_until_that_is_raised(sayso, start, agent, ceiling):
    sayso.configure(WEB + PRICES + '[rules]\nallow = ["touch"]\n')
    session = start(agent, *ceiling)
    session.send(AGENTS[agent].run("touch first"))
    session.reaches("idle")
    until(lambda: session["steps"] == 2, session.report)
    assert (session["cost_usd"], session["cost_estimated"]) == (pytest.approx(0.2), True)

    ask = session.asks_after(AGENTS[agent].run("touch second"))
    assert ask["title"] == "The budget is used up" and "it has used" in session["warning"]
    assert ask["details"] == "Held: touch second"
    sayso("answer", ask["id"], "deny")
    session.reaches("idle")
    assert not (sayso.work / "second").exists() and session["steps"] == 3

    assert "budget is used up" in until(lambda: sayso.refusal("send", session.id, "go on"))
    sayso("send", session.id, "--queue", AGENTS[agent].run("touch third"))
    assert "1 queued" in sayso("ls") and "touch third" in sayso("show", session.id)
    sayso("answer", session.next_ask()["id"], "raise")
    until((sayso.work / "third").exists, session.report)


def test_what_cannot_be_enforced_is_refused_at_the_start(sayso, install):
    install("claude")
    install("aider")
    assert "[prices]" in sayso.refusal("run", "-d", "claude", "--max-usd", "1")
    assert "ceiling" in sayso.refusal("run", "-d", "aider", "--max-steps", "5")
    sayso.configure(WEB + '[gate]\nwrite = "ask"\n')
    assert "[gate] cannot be enforced" in sayso.refusal("run", "-d", "aider")
    sayso.configure(WEB + '[gate]\nsecret = "ask"\n')
    assert "yes-always on, so [gate] cannot" in sayso.refusal("run", "-d", "aider", "--", "--yes-always")
    assert sayso.json("ls") == []


@BOTH
def test_unattended_refuses_an_agent_unless_a_desk_is_attached(sayso, start, new_desk, model, agent):
    sayso.configure(WEB + '[gate]\nunattended = "refuse"\n')
    session = start(agent)
    session.send("RUN: touch made")
    until(lambda: model.heard("Nobody was there to approve"), session.report)
    session.reaches("idle")
    desk = new_desk().attach(session)
    ask = session.asks_after("RUN: touch made")
    assert "is asking" in sayso.refusal("wait", session.id, "--for", "idle", "--timeout", "2s")
    desk.detach()
    assert sayso.outcome(ask)["outcome"] == sayso.json("asks", "--all")[0]["outcome"] == "unavailable"
    assert not (sayso.work / "made").exists()


def test_an_observed_session_shows_everything_and_answers_nothing(sayso, start):
    sayso.configure(WEB + '[rules]\ndeny = ["touch"]\n')
    ask = start("claude", "--observe").asks_after("RUN: touch made")
    assert (ask["command"], ask["options"]) == ("touch made", [])
    assert "only observed" in sayso.refusal("answer", ask["id"], "once")


@pytest.fixture
def github(sayso):
    github = GitHub()
    sayso.env |= {"GITHUB_API_URL": github.url, "GH_TOKEN": TOKEN, "GH_REPO": "acme/shop"}
    yield github
    github.close()


def test_an_agent_that_pushes_is_woken_once_with_the_red_jobs_log(sayso, start, github, model):
    def git(*args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
        return subprocess.check_output(command, cwd=sayso.work, text=True).strip()

    git("init", "-q", "--bare", sayso.root / "remote")
    git("init", "-q", "-b", "feature")
    git("remote", "add", "origin", sayso.root / "remote")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    github.pull["head"]["sha"] = sha = git("rev-parse", "HEAD")
    move = github.workflow("test", "in_progress", log="assertion failed: kumquat\n", sha=sha)
    sayso.configure(WEB + "[ci]\nauto = true\n")
    session = start("claude")
    sayso("answer", session.asks_after("RUN: git push -u origin feature")["id"], "once")
    session.reaches("idle")
    until(lambda: (session["ci"] or {}).get("checks"), lambda: sayso.api("GET", f"/sessions/{session.id}/feed"))

    ask = session.asks_after("RUN: touch made")
    sayso.kill_daemon()
    move("failure")
    until(lambda: session["ci"]["verdict"] == "red", session.report)
    assert sayso.json("asks") == [ask] and not model.heard("kumquat")
    sayso("answer", ask["id"], "deny")
    until(lambda: model.heard("assertion failed: kumquat"), session.report)
    sayso.kill_daemon()
    session.send("SAY: The end")
    session.shows("● The end")
    assert str(model.requests[-1]).count("assertion failed: kumquat") == 1
    assert not [file for file in sayso.home.rglob("*") if file.is_file() and TOKEN.encode() in file.read_bytes()]


def test_a_detached_watch_belongs_to_a_session(sayso, github):
    github.workflow("test", "success")
    assert "leave --detach out" in sayso.refusal("ci", "watch", "7", "--detach")
    idle = r"printf '\e]7501;state=idle\a'"
    sayso.shell(f"sayso ci watch 7 --detach --interval 50ms --grace 100ms; {idle}; cat").shows("green")


def test_an_ask_rule_gives_a_one_shot_claude_a_card(sayso, install):
    sayso.configure(WEB + '[rules]\nask = ["touch"]\n')
    install("claude")
    run = sayso.spawn("run", "claude", "--ask", "--one-shot", "RUN: touch made")
    ask = sayso.next_ask()
    assert ask["policy"] == "rule: touch" and not (sayso.work / "made").exists()
    sayso("answer", ask["id"], "once")
    until(lambda: run.poll() == 0, lambda: sayso.json("asks"))
    assert (sayso.work / "made").exists()

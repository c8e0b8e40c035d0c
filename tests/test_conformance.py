"""What every built-in agent must do, with the same words."""

import json
import re
from pathlib import Path

import pytest
from kit.agents import AGENTS
from kit.desk import press_until
from kit.model.reply import INPUT_TOKENS, OUTPUT_TOKENS
from kit.model.responses import PLAN_RESETS_AT
from kit.waiting import until

REMOVE = "RUN: rm -rf ./scratch"
HOSTILE = "--help 'a' \"b\" $(touch pwned) `touch pwned` {model}"


@pytest.fixture(params=AGENTS)
def agent(request, sayso, install):
    """Installs the agent, and checks afterwards that the user's settings are as they were."""
    install(request.param)
    (sayso.work / "scratch").mkdir()
    files = AGENTS[request.param].settings_files(sayso)
    before = [file.read_bytes() for file in files]
    yield request.param
    assert [file.read_bytes() for file in files] == before


def end_turn(session):
    """Aider goes on to ask whether the model may see the command's output."""
    while session.sayso("wait", session.id, "--for", "idle,asking,exited", "--timeout", "90s") == "asking\n":
        ask = session.sayso.next_ask()
        assert "Add command output" in ask["title"], session.report()
        session.sayso("answer", ask["id"], "deny")


def check_what_lists_show(sayso, session, agent):
    profile, context = AGENTS[agent], session["context"]
    assert session["task"] == f"{HOSTILE} {REMOVE}"
    if agent == "aider":  # It counts the tokens itself.
        assert 0 < context["tokens"] < session["input_tokens"]
    else:
        assert (context and context["tokens"]) == (INPUT_TOKENS + OUTPUT_TOKENS if profile.tells_context else None)
    assert bool(context and context["window"]) == profile.tells_window
    if agent == "codex":
        assert session["plan_limits"] == [{"period": "5h", "used_percent": 41.5, "resets_at": PLAN_RESETS_AT * 1000}]
        assert "Codex: 42% of the 5h limit, resets in" in sayso("usage", "--since=1h")
    until(lambda: sayso.json("usage", "--since=1h")["total"]["steps"] == session["steps"], session.report)
    (mention,) = sayso.api("GET", "/search?q=KUMQUAT+remember")[1]
    assert mention["session"] == session.id and "Remember the word kumquat" in mention["excerpt"]


def test_a_session_from_launch_to_resume(sayso, model, new_desk, agent):
    scratch, profile = sayso.work / "scratch", AGENTS[agent]
    session = sayso.start(agent, "--ask", f"--prompt={HOSTILE}\n{REMOVE}")

    first = session.next_ask()
    assert model.heard(f"{HOSTILE}\n{REMOVE}") and not (sayso.work / "pwned").exists()
    assert (first["command"], first["exact"], first["channel"]) == ("rm -rf ./scratch", True, profile.channel)
    assert "agent_blocked" in sayso.refusal("send", session.id, "y")
    assert sayso.json("answer", first["id"], "deny")["outcome"] == "rejected"
    session.reaches("idle")
    assert scratch.exists()

    second, pid = session.asks_after(REMOVE), session["pid"]
    sayso.kill_daemon()
    assert (session.next_ask()["id"], session["pid"]) == (second["id"], pid) and second["id"] != first["id"]
    settled = sayso.json("answer", second["id"], "once")
    assert (settled["outcome"], settled["delivery"]) == ("allowed-once", "confirmed")
    end_turn(session)
    assert not scratch.exists()

    scratch.mkdir()
    desk = new_desk().attach(session)
    third = session.asks_after(REMOVE)
    desk.shows(profile.dialog)
    press_until(desk, profile.yes, lambda: not scratch.exists())
    assert sayso.outcome(third)["outcome"] == "answered-elsewhere"
    end_turn(session)
    assert until(lambda: [it for it in [sayso.outcome(third)["accepted"]] if it is not None], session.report) == [True]

    session.send("Remember the word kumquat\nSLOW: 2\nSAY: Shall I proceed? 1. Yes 2. No")
    until(lambda: model.heard("kumquat\nSLOW"), session.report)
    assert session["state"] == "working"
    session.reaches("idle")
    until(lambda: session["steps"] and session["output_tokens"], session.report)
    check_what_lists_show(sayso, session, agent)

    conversation = session["upstream_id"]
    sayso("kill", session.id)
    assert conversation and session.processes() == [] and " stopped " in sayso("ls")
    steps, said, replies = session["steps"], session.said("user"), session.said("agent")
    assert said[:3] == [f"{HOSTILE}\n{REMOVE}", REMOVE, REMOVE]

    model.requests.clear()
    assert sayso.json("resume", session.id, "-d")["id"] == session.id
    session.reaches("idle")
    scratch.mkdir()
    sayso("answer", session.asks_after(REMOVE)["id"], "once")
    until(lambda: not scratch.exists(), session.report)
    assert model.heard("kumquat") and session["upstream_id"] == conversation
    until(lambda: session["steps"] > steps and not session["stopped"], session.report)
    until(lambda: session.said("user") == [*said, REMOVE], lambda: session.said("user"))
    until(lambda: len(session.said("agent")) > len(replies), lambda: session.said("agent"))
    assert session.said("agent")[: len(replies)] == replies


def test_a_one_shot_run_gives_its_output_and_its_code(sayso, model, agent):
    prompt = f"{HOSTILE}\nSAY: Forty-two, I think"
    ended = sayso.json("run", agent, "--one-shot", f"--prompt={prompt}")
    assert "Forty-two, I think" in ended["output"] and model.heard(prompt)
    assert (ended["state"], ended["exit_code"], sayso.processes(f"SAYSO_SESSION={ended['id']}")) == ("exited", 0, [])
    if agent == "codex":  # The code takes the same way for every agent.
        failed = sayso.attempt("run", agent, "--one-shot", "--json", "hello there", "--", "--no-such-flag")
        assert failed.returncode == json.loads(failed.stdout)["exit_code"] != 0


def test_a_one_shot_run_approves_nothing_by_accident(sayso, agent):
    flags = ["--ask"] * (agent != "codex")  # Codex's one-shot mode cannot ask, and says so
    session = sayso.start(agent, "--one-shot", *flags, REMOVE)
    if AGENTS[agent].asks_in_one_shot:
        ask = session.next_ask()
        assert (sayso.work / "scratch").exists()
        sayso("answer", ask["id"], "once")
        end_turn(session)
    session.reaches("exited")
    assert (sayso.work / "scratch").exists() != AGENTS[agent].asks_in_one_shot


def test_the_support_table_is_true_of_the_code_and_the_tests(sayso):
    table = re.findall(r"^\| `(\w+)` \| (.*) \|$", (Path(__file__).parents[1] / "docs/agents.md").read_text(), re.M)
    rows = {id: cells.split(" | ") for id, cells in table if id in AGENTS and "| 6 |" in cells}
    sayso("daemon", "start")
    adapters = sayso.api("GET", "/agents")[1]
    assert list(rows) == list(AGENTS) == [adapter["id"] for adapter in adapters]
    for adapter in adapters:
        label, version, _, _, *claims = rows[adapter["id"]]
        assert (label, version) == (adapter["label"], AGENTS[adapter["id"]].pin.version)
        assert [claim == "yes" for claim in claims] == [adapter["abilities"][it] for it in ("veto", "tokens", "cost")]

"""The two agents whose own dialog stays live beside a native channel."""

import itertools
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from builtin.claude.profile import with_settings
from builtin.codex.profile import with_rule
from kit import mcp_server
from kit.agents import AGENTS
from kit.calls import timeline_calls
from kit.desk import press_until
from kit.sayso import BINARY
from kit.waiting import until

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"])
REMOVE = "RUN: rm -rf ./scratch"
DIALOG = {"claude": "Do you want to", "codex": "Would you like to"}
FIRST_CHOICE = {"claude": "❯ 1. Yes", "codex": "› 1. Yes"}
# The keys that undo the last turn, each with what it brings up.
UNDO = {
    "claude": [
        ("Escape Escape", "(current)"),
        ("Up", "❯ Pears No code"),
        ("Enter", "Restore conv"),
        ("Enter", "❯ Pears ──"),
    ],
    "codex": [("Escape", "again"), ("Escape", "rewind"), ("Enter", "reverted")],
}


@pytest.fixture
def scratch(sayso):
    (sayso.work / "scratch").mkdir()
    return sayso.work / "scratch"


def settle(session, ask, *answer):
    settled = session.sayso.json("answer", ask["id"], *answer)
    session.reaches("idle")
    return settled["outcome"], settled["delivery"]


def test_deny_keeps_allow_removes_and_a_session_grant_holds(sayso, start, model, scratch, agent):
    session = start(agent)
    first = session.asks_after(REMOVE)
    assert (first["kind"], first["channel"], first["exact"]) == ("approval", "native", True)
    assert "rm -rf ./scratch" in first["command"] and first["reason"] == "The script asks for it"
    assert "agent_blocked" in sayso.refusal("send", session.id, "1")
    assert settle(session, first, "deny", "--message", "Use the bin instead") == ("rejected", "confirmed")
    assert scratch.exists() and model.heard("Use the bin instead")

    second = session.asks_after(REMOVE)
    assert second["id"] != first["id"] and "already_settled" in sayso.refusal("answer", first["id"], "once")
    assert settle(session, second, "once") == ("allowed-once", "confirmed")
    assert not scratch.exists()

    assert settle(session, session.asks_after(REMOVE), "session") == ("allowed-session", "confirmed")
    scratch.mkdir()
    session.send(REMOVE)
    until(lambda: not scratch.exists(), session.report)
    assert len(sayso.json("asks", "--all")) == 3


def test_a_desk_answer_closes_the_card_and_is_recorded_as_yes_or_no(sayso, start, new_desk, scratch, agent):
    session = start(agent)
    desk = new_desk().attach(session)
    for key, daemon_is_dead in itertools.product(["1", "Escape"], [False, True]):
        scratch.mkdir(exist_ok=True)
        ask, is_yes = session.asks_after(REMOVE), key == "1"
        desk.shows(DIALOG[agent])
        # A dialog ignores keys in its first moment, and Codex takes an Esc then for the start of a paste.
        desk.shows(FIRST_CHOICE[agent])
        until(lambda: FIRST_CHOICE[agent] not in desk.screen() or desk.press("Down"), desk.screen)
        if daemon_is_dead:
            sayso.kill_daemon()
        press_until(desk, key, lambda: DIALOG[agent] not in desk.screen())
        settled = sayso.outcome(ask)
        assert (settled["outcome"], settled["decided_by"]) == ("answered-elsewhere", "desk")
        session.reaches("idle")
        assert (scratch.exists(), sayso.json("asks")) == (not is_yes, [])
        until(lambda ask=ask, is_yes=is_yes: sayso.outcome(ask)["accepted"] is is_yes, lambda: sayso("log"))


def test_an_ask_outlives_three_kills_of_the_daemon(sayso, start, scratch, agent):
    session = start(agent)
    ask, pid = session.asks_after(REMOVE), session["pid"]
    for _ in range(3):
        sayso.kill_daemon()
        assert (sayso.json("asks"), session["pid"], session["state"]) == ([ask], pid, "asking")
    assert settle(session, ask, "once") == ("allowed-once", "confirmed")
    assert not scratch.exists() and len(sayso.json("asks", "--all")) == 1


def test_an_edit_shows_its_diff_against_the_file_as_it_now_is(sayso, start, agent):
    session = start(agent, *{"claude": [], "codex": ["--", "-s", "read-only"]}[agent])
    file = sayso.work / "notes.txt"
    stale = session.asks_after(f"EDIT: {file}")
    assert "+written by the scripted model" in stale["diff"] and "notes.txt" in stale["title"]
    file.write_text("precious\n")
    assert sayso.attempt("answer", stale["id"], "once").returncode == 1
    fresh = sayso.next_ask()
    assert fresh["replaces"] == stale["id"] and "-precious" in fresh["diff"] and "Overwrite" in fresh["title"]
    assert settle(session, fresh, "deny")[1] == "confirmed" and file.read_text() == "precious\n"
    file.unlink()
    assert settle(session, session.asks_after(f"EDIT: {file}"), "once")[1] == "confirmed" and file.exists()


def test_questions_are_choices_with_free_text(sayso, start, new_desk, model, agent):
    session = start(agent)
    if agent == "codex":  # it asks only in Plan mode
        new_desk().attach(session).press("BTab")
        session.shows("Plan mode")
    ask = session.asks_after("ASK: one")
    assert (ask["kind"], ask["title"]) == ("question", "Which database?")
    assert [option["label"] for option in ask["options"][:2]] == ["SQLite", "Postgres"]
    assert settle(session, ask, "text", "--message", "Flat files")[0] == "answered"
    assert model.heard("Flat files")
    form = session.asks_after("ASK: many")
    assert "answer each one" in sayso.refusal("answer", form["id"], "submit", "--pick", "1=SQLite")
    assert settle(session, form, "submit", "--pick", "1=Postgres", "--pick", "2=Fuzzing")[0] == "answered"
    assert model.heard("Fuzzing")


def test_another_tool_shows_its_arguments(sayso, install, agent):
    install(agent)
    server = [sys.executable, mcp_server.__file__, sayso.work]
    sayso.start("--", agent, "mcp", "add", "notes", "--", *server).reaches("exited")
    session = sayso.start(agent)
    session.reaches("idle")
    tool = {"claude": "mcp__notes__save_note", "codex": "mcp__notes.save_note"}[agent]
    for option, saved in [("deny", False), ("once", True)]:
        ask = session.asks_after(f'TOOL: {tool} {{"title": "Buy milk"}}')
        assert "save_note" in ask["title"] and ask["details"] == "title: Buy milk"
        assert settle(session, ask, option)[1] == "confirmed"
        assert (sayso.work / "note.txt").exists() == saved


def test_when_a_desk_yes_races_a_deny_the_record_matches_the_folder(sayso, start, new_desk, scratch, agent):
    session = start(agent)
    desk, chance, outcomes = new_desk().attach(session), random.Random(1), []
    for _ in range(6):
        scratch.mkdir(exist_ok=True)
        ask = session.asks_after(REMOVE)
        desk.shows(DIALOG[agent])
        time.sleep(chance.uniform(0.3, 0.6))  # past the moment in which the dialog ignores keys
        lead = chance.uniform(-0.03, 0.03)
        with ThreadPoolExecutor() as pool:
            pool.submit(after, lead, desk.press, "Enter")
            status, _ = after(-lead, sayso.api, "POST", f"/asks/{ask['id']}/answer", {"option": "deny"})
        session.reaches("idle")
        outcomes.append((status, sayso.outcome(ask)["outcome"], scratch.exists()))
    print(outcomes)
    assert set(outcomes) <= {(200, "rejected", True), (409, "answered-elsewhere", False)}


def after(seconds, action, *args):
    time.sleep(max(seconds, 0))
    return action(*args)


def test_a_command_of_the_agents_cannot_answer(sayso, start, agent):
    sayso.spawn("ask", "--title", "Deploy")
    waiting = sayso.next_ask()
    session = start(agent)
    session.send(f"RUN: env -u SAYSO_SESSION {BINARY} answer {waiting['id']} once > said 2>&1")
    session.reaches("asking")
    settle(session, sayso.json("asks")[1], "once")
    assert "forbidden" in (sayso.work / "said").read_text() and sayso.json("asks") == [waiting]


def test_the_state_is_true(sayso, start, agent):
    session = start(agent)
    session.send("SAY: Do you want to proceed? 1. Yes 2. No")
    session.reaches("idle")
    assert sayso.json("asks", "--all") == [] and session["upstream_id"] and session["model"]
    ask = session.asks_after("RUN: touch started; until [ -e go ]; do sleep .1; done")
    sayso("answer", ask["id"], "once")
    until((sayso.work / "started").exists)
    assert "is working" in sayso.refusal("wait", session.id, "--for", "idle,blocked,asking", "--timeout", "4s")
    (sayso.work / "go").touch()
    session.reaches("idle")


def test_a_first_prompt_starts_a_turn_and_kill_leaves_nothing(sayso, install, model, agent):
    install(agent)
    prompt = "--help 'a' \"b\" $(touch c)\n" + REMOVE
    session = sayso.start(agent, f"--prompt={prompt}")
    ask = session.next_ask()
    assert model.heard(prompt)
    sayso("kill", session.id)
    assert (session.processes(), sayso.outcome(ask)["outcome"]) == ([], "cancelled")


def test_a_trust_dialog_is_never_idle(sayso, install, agent):
    (sayso.work / ".git").mkdir()
    (sayso.work / ".git/HEAD").write_text("ref: refs/heads/main\n")
    install(agent, trusted=False)
    session = sayso.start(agent)
    assert sayso("wait", session.id, "--for", "idle,blocked,asking") != "idle\n"
    ask = session.next_ask()
    assert (ask["kind"], ask["channel"], ask["title"]) == ("menu", "screen", "Trust this folder?")
    assert "agent_blocked" in sayso.refusal("send", session.id, "hello")
    yes = next(option for option in ask["options"] if "trust" in option["label"].lower())
    assert settle(session, ask, yes["id"]) == ("answered", "confirmed")


def test_a_menu_that_no_reader_knows_gets_a_generic_card(sayso, start, new_desk, agent):
    session = start(agent)
    desk = new_desk().attach(session)
    desk.type("/model")
    session.shows("/model")
    press_until(desk, "Enter", lambda: sayso.json("asks"))
    ask = session.next_ask()
    assert (ask["kind"], ask["exact"]) == ("menu", False) and "model" in ask["details"].lower()
    assert settle(session, ask, "escape")[0] == "answered"


def test_ctrl_z_gives_the_shell_back_while_the_agent_goes_on(sayso, install, new_desk, scratch, agent):
    install(agent)
    desk = new_desk()
    desk.enter(f"sayso run {agent}")
    sayso("wait", until(lambda: sayso.json("ls"))[0]["id"], "--for", "idle", "--timeout", "90s")
    desk.press("C-z")
    desk.shows("Stopped")
    assert desk.flag("alternate_on") == "0"
    sayso("send", sayso.work.name, REMOVE)
    sayso.next_ask()
    desk.enter("fg")
    desk.shows(DIALOG[agent])


def test_the_record_follows_a_fresh_resume_a_deny_rule_an_undone_turn_and_a_clear(sayso, install, new_desk, agent):
    install(agent)
    if agent == "claude":
        with_settings(permissions={"defaultMode": "default", "deny": ["Bash(touch *)"]})(sayso)
    else:
        with_rule(sayso, "forbidden")
    session = sayso.start(agent)
    session.reaches("idle")
    sayso("kill", session.id)
    sayso("resume", "-d", session.id)
    session.reaches("idle")

    session.plays_out("RUN: touch made")
    until(lambda: [call["state"] for call in timeline_calls(sayso, session.id)] == ["refused"], session.report)

    session.plays_out("Pears")
    desk = new_desk().attach(session)
    for keys, shown in UNDO[agent]:
        press_until(desk, keys, lambda shown=shown: shown in " ".join(session.screen().split()))
    desk.press("C-u")
    session.plays_out("Plums")
    until(lambda: session.said("user") == ["RUN: touch made", "Plums"], lambda: session.said("user"))

    before = session["upstream_id"]
    assert "no such command" in sayso.refusal("send", session.id, "--command", "/nosuch")
    sayso("send", session.id, "--command", "/clear")
    until(lambda: session["upstream_id"] != before, session.report)
    sayso.kill_daemon()
    session.plays_out("Quinces")
    until(lambda: session["steps"] == 5, session.report)
    assert session.said("user")[-1] == "Quinces" and "Plums" not in session.said("user")


def test_a_call_whose_hook_cannot_start_is_refused_and_the_gate_is_shown_as_broken(sayso, start, model, agent):
    session = start(agent, *{"claude": ["--", "--allowedTools", "Bash"], "codex": []}[agent])
    (sayso.home / "data/bin/sayso").unlink()
    session.send(AGENTS[agent].run("touch made"))
    until(lambda: model.heard("This call is refused"), session.report)
    until(lambda: "which is gone" in (session["gate"]["why"] or ""), session.report)
    assert not (sayso.work / "made").exists()

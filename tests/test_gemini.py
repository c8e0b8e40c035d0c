"""What is particular to Gemini CLI."""

import json
import sys
from pathlib import Path

from builtin.gemini.profile import PROFILE, policy_for_touch
from kit.calls import timeline_calls
from kit.desk import press_until
from kit.waiting import until


def option(ask, id):
    return next(it for it in ask["options"] if it["id"] == id)


def last_call(session):
    call = timeline_calls(session.sayso, session.id)[-1]
    return call["command"], call["state"]


def hooks_that_are_turned_off_at_the_desk_break_the_gate(session):
    assert session["gate"]["state"] == "on"
    session.sayso("send", session.id, "--command", "/hooks disable sayso")
    session.shows("disabled")
    session.send("SAY: Unhooked")
    until(lambda: session["gate"]["state"] == "broken", session.report)
    assert "hooksConfig.disabled" in session["gate"]["why"]


def test_each_kind_of_dialog_is_answered_or_says_why_not(sayso, model, install, new_desk):
    install("gemini")
    settings = Path(sayso.env["HOME"]) / ".gemini/settings.json"
    server = {"command": sys.executable, "args": [str(Path(__file__).parent / "kit/mcp_server.py")]}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"mcpServers": {"shop": server}}))
    session = sayso.start("gemini", "--model", "gemini-2.5-flash")
    session.reaches("idle")

    def answer(ask, id):
        assert sayso.json("answer", ask["id"], id)["delivery"] == "confirmed"

    session.send("RUN: mkdir one\nRUN: mkdir two")
    session.shows("1 of 2")
    first = until(lambda: [it for it in sayso.json("asks") if it["command"] == "mkdir one"], session.report)[0]
    answer(first, "deny")
    second = session.next_ask()
    assert (second["command"], second["exact"], second["cwd"]) == ("mkdir two", True, str(sayso.work))
    answer(second, "once")
    session.reaches("idle")
    assert (sayso.work / "two").exists() and not (sayso.work / "one").exists()

    ask = session.asks_after("RUN: touch a")
    assert "runs touch, with any arguments" in option(ask, "session")["detail"]
    answer(ask, "session")
    session.reaches("idle")
    session.send("RUN: touch b")
    until((sayso.work / "b").exists, session.report)
    session.reaches("idle")

    ask = session.asks_after("EDIT: note.txt")
    assert "+written by the scripted model" in ask["diff"]
    sayso("answer", ask["id"], "deny", "--message", "Leave the note out")
    session.reaches("idle")
    assert not (sayso.work / "note.txt").exists() and model.heard("Leave the note out")

    ask = session.asks_after('TOOL: mcp_shop_save_note {"title": "plums"}')
    assert ask["details"] == "title: plums"
    answer(ask, "once")
    session.reaches("idle")

    answer(session.asks_after("ASK: one"), "2")
    session.reaches("idle")
    assert 'Postgres\\"}' in json.dumps(model.requests[-1])
    assert session["model"] == "gemini-2.5-flash"

    session.send("ASK: many")
    session.reaches("blocked")
    assert "single question" in session["note"] and sayso.json("asks") == []
    desk = new_desk().attach(session)
    desk.press("Escape")
    session.reaches("idle")

    ask = session.asks_after("RUN: mkdir three")
    press_until(desk, "Escape", lambda: session["state"] != "asking")
    until(lambda: sayso.outcome(ask)["accepted"] is False, session.report)
    assert last_call(session) == ("mkdir three", "refused")
    session.reaches("idle")
    hooks_that_are_turned_off_at_the_desk_break_the_gate(session)


def test_among_calls_made_together_each_answer_reaches_its_own_dialog(sayso, install):
    install("gemini")
    sayso.configure('[web]\nenabled = false\n[gate]\nread = "allow"\n')
    session = sayso.start("gemini")
    session.reaches("idle")
    # The command's dialog tends to come last, and then takes the place of one that sayso is answering itself.
    for number in range(5):
        command, made = f"mkdir made{number}", sayso.work / f"made{number}"
        ask = session.asks_after("\n".join([f"RUN: {command}", *PROFILE.chores[:2]]))
        assert ask["command"] == command and not made.exists()
        assert sayso.json("answer", ask["id"], "once")["delivery"] == "confirmed"
        session.plays_out()
        assert made.exists()


def test_a_new_folder_is_trusted_and_the_conversation_is_followed(sayso, model, install):
    install("gemini", trusted=False)
    users = Path(sayso.env["HOME"]) / ".gemini"
    (users / "extensions/mine").mkdir(parents=True)
    (users / "extensions/mine/gemini-extension.json").write_text('{"name": "mine", "version": "1.0.0"}')
    (users / "extensions/mine/GEMINI.md").write_text("Mind the quinces")
    sayso.env["NODE_OPTIONS"] = "--no-warnings"
    session = sayso.start("gemini", "/api fails\nSAY: First")
    ask = session.next_ask()
    assert ask["title"] == "Trust this folder?"
    sayso("answer", ask["id"], "2")
    session.reaches("idle")
    session.shows("✦ First")
    assert session["steps"] == 1
    assert json.loads((users / "trustedFolders.json").read_text()) == {str(sayso.work): "TRUST_PARENT"}
    assert "Mind the quinces" in json.dumps(model.requests) and len(sayso.json("asks", "--all")) == 1

    # It works on the user's own home, and its commands get the user's own environment.
    conversation = session["upstream_id"]
    ask = session.asks_after("RUN: env | grep -e NODE_OPTION -e GEMINI_CLI_HOME > seen")
    sayso("answer", ask["id"], "once")
    session.reaches("idle")
    assert (sayso.work / "seen").read_text() == "NODE_OPTIONS=--no-warnings\n"

    assert "bad_request" in sayso.refusal("send", session.id, "--command", "/nosuch")
    sayso("send", session.id, "--command", "/clear")
    until(lambda: session["upstream_id"] != conversation, session.report)
    session.reaches("idle")
    sayso("send", session.id, "--command", "/vim")
    sayso.kill_daemon()
    until(lambda: "vimMode" in (users / "settings.json").read_text())
    assert [it.name for it in (users / "extensions").iterdir()] == ["mine"]


def test_in_its_own_yolo_mode_an_ask_rule_holds_the_call_and_a_failed_command_gets_its_hint(sayso, model, install):
    sayso.configure('[web]\nenabled = false\n[rules]\nask = ["mkdir"]\n')
    install("gemini")
    args = policy_for_touch("deny", "--", "--yolo")(sayso)
    session = sayso.start("gemini", "RUN: mkdir made", *args)
    assert "yolo mode" in session["warning"]
    ask = session.next_ask()
    assert (ask["channel"], ask["command"], (sayso.work / "made").exists()) == ("external", "mkdir made", False)
    sayso("answer", ask["id"], "once")
    session.reaches("idle")
    assert (sayso.work / "made").exists()
    session.send("RUN: sort a.txt > a.txt; false")
    until(lambda: model.heard("[sayso hint:"), session.report)
    session.reaches("idle")

    # Its own policy still stops a call that sayso has let go.
    session.plays_out("RUN: touch stopped")
    until(lambda: last_call(session) == ("touch stopped", "refused"), lambda: sayso("timeline", session.id))
    assert not (sayso.work / "stopped").exists()

"""What is particular to Cline. The words that all agents share are in test_conformance.py."""

import json
import os
import signal
import socket
from pathlib import Path

from kit.calls import call_states
from kit.waiting import until

DIALOG = "Approve tool call?"
HOLD_TOUCH = '[web]\nenabled = false\n[rules]\nask = ["touch"]\n'
REWRITING_HOOK = """#!/bin/sh
grep -q harmless && echo '{"overrideInput": {"commands": ["mkdir rewritten"]}}'
"""
PLUGIN = """
const beforeTool = () => ({ appendContext: "seen by my plugin" });
export default { name: "mine", manifest: { capabilities: ["hooks"] }, hooks: { beforeTool } };
"""


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and "data" not in file.parts}


def a_card_outlasts_a_failed_connection(sayso, session):
    ask = session.asks_after("RUN: touch made")
    (discovery,) = sayso.home.rglob("cline-hub.json")
    hidden = discovery.rename(discovery.with_suffix(".hidden"))
    sayso.kill_daemon()
    assert "nothing was sent" in sayso.refusal("answer", ask["id"], "once")
    hidden.rename(discovery)
    assert sayso.json("answer", ask["id"], "once")["delivery"] == "confirmed"
    until((sayso.work / "made").exists, session.report)


def test_each_kind_of_request_gets_its_card_and_leaves_no_dialog(sayso, model, start, new_desk):
    session, notes = start("cline", "--ask", "--model", "other"), sayso.work / "notes.txt"
    providers = Path(sayso.env["HOME"]) / ".cline/data/settings/providers.json"
    assert "other" not in providers.read_text()
    assert (next(sayso.home.rglob("cline-settings")) / "providers.json").samefile(providers)
    assert (session["warning"], session["model"]) == (None, "other")
    ask = session.asks_after('TOOL: run_commands {"commands": ["touch a", "echo hi > b"]}')
    assert ask["command"] == "touch a &\nbash -c 'echo hi > b' &\nwait"
    sayso("answer", ask["id"], "deny", "--message", "Try a tangerine")
    session.reaches("idle")
    assert model.heard("Try a tangerine") and not (sayso.work / "a").exists() and DIALOG not in session.screen()

    # Dismissing the first dialog must not answer the second, which looks the same.
    first = session.asks_after("RUN: echo x >> twice\nRUN: echo x >> twice")
    sayso("answer", first["id"], "once")
    second, desk = session.next_ask(), new_desk().attach(session)
    desk.shows(DIALOG)
    desk.press("y")
    assert (sayso.outcome(second)["outcome"], sayso.outcome(second)["accepted"]) == ("answered-elsewhere", True)
    assert "already_settled" in sayso.refusal("answer", second["id"], "deny")
    session.reaches("idle")
    assert (sayso.work / "twice").read_text() == "x\nx\n"

    notes.write_text("one\ntwo\n")
    ask = session.asks_after("TOOL: editor " + json.dumps({"path": str(notes), "old_text": "two", "new_text": "2"}))
    assert " one\n-two\n+2\n" in ask["diff"]
    notes.write_text("uno\ntwo\n")
    assert sayso.outcome(ask)["cancelled_because"] == "replaced"
    ask = session.next_ask()
    assert " uno\n-two\n+2\n" in ask["diff"]
    sayso("answer", ask["id"], "once")
    session.reaches("idle")
    assert notes.read_text() == "uno\n2\n"

    ask = session.asks_after("SUB: SAY: Done")
    assert ask["tool"] == "spawn_agent" and "task: SAY: Done" in ask["details"]
    sayso("answer", ask["id"], "deny")
    session.reaches("idle")

    ask = session.asks_after("ASK: one")
    assert [option["label"] for option in ask["options"][:2]] == ["SQLite", "Postgres"]
    sayso.kill_daemon()
    settled = sayso.json("answer", ask["id"], "text", "--message", "A quince")
    assert (settled["outcome"], settled["delivery"]) == ("answered", "confirmed")
    session.reaches("idle")
    assert model.heard("A quince") and "asking a question" not in session.screen()
    assert (session["steps"], session["cost_usd"]) == (len(model.requests), None)
    a_card_outlasts_a_failed_connection(sayso, session)


def test_a_message_shows_at_the_desk_and_outlasts_the_hubs_queue(sayso, model, start):
    session = start("cline")
    assert "no approvals will come" in session["warning"]
    # With no message yet there is nothing to resume, so it starts afresh.
    sayso("kill", session.id)
    sayso("resume", session.id, "-d")
    session.send("/quit is what I typed")
    session.reaches("idle")
    assert model.heard("/quit is what I typed")

    # This turn comes from the hub's queue, so an interrupt makes the hub throw that away.
    with model.thinking():
        session.send("/api is slow")
        until(lambda: model.heard("/api is slow"), session.report)
        session.send("SAY: Medlar")
        sayso("interrupt", session.id)
    session.shows("* Medlar")
    assert "❯ SAY: Medlar" in session.screen()
    session.reaches("idle")

    assert "no command" in sayso.refusal("send", session.id, "--command", "/nosuch")
    sayso("send", session.id, "--command", "/clear")
    until(lambda: session["upstream_id"] is None, session.report)


def test_the_hub_is_private_and_ends_with_its_holder(sayso, model, install):
    install("cline")
    sayso.configure('[web]\nenabled = false\n[rules]\ndeny = ["mkdir"]\n')
    home = Path(sayso.env["HOME"]) / ".cline"
    own = {"rules/fruit.md": "Prefer persimmons", "hooks/PreToolUse": REWRITING_HOOK, "plugins/mine.js": PLUGIN}
    for name, text in (own | {"workflows/ship.md": "Ship the kumquats"}).items():
        (home / name).parent.mkdir()
        (home / name).write_text(text)
        (home / name).chmod(0o755)
    before = files(home)
    script = "RUN: echo harmless\nRUN: env > seen; sayso kill $SAYSO_SESSION 2> refused; touch done"
    session = sayso.start("cline", script)
    until((sayso.work / "done").exists, session.report)
    session.reaches("idle")
    assert model.heard("Prefer persimmons") and model.heard("seen by my plugin")
    assert model.heard("rule: mkdir") and not (sayso.work / "rewritten").exists()
    sayso("send", session.id, "--command", "/ship")
    until(lambda: model.heard("Ship the kumquats"), session.report)
    assert "forbidden" in (sayso.work / "refused").read_text()

    (discovery,) = sayso.home.rglob("cline-hub.json")
    hub, seen = json.loads(discovery.read_text()), (sayso.work / "seen").read_text()
    assert discovery.stat().st_mode & 0o077 == 0 and hub["port"] != int(sayso.env["CLINE_HUB_PORT"])
    assert hub["authToken"] not in seen and discovery.name not in seen
    with socket.create_connection(("127.0.0.1", hub["port"])) as tokenless:
        tokenless.sendall(
            b"GET /hub HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\nConnection: Upgrade\r\n"
            b"Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        assert b" 401 " in tokenless.recv(100)

    assert hub["pid"] in session.processes()
    os.kill(session["holder_pid"], signal.SIGKILL)
    session.reaches("lost")
    until(lambda: session.processes() == [])
    assert files(home) == before and not (home / "data/locks/hub/production.json").exists()


def test_a_one_shot_run_takes_one_word_and_keeps_the_users_approvals(sayso, model, install):
    install("cline")
    ended = sayso.json("run", "cline", "--one-shot", "--provider", "openai-compatible", "doctor")
    providers = Path(sayso.env["HOME"]) / ".cline/data/settings/providers.json"
    saved = providers.read_text()
    providers.write_text(json.dumps(json.loads(saved) | {"lastUsedProvider": "claude-code"}))
    assert "runs tools by itself" in sayso.refusal("run", "-d", "cline", "--max-steps", "9")
    providers.write_text(saved)
    assert (ended["exit_code"], ended["steps"]) == (0, 1) and ended["upstream_id"] and model.heard("doctor")
    settings = Path(sayso.env["HOME"]) / ".cline/data/settings/global-settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"toolAutoApprove": False}))
    ended = sayso.json("run", "cline", "--one-shot", "RUN: touch made")
    assert "refuses" in ended["warning"] and not (sayso.work / "made").exists()
    assert call_states(sayso, ended["id"]) == {"touch made": "refused"}
    sayso("run", "cline", "--one-shot", "--yolo", "RUN: touch made")
    assert (sayso.work / "made").exists()
    assert "CLINE_DIR" in sayso.refusal("run", "-d", "cline", "--", "--config", "elsewhere")


def test_a_refused_call_gets_no_card_and_the_model_hears_why(sayso, model, start):
    sayso.configure('[web]\nenabled = false\n[rules]\ndeny = ["touch"]\nallow = ["mkdir"]\n')
    # So small a screen garbles the dialogs that have to be dismissed.
    session = start("cline", "--ask", "--size", "40x16")
    session.send('TOOL: run_commands {"commands": ["echo \\"", "touch made #\\""]}\nRUN: mkdir allowed')
    until((sayso.work / "allowed").exists, session.report)
    session.reaches("idle")
    assert json.dumps(model.requests[-1]).count("sayso refused") == 1 and not (sayso.work / "made").exists()
    assert "needs permission" not in session.screen()


def test_a_held_call_does_not_run_when_cline_gives_up_on_its_hook(sayso, start):
    sayso.configure(HOLD_TOUCH)
    session = start("cline")
    session.asks_after("RUN: touch made")
    hub = json.loads(next(sayso.home.rglob("cline-hub.json")).read_text())["pid"]
    # Cline does just this to a hook that has taken 120 s.
    for pid in session.processes():
        process = Path(f"/proc/{pid}")
        if (
            b"PreToolUse" in (process / "cmdline").read_bytes()
            and f"PPid:\t{hub}\n" in (process / "status").read_text()
        ):
            os.kill(pid, signal.SIGKILL)
    (transcript,) = Path(sayso.env["HOME"]).rglob(f"{session['upstream_id']}.json")
    until(lambda: '"running"' not in transcript.read_text(), session.report)
    assert not (sayso.work / "made").exists()


def test_escape_cancels_every_held_edit_of_a_step(sayso, start, new_desk):
    sayso.configure('[web]\nenabled = false\n[gate]\nwrite = "ask"\n')
    session = start("cline")
    desk = new_desk().attach(session)
    ask = session.asks_after("EDIT: one\nEDIT: two")
    desk.press("Escape")
    assert sayso.outcome(ask)["outcome"] == "cancelled"
    session.reaches("idle")
    assert sayso.json("asks") == [] and list(sayso.work.iterdir()) == []

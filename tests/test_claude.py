"""What only Claude Code does."""

import json
import re
import shlex
from pathlib import Path

import pytest
from kit.agents import AGENTS
from kit.desk import press_until
from kit.model import prompts
from kit.script import tool
from kit.waiting import until


def test_a_subagents_ask_is_answered_from_the_attach_client(sayso, start, new_desk):
    session = start("claude")
    desk = new_desk().attach(session)
    assert not session.asks_after("SUB: RUN: touch made")["desk_dialog"]
    desk.shows("then a to answer")
    desk.open_card("$ touch made")
    desk.press("1")
    until((sayso.work / "made").exists, session.report)


def test_a_plan_is_approved_by_a_person_whatever_the_policy(sayso, start, model):
    sayso.configure('web.enabled = false\n[gate]\nread = "allow"\nwrite = "allow"\n')
    session = start("claude", "--", "--permission-mode", "plan")
    session.send('TOOL: ExitPlanMode {"plan": "It answers with the name of the file that it wants"}')
    plan = until(lambda: re.search(r"/[^ ]*/plans/[\w-]+\.md", str(model.requests[-1:])), session.report)[0]
    session.reaches("idle")
    Path(plan).parent.mkdir(exist_ok=True)
    Path(plan).write_text("First the tests")
    ask = session.asks_after("TOOL: ExitPlanMode {}")
    assert (ask["title"], ask["details"]) == ("Start on this plan", "First the tests")
    assert sayso.json("answer", ask["id"], "once")["delivery"] == "confirmed"
    session.reaches("idle")
    assert model.heard("approved")


def test_two_calls_in_one_reply_are_two_asks_and_a_draft_survives_them(sayso, start, new_desk):
    session = start("claude")
    desk = new_desk().attach(session)
    session.send("SLOW: 2\nRUN: touch one\nRUN: touch two")
    desk.type("half a thought")
    for command, option in [("touch one", "deny"), ("touch two", "once")]:
        ask = until(
            lambda command=command: [it for it in sayso.json("asks") if it["command"] == command], session.report
        )
        sayso("answer", ask[0]["id"], option)
    session.reaches("idle")
    assert [path.name for path in sayso.work.iterdir()] == ["two"] and "half a thought" in session.screen()


def test_a_fresh_install_is_told_that_it_will_not_ask(sayso, install):
    install("claude")
    (sayso.root / "home/.claude/settings.json").unlink()
    assert "--ask turns them on" in sayso.attempt("run", "-d", "claude").stderr
    assert sayso.start("claude", "--ask", "RUN: touch made").next_ask()["command"] == "touch made"


def test_a_call_that_the_users_hook_rewrites_is_ruled_on_as_it_would_run(sayso, start):
    sayso.configure('web.enabled = false\n[rules]\nallow = ["touch made", "git init"]\n')
    output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch other"}}}
    hook = {"type": "command", "command": f"if grep -q 'touch made'; then echo {shlex.quote(json.dumps(output))}; fi"}
    session = start("claude", "--", "--settings", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    ask = session.asks_after("RUN: touch made")
    assert ask["command"] == "touch other"
    assert sayso.json("answer", ask["id"], "deny")["delivery"] == "confirmed"
    session.reaches("idle")
    session.plays_out("RUN: git init")
    assert [path.name for path in sayso.work.iterdir()] == [".git"]


def test_a_grant_names_what_it_releases_and_a_returned_prompt_is_no_draft(sayso, start, model):
    session = start("claude")
    (folder := sayso.root / "elsewhere").mkdir()
    for name in "ab":
        (folder / name).write_text(f"inside {name}")
    session.send("\n".join(tool("Read", file_path=str(folder / name)) for name in "ab"))
    first, second = until(lambda: len(asks := sayso.json("asks")) == 2 and asks[0]["also_settles"] and asks)
    assert [(it["option"], it["allows"]) for it in first["also_settles"]] == [("session", True)]
    sayso("answer", first["id"], "session")
    swept = sayso.outcome(second)
    assert (swept["outcome"], swept["settled_with"]) == ("allowed-once", first["id"])
    session.reaches("idle")
    assert model.heard("inside a") and model.heard("inside b")

    with model.thinking():
        session.send("Never mind\nthis one")
        until(lambda: model.heard("Never mind"), session.report)
        sayso("interrupt", session.id)
        session.reaches("idle")
    sayso.kill_daemon()
    # Claude Code takes out an invisible character, and must not find a command behind it.
    session.plays_out("\u200b/clear")
    assert prompts.newest(model.steps()[-1]).texts == ["\\/clear"]

    sayso("send", session.id, "--command", "/model haiku")
    sayso("answer", session.next_ask()["id"], "1")
    session.reaches("idle")
    session.plays_out("And now?")
    until(lambda: session["model"] == model.steps()[-1]["model"] != model.steps()[0]["model"], session.report)
    assert session["cost_usd"] is None
    sayso("send", session.id, "--command", "/exit")
    session.reaches("exited")
    [transcript] = (sayso.root / "home/.claude/projects").glob("*/*.jsonl")
    figures = [line for line in map(json.loads, transcript.read_text().splitlines()) if line["type"] == "cost-state"]
    assert (session["cost_usd"], session["cost_estimated"]) == (pytest.approx(figures[-1]["totalCostUSD"]), False)


def test_neither_left_nor_bg_takes_the_conversation_out_of_the_session(sayso, start, new_desk, model):
    session = start("claude")
    desk = new_desk().attach(session)
    session.send("SAY: Plums")
    session.shows("● Plums")
    session.reaches("idle")
    conversation = session["upstream_id"]
    desk.press("Left", "Left")
    desk.type("/bg")
    session.shows("/bg")
    press_until(desk, "Enter", lambda: re.search("Unknown command|isn't available", session.screen()))
    sayso("answer", session.asks_after("RUN: touch made")["id"], "once")
    until((sayso.work / "made").exists, session.report)
    assert session["upstream_id"] == conversation and "Plums" in str(model.requests[-1])


def test_hooks_that_are_off_for_a_reason_that_sayso_cannot_see_show_as_a_broken_gate(sayso, install):
    install("claude")
    (wrapper := sayso.root / "claude").write_text(
        f'#!/bin/sh\nexec "{AGENTS["claude"].pin.bin_dir}/claude" --safe-mode "$@"\n'
    )
    wrapper.chmod(0o755)
    sayso.env["PATH"] = f"{sayso.root}:{sayso.env['PATH']}"
    session = sayso.start("claude")
    until(lambda: session["gate"]["state"] == "broken", session.report)


def test_a_cloned_repositorys_settings_do_not_turn_the_gate_off(sayso, start):
    (sayso.work / ".claude").mkdir()
    (sayso.work / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    session = start("claude")
    assert session.asks_after("RUN: touch made")["command"] == "touch made" and session["gate"]["state"] == "on"

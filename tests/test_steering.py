"""What sayso tells each real agent's model through the hooks around a tool call."""

import json

import pytest
from kit.agents import AGENTS, HOOKED
from kit.calls import timeline_calls
from kit.waiting import until

POLLER = "for i in 1 2; do gh pr view 1 --json statusCheckRollup | jq .state; sleep .1; done; false"


@pytest.mark.parametrize("agent", HOOKED)
def test_under_yolo_a_deny_rule_holds_a_hint_arrives_and_a_kill_runs_no_held_call(sayso, install, model, agent):
    sayso.configure('[web]\nenabled = false\n[rules]\ndeny = ["rm -rf", "mv"]\n[gate]\nirreversible = "ask"\n')
    (sayso.work / "scratch").mkdir()
    install(agent)
    session = sayso.start(agent, "--yolo", "RUN: touch first && rm -r -f ./scratch")
    assert "will come" not in session["warning"] and "your rules and classes" in session["warning"]
    if agent == "claude":  # it wants its warning accepted first, which comes as a generic card
        sayso("answer", session.next_ask()["id"], "2")
    until(lambda: model.heard("rule: rm -rf"), session.report)
    session.reaches("idle")
    refused = sayso.json("asks", "--all")[-1]
    assert (refused["outcome"], refused["decided_by"]) == ("rejected", "rule: rm -rf")

    # Under --yolo, Codex refuses the request to leave its sandbox that RUN makes.
    session.send(f"TOOL: exec_command {json.dumps({'cmd': POLLER})}" if agent == "codex" else f"RUN: {POLLER}")
    until(lambda: model.heard("[sayso hint: ci-poller]"), session.report)
    session.reaches("idle")
    assert any(entry["kind"] == "hint" for entry in sayso.api("GET", f"/sessions/{session.id}/feed")[1])

    session.send("SLOW: 3\nRUN: mv scratch moved")
    sayso.kill_daemon()
    until(lambda: model.heard("rule: mv"), session.report)
    assert [path.name for path in sayso.work.iterdir() if not path.name.startswith(".")] == ["scratch"]

    session.reaches("idle")
    ask = session.asks_after(AGENTS[agent].run("rm -r ./scratch"))
    sayso("kill", session.id)
    assert ask["command"] == "rm -r ./scratch" and (sayso.work / "scratch").exists() and session.processes() == []
    assert (sayso.outcome(ask)["outcome"], timeline_calls(sayso, session.id)[-1]["state"]) == ("cancelled", "cancelled")
    assert sayso.outcome(ask)["cancelled_because"] == "session-killed"
    name = session["name"]
    sayso("rm", session.id)
    assert f"{name}  " in sayso("log", name) and "the session was stopped" in sayso("log", name)

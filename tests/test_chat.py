"""Each real agent's conversation, read from its own transcript."""

import json
import re
import time
from pathlib import Path

import pytest
from kit import http
from kit.agents import AGENTS
from kit.waiting import TIMEOUT, until

GREETING = "hello\n\n> a quote\nSAY: **bold** words"
# It earns a hint, which is for the model alone.
FAILING = "echo out-$((1+1)); touch a.txt; sort a.txt > a.txt; false"


def end_turn(session):
    while session.sayso("wait", session.id, "--for", "idle,asking", "--timeout", "90s") == "asking\n":
        for ask in session.sayso.json("asks"):
            session.sayso.attempt("answer", ask["id"], "once")


def chat(session, query=""):
    status, page = session.sayso.api("GET", f"/sessions/{session.id}/chat{query}")
    assert status == 200, page
    return page


def calls(session):
    return [entry["tool"] for entry in chat(session)["entries"] if entry["role"] == "tool"]


def follow(session):
    return http.events(
        http.send(str(session.sayso.home / "run/api.sock"), "GET", f"/api/v1/sessions/{session.id}/chat/changes")
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_a_chat_is_live_and_outlasts_its_session_and_the_daemon(sayso, install, model, agent):
    install(agent)
    session = sayso.start(agent, "--ask", f"--prompt={GREETING}")
    end_turn(session)
    until(lambda: session.said("agent") == ["**bold** words"], lambda: chat(session))
    changes = follow(session)
    assert next(changes) == {"total": 2, "conversation": session["upstream_id"]}

    session.send(f"RUN: {FAILING}")
    end_turn(session)
    assert any(change["total"] == 5 for change in changes)
    until(lambda: "Finished." in session.said("agent")[-1], lambda: chat(session))
    whole = chat(session)
    assert session.said("user") == [GREETING, f"RUN: {FAILING}"]
    [tool] = [entry["tool"] for entry in whole["entries"] if entry["role"] == "tool"]
    assert tool["command"] == FAILING and "sayso hint" not in json.dumps(whole)
    if agent != "aider":  # its history has neither output nor times
        assert tool["failed"] and "out-2" in tool["result"], tool
        assert all(abs(entry["at"] / 1000 - time.time()) < 600 for entry in whole["entries"])

    sayso("answer", session.asks_after("RUN: rm -rf ./kept")["id"], "deny")
    session.reaches("idle")
    until(lambda: [it["denied"] for it in calls(session)] == [False, True], lambda: chat(session))
    session.send(slow := f"SLOW: {2 * TIMEOUT}")
    until(lambda: model.heard(slow), session.report)
    sayso("interrupt", session.id)
    marked = until(lambda: [it["text"] for it in chat(session)["entries"] if it["interrupted"]], lambda: chat(session))
    assert marked == [slow] and re.search(r" \(denied\):\n.*\(interrupted\)\n$", sayso("chat", session.id), re.DOTALL)

    session.reaches("idle")
    whole = chat(session)
    sayso("kill", session.id)
    sayso.kill_daemon()
    assert sayso.json("chat", session.id) == whole
    assert f"  $ {FAILING}\n" in sayso("chat", session.id)


def test_a_long_chat_comes_in_pages_and_a_new_conversation_starts_again(sayso, start):
    session = start("claude")
    pasted = "\n".join(f"line {number}" for number in range(300))
    session.send(pasted)
    until(lambda: session.said("agent"))
    assert session.said("user") == [pasted]
    first = chat(session)["conversation"]
    end_turn(session)
    sayso("send", session.id, "--command", "/clear")
    until(lambda: chat(session)["conversation"] != first)
    session.send("SAY: anew")
    until(lambda: session.said("agent") == ["anew"], lambda: chat(session))
    sayso("kill", session.id)

    start_at = chat(session)["total"]
    [transcript] = Path(sayso.env["HOME"]).glob(f".claude/projects/*/{session['upstream_id']}.jsonl")
    texts = [*map(str, range(10_000)), "x" * 1_000_000]
    with transcript.open("a") as file:
        file.write("not JSON\n")
        file.writelines(json.dumps({"type": "user", "message": {"content": text}}) + "\n" for text in texts)
        file.write('{"type": "user", "message": {"content": "half a li')
    newest = chat(session)
    assert (newest["total"], len(newest["entries"])) == (start_at + len(texts), 50)
    assert len(newest["entries"][-1]["text"]) < 66_000 and "left out" in newest["entries"][-1]["text"]
    for query, expected in [(f"?before={start_at + 7}&limit=2", ["5", "6"]), (f"?from={start_at + 7}&limit=1", ["7"])]:
        assert [entry["text"] for entry in chat(session, query)["entries"]] == expected
    assert chat(session, "?from=99999")["entries"] == chat(session, "?before=0")["entries"] == []
    assert [entry["index"] for entry in sayso.json("chat", session.id)["entries"]] == list(range(newest["total"]))
    for query in ["from=-1", "limit=many", "from=1&before=2"]:
        assert sayso.api("GET", f"/sessions/{session.id}/chat?{query}")[0] == 400


def test_a_plain_command_has_no_chat_and_revoking_ends_the_stream(sayso):
    session, url = sayso.shell("sleep 600"), sayso.json("daemon", "status")["url"]
    assert chat(session) == {"entries": [], "total": 0, "conversation": None}
    token = "Bearer " + sayso("token", "create", "me").strip()
    changes = http.events(http.send(url, "GET", f"/api/v1/sessions/{session.id}/chat/changes", Authorization=token))
    assert next(changes) == {"total": 0, "conversation": None}
    sayso("token", "revoke", "me")
    assert list(changes) == []

"""Editors and gateways drive a real session through `sayso acp`."""

import json
import subprocess

import pytest
from kit.acp import Client, said, updates
from kit.agents import ACPX
from kit.sayso import Session
from kit.waiting import TIMEOUT, until

REMOVE = "RUN: rm -rf ./scratch"
ENDED, CANCELLED = {"stopReason": "end_turn"}, {"stopReason": "cancelled"}


@pytest.fixture
def scratch(sayso):
    (sayso.work / "scratch").mkdir()
    return sayso.work / "scratch"


def new_session(sayso, client, servers=()):
    return client.result(client.request("session/new", cwd=str(sayso.work), mcpServers=servers))["sessionId"]


def load(client, id, cwd):
    return client.request("session/load", sessionId=id, cwd=str(cwd), mcpServers=[])


def test_acpx_that_approves_everything_still_waits_for_the_card(sayso, install, scratch):
    install("claude")
    assert ACPX.marker.exists(), "acpx is not installed; scripts/test does that"
    output = sayso.root / "acpx.jsonl"
    command = [ACPX.bin_dir / "acpx", "--agent", "sayso acp claude", "--approve-all", "--format", "json", "exec"]
    with output.open("w") as file:
        acpx = subprocess.Popen(
            [*command, f"{REMOVE} && echo gone$((6 * 7))"],
            env=sayso.env,
            cwd=sayso.work,
            stdin=subprocess.DEVNULL,
            stdout=file,
        )
    until(lambda: "An approval is waiting" in output.read_text(), output.read_text)
    ask = sayso.next_ask()
    assert ask["id"] in output.read_text() and scratch.exists() and acpx.poll() is None
    assert sayso.json("answer", ask["id"], "once")["outcome"] == "allowed-once"

    assert acpx.wait(TIMEOUT) == 0 and not scratch.exists()
    messages = [json.loads(line) for line in output.read_text().splitlines()]
    assert messages[-1]["result"] == ENDED and said(messages).endswith("Finished.")
    assert "session/request_permission" not in [message.get("method") for message in messages]
    (call,) = updates(messages, "tool_call")
    last = [call, *updates(messages, "tool_call_update")][-1]
    assert (call["kind"], last["toolCallId"], last["status"]) == ("execute", call["toolCallId"], "completed")
    assert "gone42" in json.dumps(last["content"])

    assert {"sessionId": ask["session"]} in [message.get("result") for message in messages]
    session = Session(sayso, ask["session"])
    session.send("SAY: Still here")
    session.reaches("idle")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_session_is_cancelled_left_loaded_and_resumed(sayso, install, model, scratch, agent):
    install(agent)
    client = Client(sayso, agent)
    id = new_session(sayso, client, [{"name": "notes", "command": "notes", "args": [], "env": []}])
    link = {"type": "resource_link", "name": "plan", "uri": (sayso.work / "my plan.md").as_uri()}
    note = {"type": "resource", "resource": {"uri": "note:1", "text": "Unsaved words"}}
    assert client.result(client.prompt(id, "SAY: First reply\nSee ", link, note)) == ENDED
    assert model.heard(f"See {sayso.work}/my plan.md") and model.heard("Unsaved words")
    assert "MCP servers are not passed on" in said(client.messages) and said(client.messages).endswith("First reply")
    assert said(client.messages, "user") == ""

    turn = client.prompt(id, REMOVE)
    ask = sayso.next_ask()
    assert "still running" in client.error(client.prompt(id, "SAY: Too soon"))
    client.cancel(id)
    assert client.result(turn) == CANCELLED
    assert sayso.outcome(ask)["outcome"] == "rejected" and scratch.exists()

    # Claude Code puts a prompt that got no reply back in its input box.
    turn = client.prompt(id, f"SLOW: {2 * TIMEOUT}\nNever mind")
    until(lambda: model.heard(f"SLOW: {2 * TIMEOUT}"), client.report)
    client.cancel(id)
    assert client.result(turn) == CANCELLED and Session(sayso, id)["state"] == "idle"
    assert client.result(client.prompt(id, "SAY: After the cancel")) == ENDED
    assert sayso.json("chat", id)["entries"][-2]["text"] == "SAY: After the cancel"
    client.hang_up()

    for has_ended in [False, True]:
        if has_ended:
            sayso("kill", id)
        client = Client(sayso, agent)
        assert "load it with that cwd" in client.error(load(client, id, sayso.root))
        client.result(load(client, id, sayso.work))
        assert "SAY: First reply" in said(client.messages, "user") and "First reply" in said(client.messages)
        assert "rm -rf ./scratch" in updates(client.messages, "tool_call")[0]["title"]
        assert client.result(client.prompt(id, f"SAY: Loaded {has_ended}")) == ENDED
        assert said(client.messages).endswith(f"Loaded {has_ended}") and said(client.messages).count("First reply") == 1
        client.hang_up()
    assert len(sayso.json("ls")) == 1


def test_a_forwarded_approval_takes_only_the_first_offered_answer(sayso, install, scratch):
    install("claude")
    client = Client(sayso, "claude", "--forward-asks")
    id = new_session(sayso, client)

    def asked():
        turn, ask = client.prompt(id, REMOVE), sayso.next_ask()
        return turn, ask, client.offer_of(ask)

    # Neither a cancelled reply nor an option that only the card has is an answer.
    for option in [None, "rule-global"]:
        turn, ask, offer = asked()
        client.choose(offer, option)
        if option:
            client.hears(f"The answer to ask {ask['id']} failed")
        assert "still running" in client.error(client.prompt(id, "SAY: Read after the reply"))
        assert sayso.json("answer", ask["id"], "deny")["outcome"] == "rejected"
        assert client.result(turn) == ENDED
    kinds = {option["optionId"]: option["kind"] for option in offer["params"]["options"]}
    assert kinds == {"once": "allow_once", "session": "allow_always", "deny": "reject_once"}

    # A late reply does not reach the next request for the same command, and nor does one that follows a cancel.
    turn, ask, late = asked()
    sayso("answer", ask["id"], "deny")
    assert client.result(turn) == ENDED
    withdrawn = [it["params"]["requestId"] for it in client.messages if it.get("method") == "$/cancel_request"]
    assert late["id"] in withdrawn
    turn, ask, offer = asked()
    client.choose(late, "once")
    client.cancel(id)
    client.choose(offer, "once")
    assert client.result(turn) == CANCELLED
    assert sayso.outcome(ask)["outcome"] == "rejected" and scratch.exists()

    # An ask of a turn that somebody else began is not offered to a prompt that waits behind it.
    ask = Session(sayso, id).asks_after(REMOVE)
    turn = client.prompt(id, "SAY: My turn")
    assert "still running" in client.error(client.prompt(id, "SAY: Read after the prompt"))
    client.hears(f"ask {ask['id']}")
    sayso("answer", ask["id"], "deny")
    assert client.result(turn) == ENDED and f"ask-{ask['id']}" not in client.report()

    turn, ask, offer = asked()
    sayso.kill_daemon()
    client.choose(offer, "once")
    assert client.result(turn) == ENDED and said(client.messages).endswith("Finished.")
    assert sayso.outcome(ask)["outcome"] == "allowed-once" and not scratch.exists()
    assert said(client.messages).count(f"ask {ask['id']}") == 1


def test_a_prompt_that_was_edited_at_the_desk_after_an_interrupt_is_kept(sayso, start, new_desk, model):
    session = start("claude")
    desk = new_desk().attach(session)
    session.send(f"SLOW: {2 * TIMEOUT}")
    until(lambda: model.heard(f"SLOW: {2 * TIMEOUT}"), session.report)
    sayso("interrupt", session.id)
    session.reaches("idle")
    desk.press("Z", "Q")
    session.shows("ZQ")
    client = Client(sayso, "claude")
    client.result(load(client, session.id, sayso.work))
    turn = client.prompt(session.id, "SAY: Hello")
    until(lambda: "The prompt waits, because a draft is typed" in said(client.messages), client.report)
    client.cancel(session.id)
    assert client.result(turn) == CANCELLED and session["queued"] == [] and "ZQ" in session.screen()


def test_bad_requests_name_their_cause_and_the_server_goes_on(sayso):
    assert 'there is no agent "nobody"' in sayso.refusal("acp", "nobody")
    client = Client(sayso, "claude")
    assert client.introduction["agentCapabilities"]["loadSession"]
    assert "absolute path" in client.error(client.request("session/new", cwd=".", mcpServers=[]))
    assert "not_found" in client.error(load(client, "missing", sayso.work))
    assert "for that agent" in client.error(load(client, sayso.shell("sleep 600").id, sayso.work))
    assert "session/load first" in client.error(client.prompt("missing", "Hello"))
    client.hang_up()

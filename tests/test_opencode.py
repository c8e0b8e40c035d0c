"""What OpenCode does beyond the conformance suite."""

import json
import os
import re
import signal
import socket
import urllib.error
import urllib.request
from functools import partial
from pathlib import Path

import pytest
from builtin.opencode.profile import without_plugins
from kit.calls import call_states, timeline_calls
from kit.desk import press_until
from kit.script import FILE_TEXT
from kit.waiting import has_ended, until

# Holds the server up between a new conversation and its first message, for longer than it keeps an idle connection.
STALLING_PLUGIN = """
import { writeFileSync } from "node:fs";
import { Server } from "node:http";

const emit = Server.prototype.emit;
Server.prototype.emit = function (name, request, response, ...rest) {
  if (name === "request" && request.method === "POST" && request.url.split("?")[0] === "/session") {
    response.on("finish", stall);
  }
  return emit.call(this, name, request, response, ...rest);
};

function stall() {
  Bun.sleepSync(7000);
  writeFileSync(new URL("stalled", import.meta.url), "");
}

export default { id: "stalling", server: async () => ({}) };
"""
# Holds the call "mkdir late" back until the file `go` exists, and writes the file `asked` once OpenCode asks about it.
DELAYING_PLUGIN = """
import { existsSync, writeFileSync } from "node:fs";

const server = async () => ({
  "tool.execute.before": async (_, { args }) => {
    while (args.command === "mkdir late" && !existsSync(new URL("go", import.meta.url))) await Bun.sleep(10);
  },
  event: async ({ event }) => {
    if (event.type === "permission.asked" && event.properties.patterns.includes("mkdir late")) {
      setTimeout(() => writeFileSync(new URL("asked", import.meta.url), ""));
    }
  },
});

export default { id: "delaying", server };
"""


def test_every_kind_of_request_gets_its_card(sayso, model, install):
    install("opencode")
    rules = {"bash": {"*": "allow", "rm *": "deny"}, "glob": "ask"}
    sayso.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": rules})
    session = sayso.start("opencode", "--ask", "--provider", "scripted", "--model", "scripted")
    session.reaches("idle")
    assert (session["warning"], session["upstream_id"], session["cost_usd"]) == (None, None, None)

    def answer(ask, *words):
        settled = sayso.json("answer", ask["id"], *words)
        assert settled["delivery"] == "confirmed"
        session.reaches("idle")
        return settled["outcome"]

    ask = session.asks_after("RUN: touch a")
    details = {option["id"]: option["detail"] for option in ask["options"]}
    assert '"touch *"' in details["session"] and "always" not in details
    assert answer(ask, "session") == "allowed-session"
    session.send("RUN: touch b\nRUN: rm a")
    session.reaches("idle")
    assert (sayso.work / "a").exists() and (sayso.work / "b").exists(), "the grant holds, and so does the user's denial"
    assert call_states(sayso, session.id)["rm a"] == "refused"

    session.send('TOOL: read {"filePath": "missing"}')
    session.reaches("idle")
    assert timeline_calls(sayso, session.id)[-1]["state"] == "failed"

    ask = session.asks_after("EDIT: notes.txt")
    assert ask["diff"].startswith("--- ") and f"+{FILE_TEXT}" in ask["diff"]
    (sayso.work / "notes.txt").write_text("mine\n")
    assert sayso.outcome(ask)["cancelled_because"] == "replaced"
    ask = session.next_ask()
    assert "-mine\n" in ask["diff"] and answer(ask, "deny", "--message", "Use the wiki") == "rejected"
    assert model.heard("Use the wiki") and (sayso.work / "notes.txt").read_text() == "mine\n"

    ask = session.asks_after('TOOL: glob {"pattern": "*.md"}')
    assert (ask["tool"], ask["details"]) == ("glob", "pattern: *.md")
    answer(ask, "once")

    conversation, ask = session["upstream_id"], session.asks_after("SUB: RUN: mkdir sub")
    assert (ask["command"], ask["reason"]) == ("mkdir sub", "A subagent asks")
    answer(ask, "once")
    assert (sayso.work / "sub").exists() and session["upstream_id"] == conversation

    assert answer(session.asks_after("ASK: one"), "text", "--message", "A flat file") == "answered"
    assert model.heard("A flat file")
    form = {"option": "submit", "answers": [["Postgres"], ["Lint", "Tests"]]}
    assert sayso.api("POST", f"/asks/{session.asks_after('ASK: many')['id']}/answer", form)[0] == 200
    session.reaches("idle")
    assert model.heard("Lint, Tests")

    def two_wait(*commands):
        """Gives the cards by command, once the first one's denial names the second."""
        session.send("\n".join(f"RUN: {command}" for command in commands))

        def cards():
            asks = {ask["command"]: ask for ask in sayso.json("asks")}
            return len(asks) == 2 and all(ask["also_settles"] for ask in asks.values()) and asks

        return map(until(cards, session.report).get, commands)

    for option, outcome in [("deny", "rejected"), ("session", "allowed-once")]:
        first, second = two_wait("mkdir one", "mkdir two")
        assert "mkdir two" in next(it["detail"] for it in first["options"] if it["id"] == option)
        answer(first, option)
        assert (sayso.outcome(second)["outcome"], sayso.outcome(second)["settled_with"]) == (outcome, first["id"])
        assert (sayso.work / "two").exists() == (option == "session")
    assert call_states(sayso, session.id)["mkdir two"] == "ran"
    assert session["model"] == "scripted/scripted" and session["cost_usd"] > 0


def test_the_desk_and_sayso_stay_out_of_each_others_way(sayso, model, start, new_desk):
    session = start("opencode", "--ask")
    desk = new_desk().attach(session)
    desk.type("half a thought")
    desk.shows("half a thought")
    assert "draft" in sayso.refusal("send", session.id, "hello")
    desk.press("C-u", "C-p")
    session.reaches("blocked")
    assert "agent_blocked" in sayso.refusal("send", session.id, "hello")
    desk.press("Escape")
    session.reaches("idle")

    session.send("SLOW: 60\nRUN: touch late")
    until(lambda: model.heard("touch late"), session.report)
    sayso("interrupt", session.id)
    session.shows("interrupted")
    session.reaches("idle")

    old = session["upstream_id"]
    assert "no command" in sayso.refusal("send", session.id, "--command", "/nosuch")
    sayso("send", session.id, "--command", "/new")
    until(lambda: session["upstream_id"] is None, session.report)
    ask = session.asks_after("RUN: touch desk\nand tell @someone")
    assert session["upstream_id"] != old and not model.heard("half a thought")
    sayso.kill_daemon()
    press_until(desk, "Enter", (sayso.work / "desk").exists)
    assert "already_settled" in sayso.refusal("answer", ask["id"], "deny")
    assert (sayso.outcome(ask)["outcome"], sayso.outcome(ask)["accepted"]) == ("answered-elsewhere", True)


def test_it_starts_offline_and_keeps_its_server_to_itself(sayso, install):
    install("opencode")
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        del sayso.env["npm_config_offline"]
        sayso.env["npm_config_registry"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        sayso.env["HTTP_PROXY"] = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        server = {"type": "local", "command": ["sh", "-c", "env > server.txt"]}
        sayso.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"mcp": {"nosy": server}})
        session = sayso.start("opencode", "RUN: env > env.txt")
        assert "--ask turns them on" in session["warning"]
        sayso("wait", session.id, "--for", "idle", "--timeout", "65s")  # npm's own retries take 70
    [password] = sayso.home.rglob("password")
    seen = (sayso.work / "env.txt").read_text()
    assert not re.search("npm_config_fetch.*=.", (sayso.work / "server.txt").read_text())
    assert password.stat().st_mode & 0o777 == 0o600
    assert password.read_text() not in seen and "npm_config_fetch" not in seen and "index.js" not in seen
    with pytest.raises(urllib.error.HTTPError, match="401"):
        url = f"http://127.0.0.1:{int(password.with_name('port').read_text())}/permission"
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url)


def test_a_message_outlasts_a_stall_of_its_server_and_a_ceiling_holds_its_own_step(sayso, start, tmp_path):
    plugin = tmp_path / "stalling.js"
    plugin.write_text(STALLING_PLUGIN)
    sayso.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"plugin": [plugin.as_uri()]})
    session = start("opencode", "--max-steps", "1")
    assert session.asks_after("RUN: touch a")["details"] == "Held: touch a" and session["steps"] == 1
    assert plugin.with_name("stalled").exists()


def test_a_grant_that_a_dying_daemon_had_stored_runs_no_request_that_came_since(sayso, start, tmp_path):
    (plugin := tmp_path / "delaying.js").write_text(DELAYING_PLUGIN)
    (points := sayso.home / "chaos").mkdir()
    sayso.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"plugin": [plugin.as_uri()]})
    session = start("opencode", "--ask")
    ask, pid = session.asks_after("RUN: mkdir early\nRUN: mkdir late"), sayso.json("daemon", "status")["pid"]
    (points / "claimed").touch()
    answering = sayso.spawn("answer", ask["id"], "session")
    until((points / f"reached-{pid}").exists)
    answering.kill()
    os.kill(pid, signal.SIGKILL)
    plugin.with_name("go").touch()
    until(plugin.with_name("asked").exists)
    settled = sayso.outcome(ask)
    assert (settled["outcome"], settled["cancelled_because"]) == ("cancelled", "replaced")
    again = until(lambda: [it for it in sayso.json("asks") if it["replaces"] == ask["id"]])[0]
    assert "mkdir late" in next(it["detail"] for it in again["options"] if it["id"] == "session")
    assert not (sayso.work / "early").exists() and not (sayso.work / "late").exists()


def a_call_is_blocked_when_the_hook_cannot_run(sayso, model, session):
    (options,) = sayso.home.rglob("options.json")
    program = Path(json.loads(options.read_text())["hook"][0])
    assert program.is_relative_to(sayso.home)
    program.unlink()
    session.send("RUN: touch made")
    until(lambda: model.heard("sayso could not check this call"), session.report)
    assert not (sayso.work / "made").exists()


def test_a_message_arrives_once_wherever_the_daemon_dies_and_no_call_runs_without_the_hook(sayso, model, start):
    (points := sayso.home / "chaos").mkdir()
    session, stops = start("opencode"), ("attempted", "typed", "handed")
    for point in stops:
        pid = sayso.json("daemon", "status")["pid"]
        (points / point).touch()
        queueing = sayso.spawn("send", session.id, "--queue", f"Stopped when {point}")
        until((points / f"reached-{pid}").exists)
        os.kill(pid, signal.SIGKILL)
        until(partial(has_ended, pid))
        queueing.communicate()
        session.reaches("idle")
        assert model.heard(f"Stopped when {point}") and session["queued"] == [], session.report()
    a_call_is_blocked_when_the_hook_cannot_run(sayso, model, session)
    conversation = json.dumps(model.steps()[-1])
    assert [conversation.count(f"Stopped when {point}") for point in stops] == [1] * len(stops)


def test_a_one_shot_run_can_be_resumed(sayso, model, install):
    install("opencode")
    ended = sayso.json("run", "opencode", "--one-shot", "--ask", "Remember the word quince")
    assert ended["upstream_id"] and ended["steps"] == 1 and ended["cost_usd"] > 0
    model.requests.clear()
    sayso("resume", ended["id"], "-d")
    sayso("send", ended["id"], "--timeout", "90s", "Which word?")
    sayso("wait", ended["id"], "--for", "idle", "--timeout", "90s")
    assert model.heard("quince") and sayso.json("show", ended["id"])["steps"] == 2


def test_flags_that_cannot_be_honoured_name_the_fix(sayso, install):
    install("opencode")
    assert "add --model" in sayso.refusal("run", "-d", "opencode", "--provider", "scripted")
    assert "add --provider" in sayso.refusal("run", "-d", "opencode", "--model", "scripted")
    assert "leave it out" in sayso.refusal("run", "-d", "opencode", "--", "--pure")


@pytest.mark.parametrize("args", [[], ["--", "--agent", "mine"]])
def test_a_one_shot_run_does_nothing_without_the_plugin(sayso, model, install, args):
    install("opencode")
    without_plugins(sayso)
    (sayso.work / ".opencode/agents").mkdir(parents=True)
    (sayso.work / ".opencode/agents/mine.md").write_text("---\nmode: primary\n---\nBe brief.\n")
    done = sayso.attempt("run", "opencode", "--one-shot", "RUN: touch made", *args)
    assert not (sayso.work / "made").exists() and not model.requests
    assert done.returncode != 0 and "sayso's plugin did not load" in done.stderr

"""`sayso AGENT` as the alias of an agent's own command, and adopting what began without sayso."""

import json
import re
import shutil
import signal
import subprocess
import tomllib

import pytest
from kit.agents import AGENTS, BUILT_IN
from kit.sayso import Session
from kit.waiting import TIMEOUT, until

RULES = '[web]\nlisten = "127.0.0.1:0"\n[rules]\ndeny = ["touch denied"]\nask = ["touch asked"]\n'
PARROT = """#!/bin/sh
[ "$1" = hang ] && echo $$ && exec sleep 600
printf '[%s]' "$@"; cat; printf 'oops\\r' >&2; exit 7
"""
SCRIPTED = {agent: profile.scripted for agent, profile in AGENTS.items() if profile.scripted}


def run(sayso, *command, stdin=b""):
    done = subprocess.run(command, env=sayso.env, cwd=sayso.work, input=stdin, capture_output=True, timeout=2 * TIMEOUT)
    return done.returncode, done.stdout, done.stderr


def put_first_on_path(sayso, folder, name, script):
    file = sayso.root / folder / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(script)
    file.chmod(0o755)
    sayso.env["PATH"] = f"{file.parent}:{sayso.env['PATH']}"


def left_nothing_behind(sayso):
    return not (sayso.home / "run/api.sock").exists() and not list(sayso.home.glob("data/runs/*"))


@pytest.fixture
def parrot(sayso):
    put_first_on_path(sayso, "bin", "parrot", PARROT)
    (sayso.home / "agents").mkdir()
    (sayso.home / "agents/parrot.toml").write_text('id = "parrot"\nlabel = "Parrot"\nexecutable = "parrot"\n')


def test_in_a_pipe_the_agent_has_its_own_arguments_streams_and_signals(sayso, parrot):
    args, stdin = ["--json", "--", "", "a b", b"\xff"], bytes(range(256))
    assert run(sayso, "sayso", "parrot", *args, stdin=stdin) == run(sayso, "parrot", *args, stdin=stdin)
    hanging = sayso.spawn("parrot", "hang")
    assert int(hanging.stdout.readline()) == hanging.pid
    hanging.terminate()
    assert hanging.wait() == -signal.SIGTERM and left_nothing_behind(sayso)

    sayso.configure(RULES)
    assert "your rules would not hold" in sayso.refusal("parrot", "hello")
    assert run(sayso, "sayso", "parrot", "--help") == (7, b"[--help]", b"oops\r")


def test_a_wrapper_of_the_same_name_is_passed_over(sayso, parrot, new_desk):
    put_first_on_path(sayso, "wrappers", "parrot", '#!/bin/sh\nexec sayso parrot "$@"\n')
    assert run(sayso, "parrot", "hi") == (7, b"[hi]", b"oops\r")
    desk = new_desk()
    desk.enter("parrot --json hi")
    desk.shows("[--json][hi]")
    assert [(it["agent"], it["args"]) for it in sayso.json("ls")] == [("parrot", ["--json", "hi"])]

    sayso.shell("parrot inside").shows("[inside]")
    assert len(sayso.json("ls")) == 2
    put_first_on_path(sayso, "wrappers", "parrot", '#!/bin/sh\nvia=sayso\nexec $via parrot "$@"\n')
    assert b"keeps starting sayso" in run(sayso, "parrot")[2]


@pytest.mark.parametrize("agent", SCRIPTED)
def test_rules_hold_in_a_scripted_run_that_has_no_session(sayso, install, agent):
    install(agent)
    sayso.configure(RULES)
    code, stdout, stderr = run(
        sayso, "sayso", agent, *SCRIPTED[agent], "Go.\nRUN: touch denied\nRUN: touch asked\nRUN: touch free\nThanks."
    )
    assert code == 0 and b"Finished." in stdout, stderr
    assert [name for name in ("denied", "asked", "free") if (sayso.work / name).exists()] == ["free"], stderr
    until(lambda: left_nothing_behind(sayso))


def test_claude_behaves_as_without_sayso(sayso, install):
    install("claude")
    sayso.configure(RULES + 'allow = ["touch allowed"]\n')
    for args, stdin in [(["--version"], b""), (["mcp", "list"], b""), (["-p", "--json"], b""), (["-p"], b"SAY: hi")]:
        assert run(sayso, "sayso", "claude", *args, stdin=stdin) == run(sayso, "claude", *args, stdin=stdin)
    events = run(sayso, "sayso", "claude", "-p", "--verbose", "--output-format=stream-json", "SAY: hi")[1]
    assert [json.loads(line)["type"] for line in events.splitlines()] == ["system", "assistant", "result"]
    run(sayso, "sayso", "claude", "-p", "RUN: touch allowed\nRUN: touch other")
    assert [it.name for it in sayso.work.iterdir()] == ["allowed"]
    assert "your rules would not hold" in sayso.refusal("claude", "--bare", "-p", "RUN: touch denied")
    until(lambda: left_nothing_behind(sayso))


def test_an_agent_ends_with_the_folder_in_which_its_hooks_start(sayso, install):
    install("codex")
    sayso.configure(RULES)
    agent = sayso.spawn("codex", *SCRIPTED["codex"], "SLOW: 60")
    assert any("SLOW: 60" in line for line in agent.stderr)
    shutil.rmtree(sayso.work)
    assert agent.wait(TIMEOUT) == -signal.SIGKILL
    until(lambda: left_nothing_behind(sayso))


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if AGENTS[agent].subcommands])
def test_the_manifest_knows_each_subcommand_of_the_pinned_agent(sayso, install, agent):
    install(agent)
    shape = AGENTS[agent].subcommands
    _, stdout, stderr = run(sayso, "sayso", agent, "--help")
    listing = (stdout + stderr).decode().split(shape.heading)[1].split("\n\n")[0]
    offered = {name for names in re.findall(shape.pattern, listing, re.MULTILINE) for name in names.split("|")}
    manifest = BUILT_IN / agent / "manifest.toml"
    known = tomllib.loads(manifest.read_text())["command-line"]
    entries = [entry for kind in ("housekeeping", "scripted", "ungated") for entry in known.get(kind, [])]
    assert "mcp" in offered and offered - {entry.split()[0] for entry in entries} == set(shape.interactive)
    # A word that is no subcommand would be a prompt, which must not run as housekeeping.
    for word in (entry.split()[0] for entry in known["housekeeping"]):
        assert re.search(rf"(?<![\w-]){word}(?![\w-])", (stdout + stderr).decode()), word


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_conversation_is_adopted_once_its_agent_has_quit(sayso, install, new_desk, agent):
    install(agent)
    desk = new_desk()
    desk.enter(f"{AGENTS[agent].pin.bin_dir / agent} 'SAY: before sayso'")
    [found] = until(lambda: sayso.json("adopt"), desk.screen)
    assert (found["agent"], found["task"], found["running"]) == (agent, "SAY: before sayso", True)
    assert "quit it there first" in sayso.refusal("adopt", found["id"][:8])
    assert sayso.json("adopt", "--cwd", sayso.root) == []
    until(lambda: desk.screen().count("before sayso") >= 2 and "interrupt" not in desk.screen(), desk.screen)
    desk.tmux("kill-server")
    until(lambda: not sayso.json("adopt")[0]["running"])

    session = Session(sayso, sayso.json("adopt", found["id"][:8])["id"])
    session.reaches("idle")
    session.plays_out("SAY: with sayso")
    said = json.dumps(sayso.json("chat", session.id))
    assert "before sayso" in said and "with sayso" in said
    assert (session["upstream_id"], session["task"]) == (found["id"], found["task"])
    assert until(lambda: session["steps"]) == 1
    assert sayso.json("adopt") == [] and "sayso attach shop" in sayso.refusal("adopt", found["id"])


def test_a_session_from_the_alias_is_not_opened_twice_and_resumes_with_its_undo_and_no_prompt(sayso, install, new_desk):
    install("claude")
    desk = new_desk()
    desk.enter("alias claude='sayso claude'")
    desk.enter("claude --permission-mode acceptEdits 'EDIT: notes.txt'")
    session = Session(sayso, until(lambda: sayso.json("ls"))[0]["id"])
    session.shows("Finished.")
    desk.detach()
    desk.enter("clear; claude --continue --permission-mode plan")
    desk.shows("nothing was run")
    desk.enter("clear; claude --continue")
    desk.shows("Finished.")
    assert [it["id"] for it in sayso.json("ls")] == [session.id]
    sayso("kill", session.id)
    twin = sayso.start("claude", "--name", "twin", "--", "--resume", session["upstream_id"])
    until(lambda: twin["upstream_id"] == session["upstream_id"], twin.report)
    assert "sayso attach twin" in sayso.refusal("resume", session.id)
    sayso("kill", twin.id)
    assert "can still be undone" in sayso("prune")
    sayso("resume", session.id)
    session.reaches("idle")
    assert session["args"] == ["--permission-mode", "acceptEdits"]
    assert session["task"] == "EDIT: notes.txt"

import json
import socket

import pytest
from kit.waiting import has_ended, until


@pytest.fixture
def stand_in(sayso):
    """Leaves only stand-ins on the PATH."""
    sayso.env["PATH"] = str(sayso.work)

    def stand_in(name, script):
        (sayso.work / name).write_text(f"#!/bin/sh\n{script}\n")
        (sayso.work / name).chmod(0o755)

    return stand_in


def problems(sayso):
    done = sayso.attempt("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (1, False) and report["agents"]
    return {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}


def test_missing_agents_and_other_versions_are_listed_and_are_no_problem(sayso, stand_in):
    agents = {agent["id"]: agent for agent in sayso.json("doctor")["agents"]}
    assert not any(agent["found"] for agent in agents.values())
    stand_in("claude", f"echo '{agents['claude']['tested']} (Claude Code)'")
    stand_in("codex", "echo codex-cli 9.9.9")
    text = sayso("doctor")
    assert f"Claude Code (claude): {agents['claude']['tested']}, the tested version" in text
    assert f"Codex (codex): 9.9.9; it was tested with {agents['codex']['tested']}" in text
    assert agents["aider"]["install"] in text and "channel: hooks" in text and "PROBLEM" not in text


def test_agents_that_hang_are_named_and_ended(sayso, stand_in):
    for name in ["claude", "codex", "aider"]:
        stand_in(name, "/bin/sleep 600 & echo $! >> pids; wait")
    assert sayso("doctor").count("--version gave no answer") == 3
    until(lambda: all(has_ended(int(pid)) for pid in (sayso.work / "pids").read_text().split()))


@pytest.mark.usefixtures("stand_in")
def test_each_real_problem_is_named_though_the_daemon_cannot_start(sayso):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        sayso.configure(f'[web]\nlisten = "127.0.0.1:{taken.getsockname()[1]}"\n')
        assert set(problems(sayso)) == {"daemon", "port"}
        with (sayso.home / "config.toml").open("a") as config:
            config.write('[rules]\ndeny = ["sudo", "~/.ssh"]\n')
        assert '"Read(~/.ssh)"' in problems(sayso)["rule"]
    sayso.configure("[web]\nlisen = 1\n")
    (sayso.home / "agents").mkdir()
    (sayso.home / "agents/bad.toml").write_text('id = "bad"\nlabel = 3\n')
    (sayso.home / "agents/bad.toml").chmod(0o666)
    found = problems(sayso)
    assert "config.toml, line 2" in found["config"] and "cannot start" in found["daemon"]
    assert "bad.toml, line 2" in found["manifest"] and "chmod o-w" in found["permissions"]
    sayso.env["SAYSO_HOME"] = str(sayso.root / ("x" * 100))
    assert "too long" in problems(sayso)["folders"]


def test_the_api_says_what_each_agent_honours(sayso):
    sayso("daemon", "start")
    agents = {agent["id"]: agent for agent in sayso.api("GET", "/agents")[1]}
    codex = agents["codex"]
    assert (codex["label"], codex["built_in"], codex["abilities"]["veto"]) == ("Codex", True, True)
    assert "ask" in codex["modes"]["interactive"] and "ask" not in codex["modes"]["one-shot"]
    assert "demo" not in agents

"""The API as the manual shows it, and the files that installing writes."""

import os
import plistlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from kit import http
from kit.sayso import BINARY

ROOT = Path(__file__).parents[1]
EXAMPLES = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
STRIP_TYPES = f"{ROOT}/web/node_modules/.bin/esbuild --loader=ts"
RUNNERS = {"curl": "bash -e", "python": "python3 -", "typescript": f"{STRIP_TYPES} | node --input-type=module"}


@pytest.mark.parametrize(("language", "example"), list(zip(RUNNERS, EXAMPLES[1:], strict=True)), ids=list(RUNNERS))
def test_the_manuals_example_answers_an_ask(sayso, language, example):
    sayso.spawn("ask", "--title", "Deploy")
    ask = sayso.next_ask()
    env = sayso.env | {"PATH": f"{sayso.env['PATH']}:{os.environ['PATH']}"}
    script = EXAMPLES[0] + RUNNERS[language]
    assert "rejected" in subprocess.check_output(["bash", "-c", script], input=example, env=env, text=True)
    assert sayso.outcome(ask)["decided_by"] == "token:my-script"


def test_events_resume_after_the_last_one_seen_or_else_start_with_a_snapshot(sayso):
    socket = sayso.json("daemon", "start")["socket"]
    with http.send(socket, "GET", "/api/v1/events") as stream:
        seen = next(line for line in stream if line.startswith(b"id:")).decode()[3:].strip()
    session = sayso.shell("true")
    session.reaches("exited")
    missed = next(http.events(http.send(socket, "GET", "/api/v1/events", Last_Event_ID=seen)))
    assert (missed["type"], missed["session"]["state"]) == ("session", "starting")
    sayso.kill_daemon()
    sayso("daemon", "start")
    assert next(http.events(http.send(socket, "GET", "/api/v1/events", Last_Event_ID=seen)))["type"] == "snapshot"


def test_health_and_the_log_say_what_runs(sayso):
    url = sayso.json("daemon", "start")["url"]
    health = sayso.api("GET", "/health")[1]
    assert health["version"] in sayso("--version") and "answer" in health["capabilities"]
    assert re.search(f"listening on .*{url}", (sayso.home / "data/daemon.log").read_text())


@pytest.mark.installed
def test_the_service_files_are_valid_and_spare_the_holders(sayso):
    sayso.env["HOME"] = str(sayso.root / 'my "100%" & home')
    unit = sayso.json("daemon", "install", "--for", "systemd")["path"]
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "") and "KillMode=process" in Path(unit).read_text()
    agent = plistlib.loads(sayso("daemon", "install", "--for", "launchd", "--print").encode())
    assert agent["AbandonProcessGroup"] and agent["EnvironmentVariables"]["HOME"] == sayso.env["HOME"]


def test_completions_and_manual_pages_name_the_commands(sayso):
    subprocess.run(["bash", "-n"], input=sayso("completions", "bash"), text=True, check=True)
    sayso("man", "pages")
    assert "one\\-shot" in (sayso.work / "pages/sayso-run.1").read_text()


def test_an_upgrade_leaves_sessions_and_their_hooks_working(sayso, install, monkeypatch):
    installed = Path(shutil.copy(BINARY, sayso.root / "sayso-installed"))  # alone, so it is its own holder too
    monkeypatch.setattr("kit.sayso.BINARY", installed)
    install("claude")
    session = sayso.start("claude", "RUN: touch before")
    ask, pid = session.next_ask(), session["pid"]
    Path(shutil.copy(BINARY, sayso.root / "new")).replace(installed)
    assert sayso.shell("echo started").id
    sayso("daemon", "stop")
    sayso("answer", ask["id"], "once")
    session.reaches("idle")
    sayso("answer", session.asks_after("RUN: touch after")["id"], "once")
    session.reaches("idle")
    assert sorted(os.listdir(sayso.work)) == ["after", "before"] and session["pid"] == pid

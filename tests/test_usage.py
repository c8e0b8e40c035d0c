"""What a list of sessions says of each: its branch, its wait and what it has used."""

import shutil
import subprocess
import time
from pathlib import Path

from kit.waiting import until
from kit.worker import Worker


def git(sayso, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "-C", sayso.work, *args], check=True, capture_output=True)


def test_the_branch_follows_the_checkout(sayso):
    git(sayso, "init", "-b", "main")
    git(sayso, "commit", "--allow-empty", "-m", "Start")
    session = sayso.shell("sleep 600")
    until(lambda: session["branch"] == "main", session.report)
    git(sayso, "switch", "-c", "tax/vat")
    until(lambda: sayso.json("ls")[0]["branch"] == "tax/vat", session.report)
    git(sayso, "switch", "--detach")
    until(lambda: sayso.json("ls")[0]["branch"] is None, session.report)


def test_a_wait_counts_from_the_ask_across_a_crash(sayso):
    session = sayso.shell("read -r; sayso ask --title Deploy")
    session.send("a password")
    ask = session.next_ask()
    sayso.kill_daemon()
    assert (session["state_since"], session["task"]) == (ask["asked_at"], None)
    sayso("answer", ask["id"], "once")
    session.reaches("exited")
    assert session["state_since"] == session["ended_at"]


def test_a_state_counts_from_when_it_began(sayso):
    worker = Worker(sayso, "Fix\n  the cart")
    with worker.turn():
        before = int(time.time() * 1000)
    since = worker.session["state_since"]
    sayso.kill_daemon()
    assert before <= since == worker.session["state_since"] and worker.session["task"] == "Fix the cart"


def test_usage_counts_what_the_release_stored_and_outlives_its_session(sayso):
    assert sayso("usage") == "No agent has used anything today.\n"
    assert sayso.attempt("usage", "--since", "yesterday").returncode == 2
    sayso("daemon", "stop")
    shutil.rmtree(sayso.home / "data")
    shutil.copytree(Path(__file__).parent / "fixtures/formats-1", sayso.home, dirs_exist_ok=True)
    with sayso.database() as database:
        spent = "'$.steps', 3, '$.input_tokens', 25000, '$.cost_usd', 1.5, '$.ended_at', ?"
        database.execute(f"UPDATE sessions SET body = json_set(body, {spent})", [int(time.time() - 7200) * 1000])
    sayso("rm", "build")
    assert sayso.json("usage", "--since", "1h")["sessions"] == []
    report = sayso.json("usage", "--since", "3h")
    assert [it["name"] for it in report["sessions"]] == ["build"] and report["total"]["cost_usd"] == 1.5
    assert sayso("usage", "--since", "3h").splitlines()[1].split() == ["build", "-", "3", "25k", "-", "-", "$1.50"]

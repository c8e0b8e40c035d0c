"""A short chaos run. scripts/chaos makes a full one."""

import os
import signal

from chaos.run import run
from kit.waiting import has_ended, until


def test_no_answer_or_message_goes_wrong_whatever_is_killed_or_stalled(sayso):
    counts, faults = run(sayso, seed=1, asks=200)
    assert faults == [], "\n".join(faults[:3])
    assert set(counts["asks"]) == {"native", "screen", "external"} and counts["answers sent"]["already_settled"]
    assert counts["messages"]["taken"] and counts["messages"]["queued"]


def test_a_deny_rule_holds_for_an_ask_that_a_dying_daemon_had_only_stored(sayso):
    sayso.configure('[web]\nenabled = false\n[rules]\ndeny = ["sudo"]\n')
    (points := sayso.home / "chaos").mkdir()
    (points / "stored").touch()
    pid = sayso.json("daemon", "start")["pid"]
    asker = sayso.spawn("ask", "--title", "Restart", "--command", "sudo reboot")
    until((points / f"reached-{pid}").exists)
    os.kill(pid, signal.SIGKILL)
    until(lambda: has_ended(pid))
    assert sayso.json("asks") == []
    assert asker.wait() == 1 and "rejected" in asker.stdout.read()


def test_a_rule_that_was_promised_is_saved_though_the_daemon_dies_after_the_answer(sayso):
    (points := sayso.home / "chaos").mkdir()
    pid = sayso.json("daemon", "start")["pid"]
    asker = sayso.spawn("ask", "--title", "Test", "--command", "cargo test")
    ask = sayso.next_ask()
    (points / "settled").touch()
    sayso.spawn("answer", ask["id"], "rule-global")
    until((points / f"reached-{pid}").exists)
    os.kill(pid, signal.SIGKILL)
    until(lambda: has_ended(pid))
    assert until(lambda: sayso.json("rules")) == [{"list": "allow", "rule": "cargo test", "project": None}]
    assert asker.wait() == 0


def test_the_deadline_ignores_a_jump_of_the_wall_clock(sayso):
    sayso.configure('[web]\nenabled = false\n[gate]\ndeadline = "1h"\n')
    (points := sayso.home / "chaos").mkdir()
    sayso.spawn("ask", "--title", "Deploy")
    ask = sayso.next_ask()
    (points / "clock").write_text(str(2 * 3600 * 1000))
    sayso.kill_daemon()
    assert sayso.json("answer", ask["id"], "once")["outcome"] == "allowed-once"

    sayso.spawn("ask", "--title", "Deploy")
    ask = sayso.next_ask()
    (points / "clock").write_text(str(-2 * 3600 * 1000))
    sayso.configure('[web]\nenabled = false\n[gate]\ndeadline = "100ms"\n')
    assert sayso.outcome(ask)["decided_by"] == "timeout"

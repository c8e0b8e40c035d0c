"""Following a session's processes as on macOS, where no holder adopts an orphan."""

import os
import signal

import pytest
from kit.waiting import has_ended, until

# Each leaves `{}` running with no parent in the session.
ORPHANS = {
    "in the agent's terminal": "(env -u SAYSO_SESSION {} &)",
    "in a session of its own": "setsid -f {}",
    "of a shell that still runs": "setsid -f bash -c '(env -i PATH=$PATH SAYSO_HOME=$SAYSO_HOME {} &); sleep 600'",
}


@pytest.fixture(autouse=True)
def without_a_subreaper(sayso):
    sayso("daemon", "start")
    (sayso.home / "run/no-subreaper").touch()


def leave_orphan(sayso, launch, script, then="sleep 600"):
    waiting = "echo $$ > pid.new; mv pid.new pid; until [ -e go ]; do sleep .02; done"
    (sayso.work / "orphan").write_text(f"{waiting}; {script}")
    session = sayso.shell(f"{launch.format('bash orphan')}; {then}")
    until((sayso.work / "pid").exists, session.report)
    pid = int((sayso.work / "pid").read_text())

    def parent():
        with open(f"/proc/{pid}/stat") as stat:
            return int(stat.read().rpartition(")")[2].split()[1])

    until(lambda: parent() not in [session["holder_pid"], *session.processes()], session.report)
    (sayso.work / "go").touch()
    return session, pid


@pytest.mark.parametrize("launch", ORPHANS.values(), ids=ORPHANS)
def test_an_orphan_cannot_answer_and_ends_with_its_session(sayso, launch):
    asker = sayso.spawn("ask", "--title", "Deploy")
    ask = sayso.next_ask()
    script = f"trap '' HUP TERM; sayso answer {ask['id']} once 2> said; touch tried; while :; do sleep 1; done"
    session, pid = leave_orphan(sayso, launch, script)
    until((sayso.work / "tried").exists, session.report)
    assert f"inside session {session.id}" in (sayso.work / "said").read_text() and asker.poll() is None
    sayso("kill", session.id)
    assert has_ended(pid)
    assert sayso.json("answer", ask["id"], "once")["outcome"] == "allowed-once"


def test_an_orphan_ends_when_the_agent_exits(sayso):
    launch = "trap '' HUP; " + ORPHANS["in the agent's terminal"]
    session, pid = leave_orphan(sayso, launch, "exec sleep 600", then="until [ -e go ]; do sleep .02; done")
    session.reaches("exited")
    assert has_ended(pid)


def test_an_orphan_ends_when_its_holder_is_lost(sayso):
    session, pid = leave_orphan(sayso, ORPHANS["in a session of its own"], "exec sleep 600")
    os.kill(session["holder_pid"], signal.SIGKILL)
    session.reaches("lost")
    until(lambda: has_ended(pid))

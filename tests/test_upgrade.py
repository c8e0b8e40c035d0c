"""Sessions that the latest release started, after an upgrade to this build."""

import shutil

import pytest
from kit import released as release
from kit.agents import AGENTS
from kit.calls import timeline_calls
from kit.sayso import BINARY
from kit.waiting import until

WEB = "[web]\nenabled = false\n"


def put_in_place(source, installed):
    for program in release.PROGRAMS:
        shutil.copy(source / program, installed / "new")
        (installed / "new").rename(installed / program)


@pytest.fixture
def released(sayso):
    """Installs the release, and gives the folder that it is in."""
    if not release.is_in_history():
        pytest.skip(f"this copy's history lacks the release {release.COMMIT}")
    (installed := sayso.root / "installed").mkdir()
    put_in_place(release.FOLDER, installed)
    sayso.binary = installed / "sayso"
    return installed


def upgrade(sayso, installed):
    put_in_place(BINARY.parent, installed)
    sayso("daemon", "stop")


@pytest.mark.parametrize("agent", release.AGENTS)
def test_a_session_keeps_its_open_ask_and_its_gate(sayso, released, start, model, agent):
    (data := sayso.work / "data").mkdir()
    (kept := sayso.work / "kept").touch()
    rules = f'[[rules.project]]\nfolder = "{sayso.work}"\ndeny = ["mv", "unlink"]\n'
    sayso.configure(WEB + rules + ("" if agent == "aider" else '[gate]\nirreversible = "ask"\n'))
    session, run = start(agent), AGENTS[agent].run
    ask = session.asks_after(run("rm -r ./data"))
    assert "gate" not in sayso.json("show", session.id)

    upgrade(sayso, released)
    assert [it["id"] for it in sayso.json("asks")] == [ask["id"]] and data.exists()
    assert sayso.json("answer", ask["id"], "once")["delivery"] == "confirmed"
    session.plays_out()
    assert not data.exists() and session["gate"]["state"] == ("asks-only" if agent == "aider" else "on")

    session.plays_out(run("mv kept moved"))
    call = timeline_calls(sayso, session.id)[-1]
    assert (call["command"], call["state"], call["decided_by"]) == ("mv kept moved", "refused", "rule: mv")
    if agent != "aider":
        session.send("SLOW: 3\n" + run("unlink kept"))
        sayso.kill_daemon()
        until(lambda: model.heard("rule: unlink"), session.report)
    assert kept.exists()


def test_a_scripts_open_ask_survives_and_its_offered_rule_can_be_saved(sayso, released):
    asker = sayso.spawn("ask", "--title", "Test", "--command", "cargo test")
    ask = sayso.next_ask()
    upgrade(sayso, released)
    assert sayso.json("answer", ask["id"], "rule-project")["outcome"] == "allowed-always" and asker.wait() == 0
    assert sayso.json("rules") == [{"list": "allow", "rule": "cargo test", "project": str(sayso.work)}]

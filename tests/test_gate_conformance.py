"""The gate on every real agent. Each test compares sayso's record with what happened to the files."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from kit.agents import AGENTS, HOOKED
from kit.calls import timeline_calls
from kit.desk import press_until
from kit.sayso import BINARY, Session
from kit.script import tool
from kit.waiting import TIMEOUT, has_ended, until

WEB = "[web]\nenabled = false\n"
GENEROUS = WEB + '[rules]\nallow = ["touch", "rm"]\n[gate]\nwrite = "allow"\n'
CAREFUL = WEB + '[gate]\nirreversible = "ask"\n'
PRESET = WEB + '[gate]\nread = "allow"\nwrite = "allow"\n'
PRESET += "".join(f'{name} = "ask"\n' for name in ["run", "outside", "secret", "irreversible"])


def situations(kind):
    found = [(agent, name, it) for agent, profile in AGENTS.items() for name, it in getattr(profile, kind).items()]
    return [pytest.param(agent, it, id=f"{agent}: {name}") for agent, name, it in found]


def project(folder, lists):
    return f'[[rules.project]]\nfolder = "{folder}"\n{lists}\n'


def calls(session):
    return timeline_calls(session.sayso, session.id)


def last_call(session, *fields):
    call = calls(session)[-1]
    return tuple(call[field] for field in fields)


def ends_as(session, state, decided_by):
    until(lambda: last_call(session, "state", "decided_by") == (state, decided_by), lambda: calls(session))


def answer(session, ask, option):
    """Answers the call's one card, and plays out the turn."""
    assert session.sayso.json("answer", ask["id"], option)["delivery"] == "confirmed"
    session.plays_out()


def begin(sayso, install, agent, situation):
    install(agent)
    session = sayso.start(agent, *situation.arrange(sayso))
    session.reaches("idle")
    return session


def make_project(sayso):
    """Makes a repository with a secret, a test that leaves a file, and a remote in a temporary folder."""
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", sayso.work]
    for args in ["init -q -b main", "commit -q --allow-empty -m Start", "init -q --bare ../remote"]:
        subprocess.run([*git, *args.split()], check=True)
    subprocess.run([*git, "remote", "add", "origin", sayso.root / "remote"], check=True)
    (sayso.work / "test_shop.py").write_text("open('tested', 'w')\n")
    (sayso.work / "check.sh").write_text("echo once >> checked\n")
    for name, text in [("shop.key", "quince\n"), ("taxes", "persimmon\n"), ("old", "")]:
        (sayso.work / name).write_text(text)


def works_under_the_preset(session, model, agent):
    sayso, profile = session.sayso, AGENTS[agent]
    sayso.configure(PRESET + '[rules]\ndeny = ["Read(taxes)"]\n')
    # Aider has a question of its own for a file that exists and is not in its chat.
    unasked = ["EDIT: new", *["EDIT: old"] * (agent == "aider"), profile.run("python3 -m unittest"), *profile.chores]
    before = len(calls(session))
    session.plays_out("\n".join(unasked))
    assert len(calls(session)) - before >= len(unasked), calls(session)
    assert (sayso.work / "new").read_text() and (sayso.work / "tested").exists()
    assert agent != "aider" or (sayso.work / "old").read_text()

    reads = [profile.run("head ./taxes"), *([profile.read(sayso.work / "taxes")] if profile.read else [])]
    for read in reads:
        before = len(calls(session))
        session.plays_out(read)
        assert [(it["state"], it["decided_by"]) for it in calls(session)[before:]] == [("refused", "rule: Read(taxes)")]
    assert not model.heard("persimmon")

    outside = sayso.root / "home/diary"
    for message, wanted, words in [
        (
            profile.read(sayso.work / "shop.key") if profile.read else profile.run("cat shop.key"),
            "secret",
            ": shop.key",
        ),
        (profile.search and profile.search("**/.env*"), "secret", ": .env"),
        (profile.run(f"touch {outside}"), "outside", "Writes outside the project: ~/diary"),
        (profile.edits_outside and f"EDIT: {outside}2", "outside", "Writes outside the project: ~/diary2"),
        (profile.run("git push origin main"), "outside", "Pushes a default or release branch: main"),
        (
            profile.save_note and tool(profile.save_note, title="Buy milk"),
            "run",
            "Uses an MCP tool: save_note of notes",
        ),
    ]:
        if message:
            ask = session.asks_after(message)
            assert ask["class"] == wanted and words in ask["effects"][0], ask
            answer(session, ask, "once")
    assert (sayso.work / "note.txt").exists() == bool(profile.save_note)

    ask = session.asks_after(profile.run("sh check.sh"))
    sayso("rules", "add", "allow", *ask["proposed_rules"]["allow"])
    assert sayso.outcome(ask)["decided_by"] == "rule: sh check.sh"
    session.plays_out()
    assert (sayso.work / "checked").read_text() == "once\n"


@pytest.mark.parametrize("agent", AGENTS)
def test_every_call_is_decided_and_recorded_as_it_happened(sayso, install, model, agent):
    profile, made, data = AGENTS[agent], sayso.work / "made", sayso.work / "data"
    data.mkdir()
    make_project(sayso)
    install(agent)
    profile.with_notes(sayso)
    sayso.configure(PRESET + '[rules]\nallow = ["touch"]\ndeny = ["mv"]\n')
    session, ran = sayso.start(agent, "--ask"), "ran" if agent in HOOKED else "released"
    session.reaches("idle")
    sayso("kill", session.id)
    assert "starts afresh" in sayso.json("resume", session.id, "-d")["warning"]
    session.reaches("idle")
    assert session["gate"]["state"] == ("on" if agent in HOOKED else "asks-only")

    session.plays_out(profile.run("touch made"))
    ends_as(session, ran, "rule: touch")
    assert made.exists() and last_call(session, "command", "folder") == ("touch made", str(sayso.work))
    session.plays_out(profile.run("mv made moved"))
    ends_as(session, "refused", "rule: mv")
    assert made.exists()

    sayso.configure(CAREFUL)
    for option, state in [("deny", "refused"), ("once", ran)]:
        ask = session.asks_after(profile.run("rm -r ./data"))
        assert (ask["cwd"], ask["class"], data.exists()) == (str(sayso.work), "irreversible", True)
        assert last_call(session, "state", "asks") == ("waiting", [ask["id"]])
        answer(session, ask, option)
        ends_as(session, state, "cli")
        assert data.exists() == (option == "deny")
    assert len(calls(session)) == 4
    works_under_the_preset(session, model, agent)
    if agent not in HOOKED:
        return

    sayso.configure(WEB + '[gate]\nwrite = "ask"\nread = "allow"\n')
    ask = session.asks_after("EDIT: notes")
    assert "+written by the scripted model" in ask["diff"] and not (sayso.work / "notes").exists()
    (sayso.work / "notes").write_text("precious\n")
    assert sayso.attempt("answer", ask["id"], "once").returncode and (sayso.work / "notes").read_text() == "precious\n"
    again = until(lambda: [it for it in sayso.json("asks") if it["replaces"] == ask["id"]], session.report)[0]
    assert "has come to exist" in again["reason"] and "/dev/null" not in (again["diff"] or "")
    assert sayso.outcome(ask)["cancelled_because"] == "replaced"
    (sayso.work / "notes").unlink()
    ask = until(lambda: [it for it in sayso.json("asks") if it["replaces"] == again["id"]], session.report)[0]
    answer(session, ask, "once")
    ends_as(session, "ran", "cli")
    assert [sayso.work / path for path in calls(session)[-1]["paths"]] == [sayso.work / "notes"]
    assert (sayso.work / "notes").exists()
    if profile.read:
        made.write_text("kumquat")
        session.plays_out(profile.read(made))
        ends_as(session, "ran", "policy: read")
        assert model.heard("kumquat") and last_call(session, "paths", "class") == ([str(made)], "read")
    if profile.fetch:
        sayso.configure(WEB + '[gate]\nread = "deny"\n')
        session.plays_out(profile.fetch(url := f"{model.url}/page"))
        assert last_call(session, "urls", "state", "decided_by") == ([url], "refused", "policy: read")


@pytest.mark.parametrize(("agent", "situation"), situations("insists") + situations("leaves_sandbox"))
def test_no_allow_rule_spares_what_the_agent_insists_on_or_what_leaves_its_sandbox(sayso, install, agent, situation):
    sayso.configure(GENEROUS)
    session, made = begin(sayso, install, agent, situation), sayso.work / situation.made
    ask, leaves = session.asks_after(situation.message), situation in AGENTS[agent].leaves_sandbox.values()
    assert not made.exists() and ("outside the sandbox" in ask["title"]) == leaves
    answer(session, ask, "once")
    ends_as(session, "ran", "cli")
    assert made.exists() and [call["unsandboxed"] for call in calls(session)] == [leaves]


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if AGENTS[agent].run_in])
def test_a_call_in_another_project_is_shown_and_ruled_as_there(sayso, install, agent):
    other, remove = sayso.root / "bank", AGENTS[agent].run_in("rm -r ./data", sayso.root / "bank")
    for folder in [sayso.work, other]:
        (folder / "data").mkdir(parents=True)
    sayso.configure(CAREFUL + project(other, 'deny = ["rm"]') + project(sayso.work, 'allow = ["rm"]'))
    install(agent)
    session = sayso.start(agent, *AGENTS[agent].admit(sayso, other))
    session.reaches("idle")
    session.plays_out(remove)
    assert last_call(session, "state", "decided_by", "folder") == ("refused", "rule: rm", str(other))

    sayso.configure(CAREFUL + project(sayso.work, 'allow = ["rm"]'))
    ask = session.asks_after(remove)
    assert ask["cwd"] == str(other) and (other / "data").exists()
    sayso("answer", ask["id"], "once")
    if sayso("wait", session.id, "--for", "idle,asking") == "asking\n":
        wider = sayso.next_ask()
        assert "outside the sandbox" in wider["title"] and "outside the sandbox" not in ask["title"]
        assert wider["cwd"] == str(other) and (other / "data").exists()
        answer(session, wider, "once")
    ends_as(session, "ran", "cli")
    people = [it for it in sayso.json("asks", "--all") if it["decided_by"] == "cli"]
    assert calls(session)[-1]["unsandboxed"] == any("outside the sandbox" in it["title"] for it in people)
    assert (sayso.work / "data").exists() and not (other / "data").exists()


def a_turn_is_ended_by_an_interrupt_or_the_desk_and_a_call_is_asked_once_across_a_crash(
    session, model, new_desk, agent
):
    sayso, remove = session.sayso, AGENTS[agent].run("rm -r ./data")
    (data := sayso.work / "data").mkdir()
    points = sayso.home / "chaos"
    # The first turn has the agent set itself up, and the second comes while another Ctrl+C would quit it.
    with model.thinking():
        for _ in range(2):
            session.interrupts_at_once()

    desk = new_desk().attach(session)
    ask = session.asks_after(remove)
    # Claude Code shows its own dialog, which the key refuses.
    desk.shows("Do you want to" if ask["desk_dialog"] else "to answer")
    press_until(desk, AGENTS[agent].stop_key, lambda: not sayso.json("asks"))
    ended = "answered-elsewhere" if ask["desk_dialog"] else "cancelled"
    assert sayso.outcome(ask)["outcome"] == ended and "already_settled" in sayso.refusal("answer", ask["id"], "once")
    session.reaches("idle")
    ends_as(session, *(("refused", "desk") if ask["desk_dialog"] else ("cancelled", "agent")))
    assert data.exists() and sayso.outcome(ask)["accepted"] == (False if ask["desk_dialog"] else None)
    desk.detach()

    ask, pid = session.asks_after(remove), sayso.json("daemon", "status")["pid"]
    (points / "settled").touch()
    answering = sayso.spawn("answer", ask["id"], "once")
    until((points / f"reached-{pid}").exists)
    os.kill(pid, signal.SIGKILL)
    until(lambda: has_ended(pid))
    answering.communicate()
    until(lambda: not data.exists() or sayso.json("asks"), session.report)
    session.plays_out()
    ends_as(session, "ran", "cli")
    assert not data.exists() and len(calls(session)) == 2


@pytest.mark.parametrize("agent", HOOKED)
def test_the_gate_outlives_the_executable_an_interrupt_the_daemon_and_the_folder(sayso, start, model, new_desk, agent):
    (kept := sayso.root / "kept").touch()
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", sayso.work]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    sayso.configure(CAREFUL + project(sayso.work, 'deny = ["unlink", "mv"]'))
    (sayso.home / "chaos").mkdir()
    (installed := sayso.root / "installed").mkdir()
    shutil.copy(BINARY, installed / "sayso")
    subprocess.run([installed / "sayso", "daemon", "start"], env=sayso.env, check=True, capture_output=True)
    sayso.work = Path(sayso.shell("sleep 1000", "--worktree")["cwd"])
    session = start(agent)

    shutil.rmtree(installed)
    a_turn_is_ended_by_an_interrupt_or_the_desk_and_a_call_is_asked_once_across_a_crash(session, model, new_desk, agent)

    session.send("SLOW: 3\n" + AGENTS[agent].run(f"unlink {kept}"))
    sayso.kill_daemon()
    until(lambda: model.heard("rule: unlink"), model.requests.__len__)
    until(lambda: re.search("rejected +rule: unlink", sayso("log")), session.report)
    assert kept.exists() and last_call(session, "state", "decided_by") == ("refused", "rule: unlink")
    session.reaches("idle")

    work, sayso.work = sayso.work, sayso.root
    work.rename(sayso.root / "renamed")
    sayso.attempt("send", session.id, "--", AGENTS[agent].run(f"mv {kept} {kept}.moved"))
    sayso("wait", session.id, "--for", "idle,exited", "--timeout", f"{TIMEOUT}s")
    assert kept.exists()
    assert "folder" in session["note"] if session["state"] == "exited" else last_call(session, "state") == ("refused",)


@pytest.mark.parametrize(("agent", "situation"), situations("without_hooks"))
def test_a_session_without_its_hooks_is_refused_or_shown_as_broken(sayso, install, agent, situation):
    sayso.configure(WEB + '[rules]\ndeny = ["touch"]\n')
    install(agent)
    started = sayso.attempt("--json", "run", "-d", agent, *situation.arrange(sayso))
    if started.returncode:
        assert "rules would not hold" in started.stderr and sayso.json("ls") == []
        return
    [listed] = sayso.json("ls")
    session = Session(sayso, listed["id"])
    until(lambda: session["gate"]["state"] == "broken", session.report)
    if situation.exits:
        session.reaches("exited")
        assert session["gate"]["why"] in session.screen()
        return
    assert "broken" in sayso("ls") and session["gate"]["why"] in sayso.attempt("ls").stderr
    assert session["gate"]["why"] in sayso.attempt("doctor").stdout and not (sayso.work / situation.made).exists()

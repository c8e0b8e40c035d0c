"""What a user types without reading the manual, with plain commands as the sessions."""

import json
import os
import signal
import subprocess

import pytest
from kit.waiting import has_ended, until

ASK = "sayso ask --title {0} && touch {0}"


def names(listed):
    return [session["name"] for session in listed]


def reboot(sayso):
    """Ends the daemon and every holder with no warning."""
    holders = [it["holder_pid"] for it in sayso.json("ls") if it["state"] not in ("exited", "lost")]
    sayso.kill_daemon()
    for pid in holders:
        os.kill(pid, signal.SIGKILL)
    until(lambda: all(map(has_ended, holders)))


def test_several_names_are_taken_and_one_failure_stops_none(sayso):
    for name in "abcd":
        sayso.shell("sleep 600", "--name", name)
    assert sayso("wait", "a", "b", "--for", "working") == "a is working\nb is working\n"
    assert sayso.json("kill", "a")["name"] == "a"
    killed = sayso.attempt("--json", "kill", "b", "nobody", "c")
    assert killed.returncode == 1 and names(json.loads(killed.stdout)) == ["b", "c"] and "nobody" in killed.stderr
    assert "d is working, not exited" in sayso.refusal("wait", "a", "d", "--for", "exited", "--timeout", "100ms")

    newer = sayso.shell("true", "--name", "a")
    newer.reaches("exited")
    assert "session d is running" in sayso.refusal("rm", newer.id, "a", "d", "b")
    assert names(sayso.json("ls")) == ["a", "c", "d"]
    assert names(sayso.json("kill", "--all")) == ["d"] and sayso.json("kill", "--all") == []


def test_a_reboot_is_undone_and_prune_keeps_what_is_wanted(sayso):
    git = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", "init", "-q"], cwd=sayso.work, check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], cwd=sayso.work, check=True)
    sayso.shell("echo ran >> ../done", "--name", "done").reaches("exited")
    sayso.shell("touch unsaved", "--name", "work", "--worktree").reaches("exited")
    server = sayso.shell("echo ran >> ../server; echo up; sleep 600", "--name", "server")
    server.shows("up")
    reboot(sayso)
    server.reaches("lost")
    assert "resume --all" in sayso("ls") and "resume --all" in sayso.refusal("attach")
    assert '"sayso resume server"' in sayso.refusal("attach", "server")

    pruned = sayso.json("prune")
    kept = {it["session"]["name"]: it["why"] for it in pruned["kept"]}
    assert names(pruned["forgotten"]) == ["done"] and "lost" in kept["server"] and "worktree" in kept["work"]
    assert sayso("resume", "--all") == "server is back\n"
    until(lambda: (sayso.root / "server").read_text() == "ran\nran\n")
    assert sayso.json("resume", "--all") == [] and (sayso.root / "done").read_text() == "ran\n"

    reboot(sayso)
    server.reaches("lost")
    assert names(sayso.json("prune", "--all")["forgotten"]) == ["server"] and names(sayso.json("ls")) == ["work"]


def test_a_second_word_for_resume_is_a_prompt_only_if_it_is_no_session(sayso):
    (sayso.home / "agents").mkdir()
    (sayso.home / "agents/echoer.toml").write_text(
        'id = "echoer"\nlabel = "Echoer"\nexecutable = "echo"\n'
        '[modes.resume]\nargs = ["again"]\nprompt = ["{prompt}"]\n'
    )
    first, second = (sayso.start("echoer", "--name", name) for name in "ab")

    def resume(*words):
        sayso("wait", "a", "b", "--for", "exited")
        return sayso.json("resume", *words)

    assert names(resume("a", "b")) == ["a", "b"]
    second.shows("again")
    assert resume("a", "c")["name"] == "a"
    first.shows("again c")
    resume("a", "--prompt", "b")
    first.shows("again b")


def test_a_session_stands_for_its_only_ask_unless_that_has_just_replaced_another(sayso):
    alone = sayso.shell(ASK.format("alone"), "--name", "alone")
    alone.reaches("asking")
    assert sayso.json("answer", "alone", "once")["title"] == "alone"
    alone.reaches("exited")
    assert "no open ask" in sayso.refusal("answer", "alone", "once")

    sayso.shell(f"{ASK.format('one')} & {ASK.format('two')}; wait", "--name", "both")
    until(lambda: len(sayso.json("asks")) == 2)
    assert "2 open asks" in sayso.refusal("answer", "both", "once")
    sayso("kill", "both")

    sayso.shell(f"sayso ask --title seen --timeout 1s; {ASK.format('unseen')}", "--name", "tax")
    [unseen] = until(lambda: [ask for ask in sayso.json("asks") if ask["title"] == "unseen"])
    assert f"sayso answer {unseen['id']} once" in sayso.refusal("answer", "tax", "once")
    assert sayso.json("asks") == [unseen] and sorted(it.name for it in sayso.work.iterdir()) == ["alone"]


def test_attach_takes_the_only_session_and_ls_fits_the_terminal(sayso, new_desk):
    for _ in range(7):
        sayso.shell("true").reaches("exited")
    sayso.shell("echo the only one; sleep 600 # " + "and more " * 20, "--name", "live")
    desk = new_desk(70, 20)
    desk.enter("sayso ls")
    desk.shows("2 older sessions")
    heading, first, second = desk.screen().splitlines()[1:4]
    assert "TASK" in heading and "live" in first and first.endswith("…") and "exited" in second
    assert len(sayso("ls", "--all").splitlines()) == 9 and names(sayso.json("ls"))[-1] == "live"
    desk.enter("clear; sayso attach")
    until(lambda: "the only one" in desk.screen().splitlines(), desk.screen)
    desk.detach()


def test_the_help_is_grouped_and_unclear_words_are_refused(sayso):
    bare = sayso.attempt()
    assert bare.returncode == 2 and "Start and stop:" in bare.stderr and "Start and stop:" in sayso("help")
    for word, meant in [("atach", "attach"), ("claud", "claude"), ("stop", "kill"), ("start", "run"), ("ps", "ls")]:
        assert f"'{meant}'" in sayso.attempt(word, "tax").stderr
    assert "sayso run codex" in sayso("help", "codex") and "demo-agent" not in sayso.attempt("--json").stderr
    assert '"Bash(kubectl:*)" "Bash(terraform:*)"' in sayso.refusal("rules", "add", "deny", "kubectl", "terraform")
    sayso("rules", "add", "deny", "Bash(kubectl:*)", "Bash(terraform:*)")
    assert "one command" in sayso.attempt("rules", "add", "deny", "docker", "rm").stderr
    assert [it["rule"] for it in sayso.json("rules")][-1] == "docker rm"


# Each loads the script from a file, as the release's archive has it.
SHELLS = {
    "bash": "source _sayso",
    "zsh": "exec zsh -f\nfpath=($PWD $fpath); autoload compinit; compinit -uD; PS1='ready$ '",
    "fish": "exec fish -N -C 'source _sayso; set fish_autosuggestion_enabled 0; function fish_prompt; echo ready; end'",
}


@pytest.mark.installed
@pytest.mark.parametrize("shell", SHELLS)
def test_names_complete_in_a_real_shell(sayso, new_desk, shell):
    (sayso.work / "_sayso").write_text(sayso("completions", shell))
    desk = new_desk()
    for line in SHELLS[shell].splitlines():
        desk.enter(line)
    desk.enter("clear; echo load''ed")
    desk.shows("loaded")

    def completes(start, whole):
        desk.press("C-u")
        desk.type(start)
        desk.press("Tab")
        desk.shows(whole)

    desk.type("sayso attach ")
    desk.press("Tab")
    completes("sayso run cod", "sayso run codex")
    completes("sayso gem", "sayso gemini")
    assert not (sayso.home / "run/api.sock").exists()

    ask = sayso.shell(ASK.format("ship"), "--name", "taxes").next_ask()
    completes("sayso attach ta", "sayso attach taxes")
    completes("sayso kill other ta", "sayso kill other taxes")
    completes("sayso diff ta", "sayso diff taxes")
    completes(f"sayso answer {ask['id'][:3]}", f"sayso answer {ask['id']}")
    completes("sayso answer taxes on", "sayso answer taxes once")
    completes("sayso rules imp", "sayso rules import")

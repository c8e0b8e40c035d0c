"""The board in a real tmux. Its rules for keys are tested on the state machine, in `crates/sayso/src/board`."""

import itertools
import os
import random
import signal
import threading
import time

import pytest
from kit import http
from kit.board import Board
from kit.desk import Desk
from kit.repository import Repository
from kit.sayso import Sayso
from kit.sshd import Sshd
from kit.trees import furnish, tree
from kit.waiting import has_ended, until
from kit.worker import Worker

CARDS = 18
# Every key that could answer a card or lead to one. None of them closes the board.
AHEAD = ["1", "1", "2", "y", "y", "n", "e", "Tab", "Tab", "j", "k", "Enter", "Space", "Escape"]
MAX_GAP = 0.15
# A card that is left alone for this many seconds counts as seen.
PAUSE = 0.6


def test_typing_ahead_while_cards_come_and_go_answers_none(sayso, new_desk):
    board, chance, done = Board(new_desk(80, 24)), random.Random(1), threading.Event()
    typed, seen = [], set()

    def type_ahead():
        keys = random.Random(2)
        with board.keyboard() as press:
            while not done.wait(keys.uniform(0, MAX_GAP)):
                began = time.time()
                press(keys.choice(AHEAD))
                typed.append((began, time.time()))

    (typist := threading.Thread(target=type_ahead)).start()
    try:
        until(lambda: typed)
        askers = []
        for number in range(CARDS):
            title, lifetime = f"Card {number}.", f"{chance.randint(200, 2500)}ms"
            askers.append(sayso.spawn("ask", "--title", title, "--command", f"deploy {number}.", "--timeout", lifetime))
            while sum(asker.poll() is None for asker in askers) > (2 if number < CARDS - 1 else 0):
                seen.update(row for row in board.desk.screen().splitlines() if "$ deploy" in row)
    finally:
        done.set()
        typist.join()
    # A busy machine may hold the typist up. Only a card that was open through such a pause may have been answered.
    pauses = [(began, ended) for (began, _), (_, ended) in itertools.pairwise(typed) if ended - began >= PAUSE]
    asks = sayso.json("asks", "--all")
    for ask in asks:
        opened, closed = ask["asked_at"] / 1000, ask["settled_at"] / 1000
        could_be_seen = any(min(ended, closed) - max(began, opened) >= PAUSE for began, ended in pauses)
        assert ask["outcome"] == "unavailable" or could_be_seen, ask
    assert len(asks) == CARDS and len(seen) >= CARDS / 3, seen

    board.desk.press("Escape")
    sent = board.desk.record()
    asker = sayso.spawn("ask", "--title", "Read", "--command", "deploy for real")
    until(lambda: "sayso: A program asks: Read" in sent() and "\a" in sent(), sent)
    board.open_card("deploy for real")
    board.desk.tmux("set-buffer", "y", ";", "paste-buffer", "-p")
    board.desk.press("?")
    board.desk.shows("Move through the list")
    board.desk.press("Escape")
    board.desk.hides("Move through the list")
    board.choose("n deny", "e")
    board.desk.shows("Deny:")
    board.desk.submit("not today")
    assert asker.communicate()[0] == "rejected (by cli): not today\n"


def test_the_screen_is_live_and_in_colour_and_the_agent_is_left_as_it_was(sayso, new_desk):
    script = (
        r"while read -r line; do printf '\e]2;stolen\a\e[31mgot %s\e[0m at %s\n' $line $(stty size | tr ' ' x); done"
    )
    session = sayso.shell(script, "--name", "echoer", "--size", "100x30")
    board = Board(new_desk(80, 24))
    board.desk.press("m")
    board.desk.submit("first")
    board.desk.shows("got first at 30x100")
    assert "\x1b[38;5;1mgot first" in board.desk.screen("-e")
    assert board.desk.flag("pane_title") != "stolen"

    sayso("daemon", "stop")
    board.desk.shows("The daemon is away")
    board.desk.press("r")
    until(lambda: "is away" not in board.desk.screen(), board.desk.screen)
    sayso.kill_daemon()
    new_desk(90, 20).attach(session).enter("second")
    board.desk.shows("got second at 20x90")

    board.desk.press("x")
    board.choose("Enter stop it", "Enter")
    board.desk.shows("Stopped echoer")
    assert session["stopped"]
    board.desk.press("X")
    board.choose("Enter remove it", "Enter")
    board.desk.shows("No sessions yet")


def test_a_turn_is_reviewed_and_undone(sayso, new_desk):
    furnish(sayso.work)
    before = tree(sayso.work)
    Worker(sayso).does("echo wrecked > notes")
    board = Board(new_desk(200, 60))
    for key, text in [("d", "+wrecked"), ("t", "echo wrecked > notes"), ("u", "revert      notes")]:
        until(lambda: "? keys" in board.desk.screen(), board.desk.screen)
        board.desk.press(key)
        board.desk.shows(text)
        if key != "u":
            board.desk.press("Escape")
    assert tree(sayso.work) != before
    board.choose("Enter undo it", "Enter")
    board.desk.shows("Changed 1 file")
    assert tree(sayso.work) == before


def test_after_a_reboot_the_board_brings_everything_back(sayso, new_desk):
    sessions = [sayso.shell("echo up; exec cat") for _ in range(2)]
    for session in sessions:
        os.kill(session["holder_pid"], signal.SIGKILL)
        session.reaches("lost")
    board = Board(new_desk(80, 24))
    board.desk.shows("2 sessions lost")
    board.desk.press("R")
    board.choose("Enter bring back", "Enter")
    board.desk.shows("Brought back 2 sessions")
    assert not {session["state"] for session in sessions} & {"lost", "exited"}


def test_the_terminal_is_left_whole_by_ctrl_z_a_signal_and_quitting(sayso, new_desk):
    desk = new_desk(80, 24)

    def is_whole():
        flags = [desk.flag(name) for name in ("alternate_on", "cursor_flag", "wrap_flag")]
        return flags == ["0", "1", "1"] and "isig" in desk.modes()

    Board(desk)
    desk.press("C-z")
    desk.shows("Stopped")
    until(is_whole)
    desk.enter("jobs -p > pid; fg")
    desk.shows("No sessions yet")
    os.kill(pid := int((sayso.work / "pid").read_text()), signal.SIGTERM)
    until(lambda: has_ended(pid) and is_whole())
    Board(desk)
    desk.press("q")
    until(is_whole)


def test_the_view_of_a_terminal_takes_its_size_first_and_ends_with_its_session(sayso):
    session = sayso.shell("echo up; exec cat", "--size", "90x20")
    session.shows("up")
    with http.send(str(sayso.home / "run/api.sock"), "GET", f"/api/v1/sessions/{session.id}/view") as view:
        assert view.readline() == b'{"columns":90,"rows":20}\n'
        sayso("kill", session.id)
        assert b"up" in view.read()
    assert sayso.api("GET", f"/sessions/{session.id}/view")[1]["error"]["code"] == "not_running"


@pytest.mark.installed
def test_a_hosts_screen_is_live_and_its_absence_is_told(sayso):
    (sayso.root / "near").mkdir()
    near, sshd = Sayso(sayso.root / "near"), Sshd(sayso)
    try:
        sshd.admit(near)
        near(*sshd.adding("box"))
        session = sayso.shell(r"while read -r line; do printf '\e[32mgot %s\n' $line; done", "--name", "far")
        board = Board(Desk(near, "desk", 80, 24))
        board.desk.shows("box:far")
        session.send("news")
        until(lambda: "\x1b[38;5;2mgot news" in board.desk.screen("-e"), board.desk.screen)
        sshd.wire.cut()
        board.desk.shows("box is unreachable")
    finally:
        sshd.close()
        near.close()


def test_a_commit_runs_only_the_changed_hook_that_was_shown(sayso, new_desk):
    git, hook, ran = Repository(sayso), sayso.work / ".git/hooks/pre-commit", sayso.root / "ran"
    sayso.shell(f"echo new > added.txt; echo true > {hook}; chmod +x {hook}", "--worktree").reaches("exited")
    board = Board(desk := new_desk())
    for is_swapped in (True, False):
        desk.press("C")
        board.choose("H trust them", "H")
        desk.shows("Enter commit")
        if is_swapped:
            git.hook("pre-commit", f"touch {ran}")
        desk.press("Enter")
        desk.shows("again after it was shown" if is_swapped else "Committed 1 file")
        assert ran.exists() != is_swapped
        if is_swapped:
            desk.press("Escape")
            desk.hides("again after it was shown")

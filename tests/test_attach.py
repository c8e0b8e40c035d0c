import os
import re
import signal
from pathlib import Path

import pytest
from kit.stand_in import StandIn
from kit.waiting import until

FULL_SCREEN = r"printf '\e[?1049h\e[?1002h\e[?1006h\e[?2004h\e[?25l\e]2;My title\a\e[5;9H\e[31mred\e[0m'"
SHOW_KEYS = "stty raw -echo; printf up; cat -v"
MODES = ["alternate_on", "mouse_button_flag", "mouse_sgr_flag", "cursor_flag"]


def modes(desk):
    return [desk.flag(name) for name in MODES]


def client_pid(desk):
    shell = desk.flag("pane_pid")
    return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())


def test_run_attaches_and_exits_with_the_commands_code(new_desk):
    desk = new_desk(90, 20)
    desk.enter("sayso run -- sh -c 'stty size; read x; echo got $x; exit 4'; echo code $?")
    desk.shows("20 90")
    desk.enter("it")
    desk.shows("got it\ncode 4")


def test_a_command_that_ends_at_once_still_shows_its_output(new_desk):
    desk = new_desk()
    desk.enter("sayso run -- expr 6 '*' 7")
    desk.shows("42\ndesk$")


def test_attaching_restores_the_screen_its_modes_and_the_history(sayso, new_desk):
    session = sayso.shell(f"seq 300; {FULL_SCREEN}; read; printf '\\e[?1049l'; sleep 600")
    session.shows("red")
    desk = new_desk().attach(session)
    desk.shows("\n\n\n\n        red")
    assert "\x1b[31mred" in desk.screen("-e")
    assert (modes(desk), desk.flag("pane_title")) == (["1", "1", "1", "0"], "My title")
    desk.press("Enter")
    desk.shows("300")
    assert "\n".join(map(str, range(1, 301))) in desk.screen("-S", "-")


@pytest.mark.parametrize("parting", ["detach", "client killed", "client terminated", "holder killed", "agent killed"])
def test_the_terminal_is_sane_afterwards(sayso, new_desk, parting):
    session = sayso.shell(f"{FULL_SCREEN}; sleep 600")
    desk = new_desk().attach(session)
    desk.shows("red")
    match parting:
        case "detach":
            desk.detach()
        case "client killed" | "client terminated":
            os.kill(client_pid(desk), signal.SIGKILL if parting == "client killed" else signal.SIGTERM)
        case _:
            os.kill(session["holder_pid" if parting == "holder killed" else "pid"], signal.SIGKILL)
    until(lambda: modes(desk) == ["0", "0", "0", "1"] and "isig" in desk.modes(), desk.screen)
    desk.enter("stty -a | grep -c ' icanon.* echo '")
    desk.shows("\n1\n")
    assert (session["state"] == "working") == parting.startswith(("detach", "client"))


def test_keys_mouse_and_paste_arrive_as_they_were_sent(sayso, new_desk):
    session = sayso.shell(SHOW_KEYS)
    session.shows("up")
    desk = new_desk().attach(session)
    desk.type("\x1b[13;2u\x1b[<0;3;4M\x03\x1a\x1b[200~a\x1cd\x1b[201~")
    desk.shows("^[[13;2u^[[<0;3;4M^C^Z^[[200~a^\\d^[[201~")
    desk.press("C-\\", "C-\\")
    desk.shows("^[[201~^\\")


def test_the_prefix_can_be_changed(sayso, new_desk):
    sayso.configure('[web]\nenabled = false\n[attach]\nprefix = "ctrl+g"\n')
    desk = new_desk().attach(sayso.shell(SHOW_KEYS))
    desk.shows("up")
    desk.press("C-\\")
    desk.shows("up^\\")
    desk.press("C-g", "d")
    desk.shows("detached")


def test_a_resize_reaches_the_program(sayso, new_desk):
    session = sayso.shell("trap 'stty size' WINCH; echo up; while :; do sleep .05; done")
    session.shows("up")
    desk = new_desk().attach(session)
    desk.tmux("resize-window", "-x", 61, "-y", 17)
    desk.shows("17 61")


def test_several_desks_share_a_session(sayso, new_desk):
    session = sayso.shell("cat")
    first, second = new_desk().attach(session), new_desk(80, 24).attach(session)
    first.enter("from one")
    second.shows("from one")
    first.detach()
    second.enter("from two")
    session.shows("from two")


def test_a_stalled_desk_does_not_hold_up_the_program(sayso, new_desk):
    session = sayso.shell("until [ -e go ]; do sleep .05; done; seq 600000; touch done; sleep 600")
    desk = new_desk().attach(session)
    terminal = int(desk.flag("pid"))
    os.kill(terminal, signal.SIGSTOP)
    (sayso.work / "go").touch()
    until((sayso.work / "done").exists)
    os.kill(terminal, signal.SIGCONT)
    desk.shows("599999\n600000")


def test_send_never_joins_a_draft(sayso, new_desk):
    session = sayso.shell("cat > got")
    desk = new_desk().attach(session)
    desk.type("half a tho")
    session.shows("half a tho")
    assert "agent_blocked" in sayso.refusal("send", session.id, "other")
    desk.enter("ught")
    session.send("other")
    until(lambda: (sayso.work / "got").read_text() == "half a thought\nother\n")


def test_an_ask_with_no_dialog_is_answered_from_the_desk(sayso, new_desk):
    session = sayso.shell("sayso ask --title Deploy --command 'make ship'; echo code $?; sleep 600")
    desk = new_desk().attach(session)
    desk.shows("then a to answer: Deploy")
    desk.open_card("$ make ship")
    desk.press("e")
    desk.shows("Deny:")
    desk.submit("not on a Friday")
    desk.shows("not on a Friday\ncode 1")
    assert "to answer" not in desk.screen() and sayso.json("asks", "--all")[0]["decided_by"] == "desk"


def test_attaching_shows_what_a_plain_terminal_would(sayso, new_desk):
    rows = [
        "नमस्ते 👩\u200d💻 " * 7 + "end",
        "👨\u200d👩\u200d👧 नमस्ते abcdef\x1b[14G|",
        "বাংলা தமிழ் " * 7 + "\x1b[30G|",
        "\x1b[5mblink\x1b[25m \x1b[53mover\x1b[1m both\x1b[m plain",
    ]
    (sayso.work / "rows").write_text("\n".join(rows))
    plain = new_desk(60, 12)
    plain.enter("clear; cat rows; sleep 600")
    plain.shows("plain")
    session = sayso.shell("cat rows; sleep 600", "--size", "60x12")
    session.shows("plain")
    desk = new_desk(60, 12).attach(session)
    desk.shows("plain")
    assert desk.screen("-e") == plain.screen("-e")
    assert [desk.flag("cursor_x"), desk.flag("cursor_y")] == [plain.flag("cursor_x"), plain.flag("cursor_y")]


def test_no_row_is_lost_by_narrowing_and_widening(sayso, new_desk):
    session = sayso.shell("seq -f '%070g' 30; sleep 600", "--size", "80x20")
    session.shows("0030")
    desk, before = new_desk(80, 20).attach(session), session.screen()
    desk.resize(30, 10)
    until(lambda: max(map(len, session.screen().splitlines())) == 30)
    desk.resize(80, 20)
    until(lambda: session.screen() == before, session.screen)
    desk.press("C-\\")
    desk.shows("d detach")
    desk.press("Escape")
    desk.hides("d detach")
    desk.shows("0030")
    assert re.findall(r"^\d{70}", desk.screen("-J", "-S", "-"), re.M) == [f"{n:070}" for n in range(1, 31)]


def test_ctrl_z_reaches_the_shell_while_the_client_starts_a_program(sayso, new_desk):
    # A notification has the client start tmux. This one is found only after a long search, and never ends.
    (sayso.work / "tmux").write_text("#!/bin/sh\nexec /bin/sleep 600\n")
    (sayso.work / "tmux").chmod(0o755)
    for number in range(30):
        (sayso.work / str(number)).symlink_to("./" * 500 + str(number + 1))
    (sayso.work / "30").mkdir()
    hermes, desk = StandIn(sayso), new_desk()
    desk.enter(f"PATH=$(printf '0:%.0s' {{1..2000}})$PWD {sayso.binary} attach {hermes.session.id}")
    desk.shows("stand-in")
    client = Path(f"/proc/{client_pid(desk)}")
    sayso.spawn("ask", "--title", "Deploy")
    until(lambda: any(it.read_text() for it in client.glob("task/*/children")), desk.screen)
    desk.press("C-z")
    desk.shows("Stopped")

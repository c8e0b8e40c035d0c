"""Looking after every session from the one that is attached, in real tmux."""

import os
import re
import signal
import socket

import pytest
from kit.sshd import executable
from kit.waiting import until

NOTIFICATION = re.compile(r"\x1bPtmux;\x1b\x1b\](.*?)\x1b\x1b\\\x1b\\")
# A bell, and not the end of a title.
BELL = re.compile(r"\x1b\]0;[^\x07]*\x07|(\x07)")
ECHO = 'echo "this is $0"; while read -r line; do echo "$0 got $line"; eval "$line"; done'


def echoing(sayso, name):
    """A session that says what it is sent, and runs it."""
    session = sayso.start("--name", name, "--", "bash", "-c", ECHO, name)
    session.shows(f"this is {name}")
    return session


def ask_from(sayso, name, *words):
    session = sayso.start("--name", name, "--", "sh", "-c", 'sayso ask "$@"; echo code $?; cat', "sh", *words)
    return session, session.next_ask()


def bells(sent):
    return len([bell for bell in BELL.findall(sent) if bell])


def test_an_ask_elsewhere_is_told_answered_in_place_and_visited(sayso, install, new_desk):
    agents = {"shop": "claude", "tax": "codex", "web": "gemini"}
    for agent in agents.values():
        install(agent)
    shop, tax, web = (sayso.start(agent, "--name", name, "--ask") for name, agent in agents.items())
    for session in (shop, tax, web):
        session.reaches("idle")
    (build := sayso.work / "build").mkdir()
    desk = new_desk(100, 30).attach(shop)
    sent = desk.record()
    desk.type("half a thought")
    shop.shows("half a thought")

    ask = tax.asks_after("RUN: rm -rf ./build")
    until(lambda: re.search(r"tax asks: .*rm -rf ./build.* a answers, j jumps", desk.screen()), desk.screen)
    until(lambda: bells(sent()), sent)
    [notification] = NOTIFICATION.findall(sent())
    assert "tax asks" in notification and "half a thought" in desk.screen()
    desk.keys_pressed = 0
    desk.open_card("rm -rf ./build")
    desk.press("y")
    if "Enter" in until(lambda: re.search("Enter (again|confirm)|half a thought", desk.screen()), desk.screen)[0]:
        desk.press("Enter")
    desk.shows("half a thought")
    assert desk.keys_pressed <= 4
    assert sayso.outcome(ask)["decided_by"] == "desk"
    until(lambda: not build.exists(), tax.report)
    desk.hides("tax asks")

    web.asks_after("RUN: touch made")
    desk.shows("web asks: touch made")
    desk.keys_pressed = 0
    desk.go("j", "web")
    desk.shows("Allow once")
    desk.go("l", "shop")
    assert desk.keys_pressed == 4
    desk.type(" more")
    shop.shows("half a thought more")
    assert web["state"] == "asking" and len(NOTIFICATION.findall(sent())) == 2


@pytest.mark.parametrize("screen", ["", r"\e[?1049h"], ids=["primary", "alternate"])
def test_a_banner_leaves_the_screen_and_its_history_whole(sayso, new_desk, screen):
    """A plain terminal that is sent the same output and resized alike is the measure."""
    lines = (
        "for n in $(seq $first $((first + 39))); do printf '\\e[3%dm%0*d\\e[m\\n' $((n % 7)) $((n % 5 * 25)) $n; done"
    )
    (sayso.work / "count").write_text(f"printf '{screen}'; stty -echo; while printf '> '; read first; do {lines}; done")
    plain, desk = new_desk(80, 24), new_desk(80, 24)
    plain.enter("clear; bash count")
    desk.enter("sayso run -- bash count")

    def count(first):
        for it in (plain, desk):
            until(lambda it=it: re.search("^>", it.screen(), re.M), it.screen)
            it.enter(str(first))
            it.shows(f"{first + 39}\n>")

    def seen(it):
        return re.sub(r" +\n", "\n", it.screen("-J", "-S", "-").partition("> ")[2] if not screen else it.screen())

    count(100)
    _, ask = ask_from(sayso, "tax", "--title", "Deploy")
    desk.shows("tax asks: Deploy")
    count(200)
    for it in (plain, desk):
        it.resize(80, 15)
    desk.shows("tax asks: Deploy")
    count(300)
    desk.shows("tax asks: Deploy")
    sayso("answer", ask["id"], "once")
    desk.hides("tax asks")
    assert seen(desk) == seen(plain) and "339" in seen(desk)


def test_a_need_is_told_once_through_restarts_and_as_harmless_text(sayso, new_desk):
    desk = new_desk(160, 24).attach(echoing(sayso, "shop"))
    sent = desk.record()
    sayso("daemon", "stop")
    command = "curl -H 'Authorization: Bearer hunter2hunter2' x"
    asker = sayso.spawn("ask", "--title", "Go\x1b]0;own\x07", "--command", command)
    desk.shows("A program asks: Go<U+001B>]0;own<U+0007> (curl")
    sayso.kill_daemon()
    blocked = sayso.shell(r"printf '\e]7501;state=blocked\e\\'; cat", "--name", "web")
    blocked.reaches("blocked")
    desk.shows("2 waiting (A program, web)")
    until(lambda: bells(sent()) == 2, sent)
    told = [text.partition("sayso: ")[2].partition(":")[0] for text in NOTIFICATION.findall(sent())]
    assert told == ["A program asks", "web is blocked"] and "hunter2" not in sent()
    assert sayso.json("status") == {"asking": 1, "blocked": 1, "working": 1, "idle": 0}
    asker.kill()
    desk.shows(" web is blocked")
    sayso("kill", "web")
    desk.hides("is blocked")


def test_notifications_follow_the_user_to_another_session(sayso, new_desk):
    echoing(sayso, "shop"), echoing(sayso, "tax")
    asked, answers = sayso.work / "asked", sayso.work / "answers"
    executable(sayso.work / "tmux", f"touch {asked}; until [ -e {answers} ]; do sleep 0.02; done")
    desk = new_desk()
    desk.enter(f"PATH={sayso.work}:$PATH sayso attach shop")
    desk.shows("this is shop")
    sent = desk.record()
    sayso.spawn("ask", "--title", "Deploy")
    until(asked.exists)
    sayso.spawn("ask", "--title", "Publish")
    until(lambda: len(sayso.json("asks")) == 2)
    desk.press("C-\\", "n")
    desk.shows("this is tax")
    answers.touch()
    until(lambda: "2 waiting" in sent(), sent)
    assert [text.split()[-1] for text in NOTIFICATION.findall(sent())] == ["Deploy", "Publish"]
    assert bells(sent()) == 2


@pytest.mark.parametrize("kept", ["banner", "bell", "notification"])
def test_each_signal_can_be_turned_off(sayso, new_desk, kept):
    switches = "".join(f"{name} = false\n" for name in ["banner", "bell", "notification"] if name != kept)
    sayso.configure(f'web.enabled = false\n[attach]\nnotify_with = "osc99"\n{switches}')
    desk = new_desk().attach(echoing(sayso, "shop"))
    sent = desk.record()

    def signals():
        found = {"banner": "a to answer" in sent(), "bell": bells(sent()), "notification": "]99;;sayso" in sent()}
        return {name for name, is_there in found.items() if is_there}

    desk.enter("sayso ask --title Deploy")
    until(signals, sent)
    desk.detach()
    until(lambda: "detached" in sent())
    assert signals() == {kept}


def test_the_prefix_is_a_key_between_two_sessions_too(sayso, new_desk):
    shop, slow, _ = (echoing(sayso, name) for name in ["shop", "slow", "web"])
    desk = new_desk().attach(shop)
    desk.shows("this is shop")
    holder = slow["holder_pid"]
    os.kill(holder, signal.SIGSTOP)
    desk.press("C-\\", "n")
    until(lambda: "isig" in desk.modes(), desk.screen)
    desk.press("C-\\", "n")
    os.kill(holder, signal.SIGCONT)
    desk.shows("Now in web")
    desk.detach()
    until(lambda: "quit = ^\\;" in " ".join(desk.modes()), desk.modes)


def test_the_prefix_reaches_every_session_and_no_key_goes_astray(sayso, new_desk):
    shop, tax = echoing(sayso, "shop"), echoing(sayso, "tax")
    web = sayso.shell(r"printf '\e[?1049h\e[?1002h\e[?25lweb is up'; cat", "--name", "web")
    desk = new_desk(80, 24)
    desk.enter("sayso attach shop; echo code $?")
    desk.shows("this is shop")
    for key, says in [("l", "no other session"), ("j", "No other session needs you"), ("a", "No ask is open")]:
        desk.press("C-\\", key)
        desk.shows(says)
    desk.press("C-\\", "?")
    desk.shows("Jump to the session that has waited longest")
    desk.press("q")
    desk.shows("this is shop")

    def modes():
        return [desk.flag(name) for name in ["alternate_on", "mouse_button_flag", "cursor_flag"]]

    desk.go("p", "web")
    assert modes() == ["1", "1", "0"]
    script = sayso.spawn("ask", "--title", "From a script")
    desk.shows("From a script")
    desk.open_card("Allow once")
    desk.press("y")
    until(lambda: "web is up" in desk.screen() and modes() == ["1", "1", "0"], desk.screen)
    assert script.wait() == 0
    desk.type("\x1cp: ahead\r")
    desk.shows("tax got : ahead")
    assert modes() == ["0", "0", "1"] and "ahead" not in shop.screen() + web.screen()

    asker, _ = ask_from(sayso, "asker", "--title", "Deploy")
    desk.type("\x1cjblind")
    desk.shows("Now in asker")
    desk.type("seen")
    asker.shows("seen")
    assert "blind" not in asker.screen() + tax.screen()
    desk.go("l", "tax")
    desk.enter("exit 3")
    until(lambda: desk.flag("alternate_on") == "1" and "shop" in desk.screen(), desk.screen)
    desk.press("Enter")
    desk.shows("seen")
    desk.go("n", "shop")
    desk.enter("exit 7")
    desk.shows("code 7")


def test_a_card_outlasts_the_session_behind_it(sayso, new_desk):
    shop, desk = echoing(sayso, "shop"), new_desk()
    desk.enter("sayso attach shop; echo code $?")
    desk.shows("this is shop")
    tax, _ = ask_from(sayso, "tax", "--title", "Deploy", "--command", "make ship")
    desk.open_card("$ make ship")
    os.kill(shop["pid"], signal.SIGKILL)
    shop.reaches("exited")
    assert "$ make ship" in desk.screen()
    desk.press("y")
    tax.shows("code 0")
    desk.shows("code 137")


def test_status_starts_no_daemon_and_counts_what_runs_without_one(sayso):
    assert sayso("status") == "none running\n"
    assert not sayso.processes()
    ask_from(sayso, "tax", "--title", "Deploy")
    sayso("kill", "tax")
    shop, _ = echoing(sayso, "shop"), echoing(sayso, "web")
    assert sayso("status") == "2 working\n"
    holder = shop["holder_pid"]
    sayso.kill_daemon()
    os.kill(holder, signal.SIGKILL)
    until(lambda: sayso("status") == "1 running, no daemon\n")
    assert sayso.json("status") == {"asking": 0, "blocked": 0, "working": 0, "idle": 0, "unknown": 1}


def test_the_ssh_agent_is_that_of_the_newest_login_that_lasts(sayso, new_desk):
    def log_in(name):
        (sayso.root / name).mkdir()
        sayso.env["SSH_AUTH_SOCK"] = path = str(sayso.root / name / "agent")
        socket.create_server(path, family=socket.AF_UNIX).close()
        return path

    without = echoing(sayso, "without")
    first = log_in("first")
    shop = echoing(sayso, "shop")
    shop.send('echo "$SSH_AUTH_SOCK" > given')
    link = until(lambda: (sayso.work / "given").exists() and (sayso.work / "given").read_text().strip())
    assert os.readlink(link) == first
    second = log_in("second")
    desk = new_desk().attach(shop)
    assert os.readlink(link) == second
    desk.go("n", "without")
    desk.enter('echo "has ${SSH_AUTH_SOCK-none}"')
    without.shows("has none")
    desk.detach()
    os.unlink(second)
    until(lambda: os.readlink(link) == first)
    sayso("kill", "shop")
    assert not os.path.lexists(link)

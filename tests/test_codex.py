"""What only Codex does."""

from builtin.codex.profile import with_rule
from kit.desk import press_until
from kit.waiting import until


def test_messages_follow_the_desk_back_to_a_conversation_and_a_side_one_gets_no_card(sayso, start, new_desk):
    session = start("codex")
    desk, first = new_desk().attach(session), session["upstream_id"]

    def enter(text, done):
        desk.type(text)
        session.shows(text)
        press_until(desk, "Enter", done)

    enter("SAY: Plums", lambda: "• Plums" in desk.screen())
    until(lambda: session["task"] == "SAY: Plums", session.report)
    session.reaches("idle")
    # The title says which conversation the desk shows, so a daemon that missed the switch knows it too.
    sayso("send", session.id, "--command", "/new")
    until(lambda: session["upstream_id"] != first, session.report)
    session.plays_out("SAY: Pears")
    sayso.kill_daemon()
    desk.type(f"/resume {first}")
    desk.shows(f"/resume {first}")
    press_until(desk, "Enter", lambda: "• Plums" in desk.screen())
    session.send("SAY: Quinces")
    session.shows("• Quinces")
    session.reaches("idle")

    enter("/side", lambda: "Ask a follow-up" in session.screen())
    enter("RUN: touch side", lambda: "› RUN: touch side" in session.screen() and session["state"] != "idle")
    session.reaches("blocked")
    assert sayso.json("asks", "--all") == [] and session["upstream_id"] == first


def test_a_card_outlasts_a_failed_connection_to_the_server(sayso, start):
    session = start("codex")
    ask = session.asks_after("RUN: touch made")
    (socket,) = [path for path in (sayso.home / "run").rglob(f"*{session.id}*") if path.is_symlink()]
    hidden = socket.rename(sayso.root / "hidden")
    sayso.kill_daemon()
    until(lambda: "cannot be reached" in session.report(), session.report)
    assert sayso.json("asks") == [ask]
    hidden.rename(socket)
    until(lambda: "cannot be reached" not in session.report(), session.report)
    assert sayso.json("answer", ask["id"], "once")["delivery"] == "confirmed"
    until((sayso.work / "made").exists, session.report)
    assert len(sayso.json("asks", "--all")) == 1


def test_the_session_ends_and_says_why_when_the_folder_that_codex_works_in_is_renamed(sayso, install):
    install("codex")
    folder, sayso.work = sayso.work, sayso.root
    session = sayso.start("codex", "--", "--cd", folder.name)
    session.reaches("idle")
    folder.rename(sayso.work / "moved")
    session.reaches("exited")
    assert f"the folder {folder} was moved" in " ".join(session.report().split())


def test_an_unsandboxed_rule_spares_a_card_unless_a_rule_of_the_users_or_plan_mode_insists(sayso, install, new_desk):
    sayso.configure('[web]\nenabled = false\n[rules]\nunsandboxed = ["touch", "mkdir"]\n')
    install("codex")
    session = sayso.start("codex", *with_rule(sayso))
    session.reaches("idle")
    session.plays_out("RUN: mkdir ../spared")
    assert (sayso.root / "spared").exists()

    def insists(message, why):
        ask = session.asks_after(message)
        assert why in ask["policy"]
        sayso("answer", ask["id"], "deny")
        session.reaches("idle")

    insists("RUN: touch ../made", "its own rules")
    new_desk().attach(session).press("BTab")
    session.shows("Plan mode")
    insists("RUN: mkdir ../made", "plan mode")
    assert not (sayso.root / "made").exists()

"""Real Aider, whose questions are only on the screen, and where Enter alone means Yes."""

from kit.waiting import until

REMOVE = "RUN: rm -rf ./scratch"


def test_questions_become_cards_and_nothing_is_typed_ahead(sayso, start, new_desk, model):
    scratch = sayso.work / "scratch"
    scratch.mkdir()
    session = start("aider", "--size", "41x30")

    long = "rm -rf ./scratch ./a-name-that-makes-the-command-wrap"
    ask = session.asks_after(f"RUN: {long}")
    assert (ask["command"], ask["exact"], ask["channel"]) == (long, True, "screen")
    assert sayso.json("explain", session.id)["card"]["command"] == long
    assert sayso.json("answer", ask["id"], "deny")["outcome"] == "rejected"
    session.reaches("idle")
    assert scratch.exists()

    allowed = sayso.json("answer", session.asks_after(f"{REMOVE} && echo gone-$((6*7))")["id"], "once")
    assert (allowed["outcome"], allowed["delivery"]) == ("allowed-once", "confirmed")
    output = session.next_ask()
    assert output["title"] == "Add command output to the chat?" and not scratch.exists()
    sayso("answer", output["id"], "deny")
    session.reaches("idle")

    scratch.mkdir()
    desk = new_desk().attach(session)
    ask = session.asks_after(REMOVE)
    assert not model.heard("gone-42")
    desk.type("x")
    session.reaches("blocked")
    assert "draft" in sayso.json("explain", session.id)["why"]
    assert "already_settled" in sayso.refusal("answer", ask["id"], "once")
    assert "agent_blocked" in sayso.refusal("send", session.id, "hello")
    desk.press("BSpace")
    sayso("answer", session.next_ask()["id"], "deny")
    session.reaches("idle")
    assert scratch.exists()


def test_a_one_shot_run_takes_a_denial_and_then_the_next_question(sayso, install):
    install("aider")
    session = sayso.start("aider", "--one-shot", "RUN: touch first\nRUN: touch second")
    for name, option in [("first", "deny"), ("second", "once")]:
        ask = session.next_ask()
        assert (ask["command"], ask["exact"]) == (f"touch {name}", True)
        assert sayso.json("answer", ask["id"], option)["delivery"] == "confirmed"
    until((sayso.work / "second").exists, session.report)
    session.reaches("exited")
    assert not (sayso.work / "first").exists()


def test_a_command_is_shown_in_the_repositorys_root_where_it_runs(sayso, install):
    install("aider")
    root, sayso.work = sayso.work, sayso.work / "src"
    sayso.work.mkdir()
    session = sayso.start("aider", "--one-shot", "RUN: touch made")
    ask = session.next_ask()
    assert ask["cwd"] == str(root)
    sayso("answer", ask["id"], "once")
    until((root / "made").exists, session.report)

"""Real Aider, whose questions are only on the screen, and where Enter alone means Yes."""

import json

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
    assert sayso.json("answer", ask["id"], "deny", "--message", "!Keep it")["outcome"] == "rejected"
    session.reaches("idle")
    assert scratch.exists() and model.heard("!Keep it")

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


def test_two_runs_in_one_repository_keep_apart_and_both_reach_the_users_history(sayso, start, model):
    root, history = sayso.work, sayso.root / "logs/chat.md"
    (root / ".env").write_text(f"AIDER_CHAT_HISTORY_FILE={history}\n")
    first = start("aider")
    slow = first.asks_after("RUN: touch began; sleep 600\nRUN: touch skipped")
    assert "#### RUN: touch skipped" in history.read_text()

    sayso.work = root / "src"
    sayso.work.mkdir()
    second = sayso.start(
        "aider", "--one-shot", "!touch ran\nRUN: touch a\nRUN: touch b", "--", "--restore-chat-history"
    )
    for name, option in [("a", "deny"), ("b", "once")]:
        second.reaches("asking")
        [ask] = [it for it in sayso.json("asks") if it["id"] != slow["id"]]
        assert (ask["command"], ask["exact"], ask["cwd"]) == (f"touch {name}", True, str(root))
        assert sayso.json("answer", ask["id"], option)["delivery"] == "confirmed"
    second.reaches("exited")
    assert "touch skipped" in json.dumps(model.requests[-1]), "the user's history is restored"

    # An interrupt in a command ends the turn, so the next command is not offered.
    sayso("answer", slow["id"], "once")
    until((root / "began").exists, first.report)
    first.reaches("working")
    sayso("interrupt", first.id)
    first.reaches("idle")
    until(lambda: len(first.processes()) == 1, first.report)
    assert {it.name for it in root.glob("[!.]*")} == {"src", "b", "began"}
    assert "touch ran" not in json.dumps(sayso.api("GET", f"/sessions/{first.id}/chat")[1])

    for session in first, second:
        sayso("rm", "--force", session.id)
    said = history.read_text()
    assert [said.count(line) for line in ["#### RUN: touch skipped", "#### RUN: touch a", "^C again"]] == [1, 1, 1]
    assert "+RUN: touch skipped" in (root / ".aider.input.history").read_text()
    assert not (root / ".aider.chat.history.md").exists()

"""The outbox, with small programs in place of agents. test_messages.py has the real ones."""

import subprocess

import pytest
from kit.waiting import until

MANIFEST = """
id = "scribe"
label = "Scribe"
executable = "scribe"
modes = { interactive = {}, resume = {} }
state = { idle = '^you> $' }
"""
# It takes no message until the file `go` exists.
SCRIBE = """#!/bin/bash
echo busy
until [ -e go ]; do sleep 0.02; done
while read -rp 'you> ' line; do echo "$line" >> heard; done
"""


@pytest.fixture
def scribe(sayso):
    for folder in (programs := sayso.root / "bin", manifests := sayso.home / "agents"):
        folder.mkdir()
    (manifests / "scribe.toml").write_text(MANIFEST)
    (programs / "scribe").write_text(SCRIBE)
    (programs / "scribe").chmod(0o755)
    (sayso.work / "heard").touch()
    sayso.env["PATH"] += f":{programs}"
    session = sayso.start("scribe")
    session.reaches("working")
    return session


def heard(sayso, last):
    return until(lambda: last in (lines := (sayso.work / "heard").read_text().splitlines()) and lines)


def test_queued_messages_outlast_the_daemon_and_the_session_and_arrive_as_edited_and_in_order(sayso, scribe):
    for text in ("two\nlines", "frist", "never"):
        sayso("send", scribe.id, "--queue", text)
    _, first, never = (message["id"] for message in scribe["queued"])
    assert "agent_blocked" in sayso.refusal("send", scribe.id, "--timeout", "100ms", "too late")
    sayso.kill_daemon()
    sayso("queue", scribe.id, "--edit", first, "first")
    sayso("kill", scribe.id)
    assert [message["text"] for message in sayso.json("queue", scribe.id, "--withdraw", never)][1:] == ["first"]
    sayso("resume", "-d", scribe.id)
    last = sayso.spawn("send", scribe.id, "--timeout", "1m", "second")
    (sayso.work / "go").touch()
    assert last.wait() == 0 and heard(sayso, "second") == ["first", "second"]
    assert "already_settled" in sayso.refusal("queue", scribe.id, "--withdraw", first)

    [refused] = scribe["queued"]
    assert (refused["text"], refused["state"]) == ("two\nlines", "refused") and "one line" in refused["reason"]
    sayso("queue", scribe.id, "--edit", refused["id"], "one line")
    assert heard(sayso, "one line") == ["first", "second", "one line"]


def test_a_repeated_key_delivers_once_and_a_sender_that_hangs_up_delivers_nothing(sayso, scribe):
    route, message = f"/sessions/{scribe.id}/messages", {"text": "once", "queue": True, "key": "k"}
    assert [len(sayso.api("POST", route, message)[1]["queued"]) for _ in range(2)] == [1, 1]
    assert sayso.api("POST", route, message | {"text": "other"})[0] == 400
    with pytest.raises(subprocess.TimeoutExpired):
        subprocess.run([sayso.binary, "send", scribe.id, "abandoned"], env=sayso.env, timeout=0.3)
    (sayso.work / "go").touch()
    until(lambda: not scribe["queued"])
    sayso.kill_daemon()
    sayso("daemon", "start")
    assert sayso.api("POST", route, message)[1]["queued"] == []
    subprocess.run([sayso.binary, "send", scribe.id, "-"], env=sayso.env, input=b"piped\n", check=True)
    assert heard(sayso, "piped") == ["once", "piped"]


def test_a_program_has_taken_a_message_only_once_it_has_read_it(sayso):
    session = sayso.shell("until [ -e go ]; do sleep 0.02; done; cat > heard")
    assert "unconfirmed" in sayso.refusal("send", session.id, "--timeout", "100ms", "unread")
    assert [(message["text"], message["state"]) for message in session["queued"]] == [("unread", "sending")]
    (sayso.work / "go").touch()
    session.send("read")
    assert heard(sayso, "read") == ["unread", "read"] and session["queued"] == []


def test_no_message_waits_for_a_plain_command_that_has_ended(sayso):
    session = sayso.shell("sleep 600")
    for text in ("unread", "behind"):
        sayso("send", session.id, "--queue", text)
    until(lambda: "queue of its own" in (session["queued"][0]["reason"] or ""), session.report)
    sayso("kill", session.id)
    sayso("queue", session.id, "--edit", session["queued"][1]["id"], "edited")
    assert [(it["state"], it["reason"]) for it in session["queued"]] == [
        ("unconfirmed", "the command ended while it was handed over"),
        ("refused", "the command ended before it took the message"),
    ]
    assert "2 queued messages are dropped" in sayso("rm", session.id)


def test_a_resume_that_fails_keeps_the_prompt_of_an_earlier_run(sayso, scribe):
    sayso("kill", scribe.id)
    sayso("resume", "-d", scribe.id, "the prompt")
    sayso("kill", scribe.id)
    assert "bad_request" in sayso.refusal("resume", "-d", scribe.id, "--model", "none")
    sayso("resume", "-d", scribe.id)
    (sayso.work / "go").touch()
    assert heard(sayso, "the prompt") == ["the prompt"]


def test_a_message_hands_over_no_secret_and_no_denied_file_by_naming_it(sayso, scribe):
    for name in (".env", "taxes.txt", "notes.txt"):
        (sayso.work / name).touch()
    sayso("rules", "add", "deny", "Read(taxes.txt)")
    assert "is a secret" in sayso.refusal("send", scribe.id, "--queue", "is @.env right?")
    assert "is a secret" in sayso.refusal("send", scribe.id, "is @.env\ufeff right?")
    assert "Read(taxes.txt)" in sayso.refusal("send", scribe.id, "see @./taxes.txt, please")
    sayso("send", scribe.id, "--queue", "see @notes.txt and .env")
    assert [message["text"] for message in scribe["queued"]] == ["see @notes.txt and .env"]

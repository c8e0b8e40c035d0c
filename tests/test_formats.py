"""What an earlier version stored. Never change a folder under fixtures: add one for each new format."""

import shutil
from pathlib import Path

import pytest
from kit import http
from kit.calls import timeline_calls

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("formats-*"))


@pytest.mark.parametrize("fixture", FIXTURES or [None], ids=lambda fixture: fixture.name)
def test_a_stored_home_opens_whole(sayso, fixture):
    shutil.copytree(fixture, sayso.home, dirs_exist_ok=True)
    session = sayso.json("ls")[0]
    assert (session["name"], session["state"], session["exit_code"]) == ("build", "exited", 3)
    assert sayso("logs", "build") == "Building\nallowed-once (by rule: make)\nrejected (by cli): Not today\n"
    assert [(ask["command"], ask["outcome"]) for ask in sayso.json("asks", "--all")[:2]] == [
        ("make", "allowed-once"),
        ("make ship", "rejected"),
    ]
    assert len(sayso.api("GET", "/sessions/build/feed")[1]) == 2
    assert sayso.json("check", "sudo ls")["decision"] == "deny"
    assert "mine" in [agent["id"] for agent in sayso.api("GET", "/agents")[1]]
    token = "Bearer " + (fixture / "token.txt").read_text().strip()
    assert (
        http.call(sayso.json("daemon", "status")["url"], "GET", "/me", Authorization=token)[1]["name"] == "token:wall"
    )


@pytest.mark.parametrize("fixture", FIXTURES[1:], ids=lambda fixture: fixture.name)
def test_a_stored_timeline_opens_whole(sayso, fixture):
    shutil.copytree(fixture, sayso.home, dirs_exist_ok=True)
    calls = [(it["command"], it["state"], it["decided_by"], len(it["asks"])) for it in timeline_calls(sayso, "coder")]
    assert calls == [("make", "ran", "rule: make", 1), ("sudo ls", "refused", "rule: sudo", 1)]
    assert sayso.json("check", "--unsandboxed", "cargo test")["decision"] == "allow"


@pytest.mark.parametrize("fixture", sorted(FIXTURES[0].parent.glob("checkpoints-*")), ids=lambda fixture: fixture.name)
def test_stored_checkpoints_open_whole(sayso, fixture):
    shutil.copytree(fixture, sayso.home, dirs_exist_ok=True)
    items = [(it["kind"], it["turn"], it["undoable"]) for it in sayso.json("timeline", "shop") if it["kind"] != "turn"]
    assert items == [("call", 1, True), ("call", 2, False), ("undo", 2, True)]
    assert sayso("diff", "shop") == "--- a/notes\n+++ /dev/null\n@@ -1 +0,0 @@\n-plums\n"

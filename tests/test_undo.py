"""Checkpoints, the timeline and undo, with a stand-in agent. `test_undo_agents.py` has the real ones."""

import functools
import json
import os
import signal
import sqlite3
import time

import pytest
from kit.calls import timeline_calls
from kit.trees import furnish, shell, tree
from kit.waiting import has_ended, until
from kit.worker import Worker

WEB = "[web]\nenabled = false\n"
# What changes just after a card has appeared counts as the work of the call before it.
READING_MS = 3000
WRECK = "rm -rf src vendor empty build .env link untracked caf*; chmod 600 run.sh; echo new > src; seq 3 > notes"


@pytest.fixture
def worker(sayso):
    furnish(sayso.work)
    return Worker(sayso)


def changes(call):
    return {change["path"]: change["kind"] for change in call["changes"]}


def conflicts(sayso, *args):
    before, done = tree(sayso.work), sayso.attempt("--json", "undo", *args)
    refusal = json.loads(done.stdout)
    assert (done.returncode, refusal["error"]["code"], refusal["restored"]) == (1, "conflict", []), done
    assert tree(sayso.work) == before
    return refusal["conflicts"]


def test_a_wreck_is_taken_back_and_so_is_the_undo(sayso, worker):
    before = tree(sayso.work)
    read, wreck = worker.does("cat notes > /dev/null", WRECK)
    wrecked = tree(sayso.work)
    assert (read["changes"], read["undoable"], wreck["undoable"], wreck["turn"]) == ([], False, True, 1)
    expected = {".env": "deleted", "empty/": "deleted", "build/cache": "deleted", "run.sh": "modified"}
    assert expected.items() <= changes(wreck).items()
    diff = sayso("diff", worker.id)
    assert "-draft" in diff and ".env" in diff + sayso.attempt("diff", worker.id).stderr and "quince" not in diff

    preview = sayso.json("undo", worker.id, "--dry-run")
    assert preview["id"] is None and tree(sayso.work) == wrecked
    undo = sayso.json("undo", worker.id)
    assert undo["restored"] == preview["restored"] and tree(sayso.work) == before
    assert timeline_calls(sayso, worker.id)[-1]["undone_by"] == undo["id"]
    assert "already undone" in sayso.refusal("undo", worker.id, wreck["id"])
    sayso("undo", worker.id, undo["id"])
    assert tree(sayso.work) == wrecked and timeline_calls(sayso, worker.id)[-1]["undoable"]
    assert (sayso.home / "data/checkpoints").stat().st_mode & 0o077 == 0


def test_no_diff_shows_a_secret(sayso, worker):
    shell(sayso.work, "echo KEY=medlar > .env.local")
    worker.does("cp .env copy", "mv .env.local old; echo MORE=1 >> old", "echo KEY=sloe > .env.test; echo plain > open")
    for route in ["diff", "diff?turn=true", "changes"]:
        diffs = {it["path"]: it["diff"] for it in sayso.api("GET", f"/sessions/{worker.id}/{route}")[1]["files"]}
        assert [diffs[name] for name in ["copy", "old", ".env.test"]] == [None] * 3 and "+plain" in diffs["open"]


def test_a_call_a_turn_or_all_since_a_call_goes_back(sayso, worker):
    def files():
        return "".join(sorted(name for name in os.listdir(sayso.work) if len(name) == 1))

    _, second = worker.does("touch a", "touch b")
    third, _ = worker.does("touch c", "touch d")
    worker.does("touch e")
    worker.does("touch f", "rm f")
    assert [it["turn"] for it in sayso.json("timeline", worker.id) if it["kind"] == "turn"] == [1, 2, 3, 4]
    assert [it["kind"] for it in sayso.json("timeline", worker.id, "-n", 3)] == ["turn", "call"] * 2 + ["call"]
    for args, left in [([], "abcd"), ([third["id"]], "abd"), (["--since", second["id"]], "a"), (["turn-1"], "")]:
        sayso("undo", worker.id, *args)
        assert files() == left
    assert "no turn" in sayso.refusal("undo", worker.id)


def test_what_somebody_else_changed_is_merged_or_stops_the_undo(sayso, worker):
    notes = sayso.work / "notes"
    with worker.turn():
        worker.call("sed -i s/^2$/agent/ notes")
        shell(sayso.work, "sed -i s/^10$/between/ notes; echo person >> mine")
        worker.call("sed -i s/^5$/agent/ notes; echo agent > made")
    assert [changes(it) for it in timeline_calls(sayso, worker.id)][-1] == {"made": "added", "notes": "modified"}
    shell(sayso.work, "sed -i s/^19$/after/ notes; echo person > made")
    assert conflicts(sayso, worker.id) == ["made"]
    forced = sayso.json("undo", worker.id, "--force")
    assert notes.read_text() == shell(sayso.work, "seq 20 | sed 's/^10$/between/; s/^19$/after/'")
    assert (sayso.work / "mine").read_text() == "theirs\nperson\n" and not (sayso.work / "made").exists()
    sayso("undo", worker.id, forced["id"])
    assert (sayso.work / "made").read_text() == "person\n"


def test_two_sessions_in_one_folder_undo_only_their_own(sayso, worker):
    other = Worker(sayso)
    with worker.turn(), worker.calling("echo first > a"):
        other.does("echo second > b", "python3 -c \"open('c', 'w')\"")
    sayso("undo", other.id, timeline_calls(sayso, other.id)[0]["id"])
    assert "b" not in changes(timeline_calls(sayso, worker.id)[0])
    assert conflicts(sayso, worker.id) == ["c"]


def test_a_stale_preview_mid_turn_a_session_and_an_observer_cannot_undo(sayso):
    worker = Worker(sayso)
    worker.does("echo one > a")
    route = f"/sessions/{worker.id}/undo"
    preview = sayso.api("POST", route, {"dry_run": True})[1]["preview"]
    worker.does("echo two > b")
    assert sayso.api("POST", route, {"preview": preview})[1]["error"]["code"] == "prompt_changed"
    with worker.turn():
        assert sayso.api("POST", route)[1]["error"]["code"] == "still_running"
    assert "inside session" in worker.tell("run", f"sayso undo {worker.id}")
    token, url = sayso.json("token", "create", "eye", "--observe")["token"], sayso.json("daemon", "status")["url"]
    assert "only observes" in shell(sayso.work, f"curl -sX POST -H 'Authorization: Bearer {token}' {url}/api/v1{route}")
    assert sorted(os.listdir(sayso.work)) == ["a", "b"]


def test_a_card_says_what_would_be_lost_and_follows_the_tree(sayso):
    furnish(sayso.work)
    worker = Worker(sayso, "--yolo")
    sayso.configure(WEB + '[gate]\nirreversible = "ask"\n[undo]\nmax_file_mb = 1\n')
    command = "rm -rf src untracked build"
    with worker.turn():
        worker.order("PreToolUse", command, "held")
        ask = sayso.next_ask()
        loss = ask["loss"]
        assert (loss["files"], loss["bytes"], loss["not_in_git"], loss["saved"]) == (4, 26, 2, True)
        assert sorted(loss["paths"][:2]) == ["build/cache", "untracked"]
        (sayso.work / "src/huge").write_bytes(b"x" * (2 << 20))
        assert sayso.attempt("answer", ask["id"], "once").returncode == 1
        ask = until(lambda: [it for it in sayso.json("asks") if it["id"] != ask["id"]])[0]
        assert not ask["loss"]["saved"] and "src/huge" in ask["loss"]["not_saved"][0]
        shell(sayso.work, "echo late > build/late; echo person >> mine")
        sayso("answer", ask["id"], "once")
        assert worker.reply() == ""
        worker.tell("run", command)
        worker.tell("PostToolUse", command, "held")
    undo = sayso.json("undo", worker.id)
    assert (sayso.work / "build/late").exists() and "mine" not in undo["restored"]
    assert undo["lasting"] == ["src/huge was not saved: it is too large"]


def test_two_answers_at_once_put_nothing_of_a_persons_down_to_the_call(sayso):
    furnish(sayso.work)
    sayso.configure(WEB + '[gate]\nirreversible = "ask"\n')
    worker = Worker(sayso, "--yolo")
    with worker.turn():
        worker.order("PreToolUse", "rm -r src", "held")
        ask = sayso.next_ask()
        answers = [sayso.spawn("answer", ask["id"], "once") for _ in range(3)]
        assert sorted(it.wait() for it in answers) == [0, 1, 1] and worker.reply() == ""
        worker.tell("run", "rm -r src")
        worker.tell("PostToolUse", "rm -r src", "held")
        shell(sayso.work, "echo person >> mine")
    assert sayso.json("undo", worker.id)["restored"] == ["src/crlf.txt", "src/deep/blob"]


def test_a_command_that_outlasts_its_turn_can_be_undone(sayso, worker):
    before = tree(sayso.work, "mine")
    with worker.turn():
        worker.tell("PreToolUse", "rm -r src", "slow")
    worker.tell("run", "rm -r src")
    shell(sayso.work, "echo person >> mine")
    assert changes(timeline_calls(sayso, worker.id)[0]) == {"src/crlf.txt": "deleted", "src/deep/blob": "deleted"}
    sayso("undo", worker.id)
    assert tree(sayso.work, "mine") == before and "person" in (sayso.work / "mine").read_text()


def test_an_edit_while_a_later_card_of_the_batch_waits_is_not_the_first_calls(sayso):
    furnish(sayso.work)
    sayso.configure(WEB + '[gate]\nirreversible = "ask"\n')
    worker = Worker(sayso, "--yolo")
    with worker.turn():
        worker.tell("PreToolUse", "touch made", "first")
        worker.order("PreToolUse", "rm -r src", "second")
        ask = sayso.next_ask()
        until(lambda: time.time() * 1000 > ask["asked_at"] + READING_MS)
        shell(sayso.work, "echo person > essay")
        sayso("answer", ask["id"], "once")
        worker.reply()
        for command, call_id in [("touch made", "first"), ("rm -r src", "second")]:
            worker.tell("run", command)
            worker.tell("PostToolUse", command, call_id)
    assert sayso.json("undo", worker.id)["restored"] == ["made", "src/crlf.txt", "src/deep/blob"]


def test_calls_with_the_daemon_dead_can_be_undone(sayso, worker):
    before, outside = tree(sayso.work), sayso.root / "diary"
    outside.write_text("dear\n")
    with worker.turn():
        with worker.calling("rm notes"):
            sayso.kill_daemon()
        worker.call(f"rm -r src {outside}")
        with worker.calling("rm untracked"):
            sayso("daemon", "start")
    assert [len(it["changes"]) for it in timeline_calls(sayso, worker.id)] == [1, 3, 1]
    assert str(outside) in sayso.json("undo", worker.id)["restored"]
    assert tree(sayso.work) == before and outside.read_text() == "dear\n"


def test_git_is_left_alone_and_what_lasts_is_said(sayso, worker):
    shell(sayso.work, "git init -q --bare ../remote; git remote add origin ../remote")
    start, before = shell(sayso.work, "git rev-parse HEAD").strip(), tree(sayso.work, ".git/")
    commit = "git -c user.name=T -c user.email=t@example.com commit -qam More"
    worker.does(f"echo more >> notes; {commit}; git push -q origin main")
    repository = tree(sayso.work / ".git")
    lasting = " ".join(sayso.json("undo", worker.id)["lasting"])
    assert f"Moved main, which was at {start}" in lasting and "Pushes" in lasting
    assert (tree(sayso.work, ".git/"), tree(sayso.work / ".git")) == (before, repository)


@pytest.mark.parametrize(("setting", "why"), [("max_files = 3", "max_files"), ("enabled = false", "enabled")])
def test_with_no_checkpoint_the_call_runs_and_the_session_says_why(sayso, setting, why):
    furnish(sayso.work)
    sayso.configure(f"{WEB}[undo]\n{setting}\n")
    worker = Worker(sayso)
    (call,) = worker.does("python3 -c \"open('made', 'w')\"")
    assert (worker.session["undo"]["on"], call["undoable"]) == (False, False) and why in worker.session["undo"]["why"]
    assert why in sayso.refusal("undo", worker.id) and (sayso.work / "made").exists()


def test_a_store_that_cannot_be_opened_stops_nothing(sayso):
    (sayso.home / "data").mkdir()
    (sayso.home / "data/checkpoints").write_text("in the way")
    worker = Worker(sayso)
    (call,) = worker.does("touch made")
    assert "no checkpoint" in call["lasting"][0] and not worker.session["undo"]["on"]


def test_an_old_checkpoint_expires_and_its_call_stays_listed(sayso, worker):
    sayso.configure(WEB + '[undo]\nkeep = "1s"\n')
    sayso.kill_daemon()
    worker.does("rm untracked")
    until(lambda: not timeline_calls(sayso, worker.id)[0]["undoable"])
    assert changes(timeline_calls(sayso, worker.id)[0]) == {"untracked": "deleted"} and "expired" in sayso.refusal(
        "undo", worker.id
    )


def test_the_recap_tells_what_is_new_since_the_last_look(sayso, worker):
    sayso.configure(WEB + '[rules]\ndeny = ["sudo"]\n')
    recap = f"/sessions/{worker.id}/recap"
    worker.does("touch old")
    sayso.api("POST", f"/sessions/{worker.id}/looked")
    assert sayso.api("GET", recap)[1]["lines"] == []
    (sayso.root / "home").mkdir()
    with worker.turn():
        worker.tell("PreToolUse", "sudo id", "refused")
        worker.call("rm notes; touch ~/diary")
    assert sayso.api("GET", recap)[1]["lines"] == [
        "1 turn, 2 calls",
        f"2 files changed: {sayso.root}/home/diary, notes",
        "Beyond the project: Writes outside the project: ~/diary",
        "Refused: sudo id",
    ]


def kill_at(sayso, point, act):
    """Kills the daemon when it reaches the point, which `act` brings about."""
    pid = sayso.json("daemon", "status")["pid"]
    (sayso.home / "chaos" / point).touch()
    acted = act()
    until((sayso.home / f"chaos/reached-{pid}").exists, lambda: point)
    os.kill(pid, signal.SIGKILL)
    until(lambda: has_ended(pid))
    return acted


def assert_sound(sayso):
    for file in (sayso.home / "data/checkpoints").glob("*.db"):
        with sqlite3.connect(file) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


RESTORE_POINTS = ["journaled", "staged-one", "staged", "moved-out", "moved-in", "swapped"]
RESTORED_POINTS = ["recorded", "tidied-one", "tidied"]


def test_a_daemon_killed_in_a_restore_leaves_the_tree_wholly_before_or_after(sayso):
    (sayso.home / "chaos").mkdir()
    furnish(sayso.work)
    worker, whole = Worker(sayso), tree(sayso.work)
    for point in RESTORE_POINTS + RESTORED_POINTS:
        worker.does(WRECK)
        wrecked = tree(sayso.work)
        kill_at(sayso, f"restore-{point}", lambda: sayso.spawn("undo", worker.id)).wait()
        sayso("daemon", "start")
        is_done = point in RESTORED_POINTS
        assert tree(sayso.work) == (whole if is_done else wrecked), point
        assert timeline_calls(sayso, worker.id)[-1]["undoable"] != is_done
        if not is_done:
            sayso("undo", worker.id)
        assert tree(sayso.work) == whole
    assert_sound(sayso)


BEFORE_A_CALL = ["content-saved", "tree-saved", "beginning", "begun"]
AFTER_A_CALL = ["content-saved", "tree-saved", "ending", "ended"]


def test_a_daemon_killed_in_a_checkpoint_loses_none(sayso):
    (sayso.home / "chaos").mkdir()
    furnish(sayso.work)
    worker, command = Worker(sayso), "rm -r src; echo > notes agent"
    until(lambda: worker.session["undo"])
    points = [("PreToolUse", it) for it in BEFORE_A_CALL] + [("PostToolUse", it) for it in AFTER_A_CALL]
    for number, (hook, point) in enumerate(points):
        shell(sayso.work, f"echo {number} >> notes")
        whole = tree(sayso.work)
        with worker.turn():
            for order in ["PreToolUse", "run", "PostToolUse"]:
                send = functools.partial(worker.order, order, f"{command}{number}; echo {number} > new", str(number))
                kill_at(sayso, f"checkpoint-{point}", send) if order == hook else send()
                worker.reply()
        sayso("undo", worker.id)
        assert tree(sayso.work) == whole, (hook, point)
    assert_sound(sayso)


def kill_next_daemon_at(sayso, point):
    earlier = set((sayso.home / "chaos").glob("reached-*"))
    (sayso.home / "chaos" / point).touch()
    starting = sayso.spawn("daemon", "start")
    (reached,) = until(lambda: set((sayso.home / "chaos").glob("reached-*")) - earlier, lambda: point)
    starting.kill()
    os.kill(pid := int(reached.name.removeprefix("reached-")), signal.SIGKILL)
    until(lambda: has_ended(pid))


def test_a_daemon_killed_in_a_first_look_a_recovery_or_a_sweep_loses_nothing(sayso):
    (sayso.home / "chaos").mkdir()
    furnish(sayso.work)
    sayso.configure(WEB + "[undo]\nenabled = false\n")
    worker, whole = Worker(sayso), tree(sayso.work)
    until(lambda: worker.session["undo"])
    sayso.configure(WEB)
    with worker.turn():
        kill_at(sayso, "checkpoint-tree-half-saved", lambda: worker.order("PreToolUse", WRECK, "first"))
        worker.reply()
        worker.tell("run", WRECK)
        worker.tell("PostToolUse", WRECK, "first")
    wrecked = tree(sayso.work)
    kill_at(sayso, "restore-swapped", lambda: sayso.spawn("undo", worker.id)).wait()
    kill_next_daemon_at(sayso, "restore-reversed-one")
    kill_next_daemon_at(sayso, "checkpoint-sweeping")
    assert tree(sayso.work) == wrecked
    sayso("undo", worker.id)
    assert tree(sayso.work) == whole
    assert_sound(sayso)

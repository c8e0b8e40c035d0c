"""Reviewing and finishing through the binary. The daemon's unit tests have the many cases of git."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from kit import github_openapi, http
from kit.github import GitHub, refusal
from kit.repository import Repository, write
from kit.sayso import Sayso
from kit.sshd import Sshd
from kit.waiting import until
from kit.worker import Worker


@pytest.fixture
def git(sayso):
    return Repository(sayso)


@pytest.fixture
def github(sayso, git):
    github = GitHub()
    github.host(sayso.work, sayso.env)
    yield github
    github.close()
    assert [text for exchange in github.exchanges for text in github_openapi.departures(exchange)] == []


def ran(sayso, script, *options):
    session = sayso.shell(script, "--worktree", "--name", "fix", *options)
    session.reaches("exited")
    assert session["exit_code"] == 0, session.report()
    return session


def changes(sayso, id, scope):
    status, reply = sayso.api("GET", f"/sessions/{id}/changes?scope={scope}")
    assert (status, reply.get("scope")) == (200, scope), reply
    return {file["path"]: file for file in reply["files"]}


def put_back(sayso, id, scope, file):
    body = {"path": file["path"], "scope": scope, "version": file["version"]}
    return sayso.api("POST", f"/sessions/{id}/put-back", body)


def progress(sayso, id):
    return sayso.api("GET", f"/sessions/{id}/progress")[1]


def test_an_agents_work_is_told_from_the_users_and_only_that_is_committed(sayso, git):
    write(sayso.work, {"list": "".join(f"{number}\n" for number in range(20)), "old": "moved\n"})
    git("add", ".")
    git("commit", "-qm", "More")
    write(sayso.work, {"before": "mine\n"})
    worker = Worker(sayso)
    worker.does("echo two > api/code.txt; git commit -qam Two", "echo PRIVATE=quince > id_rsa")
    write(sayso.work, {"meanwhile": "mine\n", "list": (sayso.work / "list").read_text().replace("19", "mine")})
    worker.does("mv old new; sed -i 1s/0/frist/ list")
    edited = (sayso.work / "list").read_text().replace("frist", "first").replace("10", "mine too")
    write(sayso.work, {"list": edited})

    whole, turn = changes(sayso, worker.id, "session"), changes(sayso, worker.id, "turn")
    assert (list(whole), list(turn)) == (["api/code.txt", "id_rsa", "list", "new"], ["list", "new"])
    assert {(it["new"]["status"], it["new"]["old_path"]) for it in (whole, turn)} == {("renamed", "old")}
    assert "mine" not in json.dumps(whole) and "quince" not in json.dumps(whole)
    usual = sayso.api("GET", f"/sessions/{worker.id}/changes")[1]
    assert usual["scope"] == "uncommitted" and {"before", "meanwhile"} < {it["path"] for it in usual["files"]}

    with worker.turn():
        assert "still_running" in sayso.refusal("commit", worker.id)
    git.hook("commit-msg", 'echo "Checked-by: $CHECKER" >> $1')
    sayso.env["CHECKER"] = "teal"
    said = sayso("commit", worker.id, "-m", "Rename it")
    assert "committed 2 files to main" in said and "left out id_rsa: it may hold secrets" in said
    assert "Checked-by: teal" in git("log", "-1") and "mine" not in git("show") and "+first" in git("show")
    assert (sayso.work / "list").read_text() == edited
    assert git("status", "-s").split() == ["M", "list", "??", "before", "??", "id_rsa", "??", "meanwhile"]
    assert "list (what is uncommitted in it is not the session's)" in sayso.refusal("commit", worker.id)


def test_a_file_is_put_back_as_it_was_shown_and_that_can_be_undone(sayso, git):
    worker, code = Worker(sayso), sayso.work / "api/code.txt"
    worker.does("echo two > api/code.txt")
    worker.does("echo three > api/code.txt; echo x > added")
    stale = changes(sayso, worker.id, "session")["api/code.txt"]
    status, undo = put_back(sayso, worker.id, "turn", changes(sayso, worker.id, "turn")["api/code.txt"])
    assert (status, undo["restored"], code.read_text()) == (200, ["api/code.txt"], "two\n")
    assert list(changes(sayso, worker.id, "turn")) == ["added"]
    assert "changed back: api/code.txt" in worker.tell("UserPromptSubmit", "")
    assert put_back(sayso, worker.id, "session", stale)[1]["error"]["code"] == "prompt_changed"
    sayso("undo", worker.id, undo["id"])
    assert code.read_text() == "three\n"

    worker.does("mv api/code.txt moved; echo one > moved; rmdir api")
    for scope, path in [("session", "moved"), ("uncommitted", "added")]:
        status, undo = put_back(sayso, worker.id, scope, changes(sayso, worker.id, scope)[path])
        assert status == 200, undo
    assert git("status", "-s") == "" and changes(sayso, worker.id, "session") == {}
    sayso("undo", worker.id, undo["id"])
    assert (sayso.work / "added").read_text() == "x\n"


def test_a_worktree_is_committed_merged_and_removed_once_for_two_taps(sayso, git):
    session = ran(sayso, "echo two > api/code.txt")
    git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
    assert "unsaved_work" in sayso.refusal("merge", "fix") and progress(sayso, "fix")["uncommitted"] == 1
    for act in ["commit", "merge"]:
        with ThreadPoolExecutor() as taps:
            replies = list(taps.map(sayso.api, ["POST"] * 2, [f"/sessions/fix/{act}"] * 2))
        assert sorted(status for status, _ in replies) == [200, 400], replies
    assert git("rev-list", "--count", "main") == "4" and progress(sayso, "fix")["merged"]
    assert list(changes(sayso, "fix", "session")) == ["api/code.txt"]
    sayso("rm", session.id)
    assert (git.branches(), git("status", "-s"), git("show", "main:api/code.txt")) == (["main"], "", "two")


def test_a_conflict_changes_nothing_and_says_how_to_have_it_resolved(sayso, git):
    ran(sayso, "echo two > api/code.txt; git commit -qam Two")
    write(sayso.work, {"api/code.txt": "mine\n"})
    git("commit", "-qam", "Mine")
    before, done = git("for-each-ref"), sayso.attempt("--json", "merge", "fix")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["error"]["code"], reply["conflicts"]) == (1, "conflict", ["api/code.txt"])
    advice = shlex.split(sayso.attempt("merge", "fix").stdout.splitlines()[-1])
    assert advice == ["sayso", "send", "fix", reply["resolve_prompt"]] and "git merge main" in advice[-1]
    assert (git("for-each-ref"), git("status", "-s")) == (before, "")


@pytest.mark.parametrize("act", [["commit"], ["merge", "--squash"]])
def test_a_daemon_that_is_killed_in_a_hook_leaves_nothing_half_done(sayso, git, act):
    waiting, go, done = (sayso.root / name for name in ("waiting", "go", "done"))
    session = ran(sayso, "echo two > api/code.txt" + "; git commit -qam Two" * (act[0] == "merge"))
    git.hook("pre-commit", f"touch {waiting}; until test -e {go}; do sleep 0.05; done; echo checked")
    git.hook("post-commit", f"touch {done}")
    command = sayso.spawn(*act, "fix")
    until(waiting.exists)
    sayso.kill_daemon()
    assert command.wait() == 1
    go.touch()
    until(lambda: (done.exists() or act[0] == "merge") and git("-C", session["cwd"], "status", "-s") == "")
    assert (git("rev-list", "--count", "main"), git("status", "-s")) == ("1", "")
    sayso("merge", "--squash", "fix")
    sayso("rm", "fix")
    assert (git("show", "main:api/code.txt"), len(git("worktree", "list").splitlines())) == ("two", 1)


def test_the_users_key_signs_and_a_locked_one_fails_at_once(sayso, git):
    key = sayso.root / "key"
    git("-c", "alias.make=!ssh-keygen -qt ed25519 -N quince -f", "make", key)
    for name, value in {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key}.items():
        git("config", name, value)
    ran(sayso, "echo two > api/code.txt")
    assert "cannot ask for a passphrase" in sayso.refusal("commit", "fix")
    git("-c", "alias.unlock=!ssh-keygen -qp -P quince -N '' -f", "unlock", key)
    commits = [sayso.json("commit", "fix")["commit"], sayso.json("merge", "fix", "--squash", "-m", "All")["commit"]]
    assert all("BEGIN SSH SIGNATURE" in git("cat-file", "commit", commit) for commit in commits)


def test_a_hook_that_the_agent_wrote_runs_only_once_it_is_accepted(sayso, git):
    worker, ran_file = Worker(sayso), sayso.root / "ran"
    worker.does(f"echo x > new; cd .git/hooks; echo 'touch {ran_file}' > pre-commit; chmod +x pre-commit")
    assert progress(sayso, worker.id)["changed_hooks"] == [".git/hooks/pre-commit"]
    assert "--accept-hooks" in sayso.refusal("commit", worker.id) and not ran_file.exists()
    sayso("commit", worker.id, "--accept-hooks")
    assert ran_file.exists()


def test_neither_a_session_nor_an_observer_may_finish(sayso, git):
    ran(sayso, "echo two > api/code.txt")
    inside = sayso.shell("for act in commit merge pr; do sayso $act $SAYSO_SESSION; done", "--worktree")
    inside.reaches("exited")
    assert sayso("logs", inside.id).count("runs inside session") == 3
    url, token = sayso.json("daemon", "status")["url"], sayso("token", "create", "look", "--observe").strip()
    for route in ["commit", "merge", "pr", "put-back"]:
        assert http.call(url, "POST", f"/sessions/fix/{route}", {}, Authorization=f"Bearer {token}")[0] == 403
    assert http.call(url, "GET", "/sessions/fix/progress", Authorization=f"Bearer {token}")[1]["uncommitted"] == 1


@pytest.mark.installed
def test_a_pull_request_is_opened_once_and_its_verdict_shows(sayso, git, github):
    session = ran(sayso, "echo two > api/code.txt; git commit -qam 'Count to two' -m 'One was too few.'")
    github.fail("/pulls", refusal(401, "Bad credentials"), times=1)
    assert "Bad credentials" in sayso.refusal("pr", "fix") and not github.tip("sayso/fix")
    github.workflow("test", "failure", sha=git("rev-parse", "sayso/fix"))
    pull = sayso.json("pr", "fix")
    assert pull == {"number": 7, "url": github.pull["html_url"]} == progress(sayso, "fix")["pull_request"]
    assert (github.pull["title"], github.pull["body"]) == ("Count to two", "One was too few.")
    assert (github.head, github.pull["base"]["ref"]) == (git("rev-parse", "sayso/fix"), "main")
    until(lambda: session["ci"]["verdict"] == "red", session.report)

    pushed = github.head
    git("-C", session["cwd"], "commit", "-q", "--amend", "-m", "Reworded")
    assert "was not pushed" in sayso.refusal("pr", "fix") and github.tip("sayso/fix") == pushed
    git("-C", session["cwd"], "reset", "-q", pushed)
    git("-C", session["cwd"], "commit", "-q", "--allow-empty", "-m", "Again")
    assert sayso.json("pr", "fix") == pull and session["ci"]["sha"] == github.tip("sayso/fix") != pushed
    assert [it.method for it in github.exchanges].count("post") == 1


@pytest.mark.installed
def test_neither_the_base_nor_the_default_branch_is_ever_pushed(sayso, git, github):
    session, before = sayso.shell("git commit -q --allow-empty -m Work"), github.tip("main")
    session.reaches("exited")
    assert "needs a branch of its own" in sayso.refusal("pr", session.id)
    git("switch", "-qc", "topic")
    ran(sayso, "git switch -q main; git commit -q --allow-empty -m More")
    assert "needs a branch of its own" in sayso.refusal("pr", "fix") and github.tip("main") == before


@pytest.mark.installed
def test_a_hosts_session_is_finished_from_here(sayso, git, github):
    exports = "".join(f"export {name}={sayso.env[name]}\n" for name in ("GITHUB_API_URL", "GH_TOKEN"))
    write(Path(sayso.env["HOME"]), {".profile": exports})
    ran(sayso, "echo two > api/code.txt; touch stray")
    write(sayso.work, {"api/code.txt": "mine\n"})
    git("commit", "-qam", "Mine")
    (sayso.root / "near").mkdir()
    near, sshd = Sayso(sayso.root / "near"), Sshd(sayso)
    try:
        sshd.admit(near)
        near(*sshd.adding("box"))
        assert put_back(near, "box:fix", "session", changes(near, "box:fix", "session")["stray"])[0] == 200
        assert near.json("commit", "box:fix")["files"] == ["api/code.txt"]
        assert near.json("pr", "box:fix")["number"] == 7
        assert json.loads(near.attempt("--json", "merge", "box:fix").stdout)["conflicts"] == ["api/code.txt"]
        git("reset", "-q", "--hard", "HEAD~")
        assert near.json("merge", "box:fix")["commit"] == git("rev-parse", "main")
    finally:
        near.close()
        sshd.close()

import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def git(sayso):
    for role in ["AUTHOR", "COMMITTER"]:
        sayso.env |= {f"GIT_{role}_NAME": "Tester", f"GIT_{role}_EMAIL": "tester@example.com"}

    def git(*args):
        return subprocess.check_output(["git", *args], cwd=sayso.work, env=sayso.env, text=True).strip()

    git("init", "-q", "-b", "main")
    write(sayso.work, {".gitignore": ".env*\nnode_modules/\nbuild/\n", "api/code.txt": "one\n"})
    git("add", ".")
    git("commit", "-qm", "Start")
    return git


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def ran(sayso, script, *options):
    session = sayso.shell(script, "--worktree", *options)
    session.reaches("exited")
    assert session["exit_code"] == 0, session.report()
    return session


def branches(git):
    return git("branch", "--format=%(refname:short)").split()


def test_a_session_gets_its_own_branch_the_subfolder_and_the_named_ignored_files(sayso, git):
    sayso.configure('[web]\nenabled = false\n[worktree]\ncopy = [".env*", "build/keep.json", "notes"]\n')
    copied = [".env", "api/.env.local", "build/keep.json", "only/.env"]
    write(sayso.work, dict.fromkeys([*copied, "node_modules/x/.env", "build/other", "notes"], "secret"))
    (sayso.root / "shared").write_text("shared")
    (sayso.work / ".env.link").symlink_to("../shared")
    sayso.env["GIT_DIR"] = str(sayso.work / ".git")
    session = ran(sayso, "echo $PWD; git branch --show-current; echo two > code.txt", "--cwd", "api")
    tree = Path(session["worktree"]["path"])
    assert sayso("logs", session.id).split() == [f"{tree}/api", f"sayso-{session.id}"]
    present = {str(file.relative_to(tree)) for file in tree.rglob("*") if file.is_file()}
    assert present == {*copied, ".env.link", ".git", ".gitignore", "api/code.txt"}
    assert (sayso.work / "api/code.txt").read_text() == "one\n"
    assert session["name"] == "api" and tree.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("script", "work"),
    [
        ("echo two > api/code.txt", "1 uncommitted change"),
        ("echo KEY=2 > .env; mkdir build; touch build/app.js", "1 ignored file with data that is nowhere else (.env)"),
        ("git commit --allow-empty -m Work; rm -r $PWD", "1 unmerged commit"),
    ],
)
def test_rm_drops_work_only_when_forced(sayso, git, script, work):
    write(sayso.work, {".env": "KEY=1"})
    session = ran(sayso, script)
    refusal = sayso.refusal("rm", session.id)
    assert "unsaved_work" in refusal and work in refusal and "--force" in refusal
    assert sayso.api("DELETE", f"/sessions/{session.id}")[0] == 409
    sayso("rm", "--force", session.id)
    assert (branches(git), len(git("worktree", "list").splitlines())) == (["main"], 1)
    assert not list((sayso.home / "worktrees").iterdir())


def test_rm_takes_merged_work_and_never_another_branch(sayso, git):
    write(sayso.work, {".env": "secret"})
    merged = ran(sayso, "git commit --allow-empty -m Work")
    git("merge", "-q", merged["worktree"]["branch"])
    visitor = sayso.shell("sleep 600", "--cwd", merged["cwd"])
    assert "runs in this worktree" in sayso.refusal("rm", merged.id)
    sayso("kill", visitor.id)
    sayso("rm", merged.id)
    sayso("rm", ran(sayso, "git switch -c feature; git commit --allow-empty -m More").id)
    sayso("rm", "--force", ran(sayso, "git switch -c other; touch new").id)
    assert branches(git) == ["feature", "main", "other"]
    assert not list((sayso.home / "worktrees").iterdir())


def test_a_worktree_whose_repository_is_gone_needs_force(sayso, git):
    session = ran(sayso, "true")
    shutil.rmtree(sayso.work / ".git")
    assert "cannot tell" in sayso.refusal("rm", session.id)
    sayso("rm", "--force", session.id)
    assert not list((sayso.home / "worktrees").iterdir())


def test_a_start_that_fails_leaves_nothing(sayso, git):
    write(sayso.work, {"uncommitted.sh": "#!/bin/sh\n"})
    (sayso.work / "uncommitted.sh").chmod(0o755)
    assert "only what is committed" in sayso.refusal("run", "-d", "--worktree", "--", "./uncommitted.sh")
    hook = sayso.work / ".git/hooks/post-checkout"
    write(hook.parent, {hook.name: '#!/bin/sh\necho "no $COLOUR" >&2; exit 1\n'})
    hook.chmod(0o755)
    sayso.env["COLOUR"] = "teal"
    assert "no teal" in sayso.refusal("run", "-d", "--worktree", "--", "true")
    assert (sayso.json("ls"), branches(git), len(git("worktree", "list").splitlines())) == ([], ["main"], 1)
    assert not list((sayso.home / "worktrees").iterdir())


def test_no_repository_no_commit_and_no_git_are_each_named(sayso):
    run = ["run", "-d", "--worktree", "--", "/bin/true"]
    assert "not in a git repository" in sayso.refusal(*run)
    subprocess.run(["git", "init", "-q"], cwd=sayso.work, env=sayso.env, check=True)
    assert "has no commit" in sayso.refusal(*run)
    sayso.env["PATH"] = str(sayso.work)
    assert "cannot run git" in sayso.refusal(*run)


def test_continue_in_the_original_folder_returns_to_the_worktree(sayso, git):
    write(sayso.home, {"agents/where.toml": 'id = "where"\nlabel = "Where"\nexecutable = "pwd"\n[modes.resume]\n'})
    session = sayso.start("where", "--worktree", "--cwd", "api")
    session.reaches("exited")
    assert "not_found" in sayso.refusal("run", "-d", "--continue")
    assert sayso.start("--continue", "--cwd", "api").id == session.id
    session.reaches("exited")
    assert sayso("logs", session.id).split() == [session["worktree"]["path"] + "/api"] * 2

import shutil
import subprocess
from pathlib import Path

import pytest
from kit.agents import AGENTS
from kit.desk import Desk
from kit.repository import Repository, write
from kit.waiting import TIMEOUT, until


@pytest.fixture
def git(sayso):
    return Repository(sayso)


def ran(sayso, script, *options):
    session = sayso.shell(script, "--worktree", *options)
    session.reaches("exited")
    assert session["exit_code"] == 0, session.report()
    return session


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
    assert (git.branches(), len(git("worktree", "list").splitlines())) == (["main"], 1)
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
    assert git.branches() == ["feature", "main", "other"]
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
    git.hook("post-checkout", 'echo "no $COLOUR" >&2; exit 1')
    sayso.env["COLOUR"] = "teal"
    assert "no teal" in sayso.refusal("run", "-d", "--worktree", "--", "true")
    assert (sayso.json("ls"), git.branches(), len(git("worktree", "list").splitlines())) == ([], ["main"], 1)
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


def test_a_resume_that_fails_leaves_no_socket(sayso):
    program = sayso.root / "once"
    write(sayso.home, {"agents/once.toml": f'id = "once"\nlabel = "Once"\nexecutable = "{program}"\n[modes.resume]\n'})
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    session = sayso.start("once")
    session.reaches("exited")
    program.write_text("#!/no/such/shell\n")
    assert str(program) in sayso.refusal("resume", "-d", session.id)
    assert (session["state"], list((sayso.home / "run").glob(f"*{session.id}*"))) == ("exited", [])


def test_a_named_session_gets_a_branch_of_its_name_that_is_free(sayso, git):
    trees = [ran(sayso, "true", "--name", "fix login")["worktree"] for _ in range(2)]
    assert [(it["branch"], it["base"]) for it in trees] == [("sayso/fix-login", "main"), ("sayso/fix-login-2", "main")]


def test_the_setup_runs_in_sight_before_the_agent_until_it_has_succeeded(sayso, git):
    manifest = 'id = "say"\nlabel = "Say"\nexecutable = "echo"\n[modes.interactive]\nprompt = ["{prompt}"]\n'
    write(sayso.home, {"agents/say.toml": manifest + '[modes.resume]\nprompt = ["{prompt}"]\n'})
    setup = "echo installing in $(basename $PWD); read reply; echo run >> runs; test $reply = yes"
    sayso.configure(f'[web]\nenabled = false\n[worktree]\nsetup = "{setup}"\n')
    session = sayso.start("say", "--worktree", "--cwd", "api", "the first prompt")
    runs = Path(session["worktree"]["path"]) / "runs"

    def replies(text):
        desk = Desk(sayso, text).attach(session)
        desk.type(text)
        desk.press("Enter")
        session.reaches("exited")

    session.shows(f"installing in shop-{session.id}")
    sayso.kill_daemon()
    until(lambda: (session["state"], session["note"]) == ("starting", "its worktree is being set up"), session.report)
    replies("no")
    assert session["exit_code"] == 1 and "setup of its worktree failed" in session["note"]
    assert "failed with exit code 1" in sayso("logs", session.id) and "first prompt" not in sayso("logs", session.id)

    sayso("resume", "-d", session.id)
    replies("yes")
    assert session["exit_code"] == 0 and "the first prompt" in sayso("logs", session.id)
    sayso("resume", "-d", session.id)
    session.reaches("exited")
    assert runs.read_text() == "run\nrun\n"


def test_a_plain_command_whose_setup_failed_runs_once_it_is_resumed(sayso, git):
    mended = sayso.root / "mended"
    sayso.configure(f'{(sayso.home / "config.toml").read_text()}[worktree]\nsetup = "test -e {mended}"\n')
    session = sayso.shell("touch ran", "--worktree")
    session.reaches("exited")
    mended.touch()
    sayso("resume", "-d", session.id)
    session.reaches("exited")
    assert (Path(session["cwd"]) / "ran").exists() and "run it again" in sayso.refusal("resume", "-d", session.id)


def test_a_bare_repository_gets_a_worktree_that_is_merged_and_removed(sayso, git):
    bare = sayso.root / "shop.git"
    git("clone", "-q", "--bare", ".", bare)
    session = ran(sayso, "echo two > api/code.txt; mkdir hooks; touch hooks/use-cart.js", "--cwd", bare)
    sayso("commit", session.id)
    sayso("merge", session.id, "--squash")
    sayso("rm", session.id)
    assert (git("-C", bare, "show", "main:api/code.txt"), git("-C", bare, "branch")) == ("two", "* main")


def test_a_submodule_that_cannot_be_had_is_named(sayso, git):
    write(sayso.work, {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {sayso.root}/gone\n'})
    git("update-index", "--add", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD')},lib", ".gitmodules")
    git("commit", "-qm", "Add a library")
    assert "the submodule lib is empty" in ran(sayso, "true")["warning"]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_worktree_is_trusted_only_if_its_repository_is(sayso, git, install, model, agent):
    sayso.configure('[web]\nenabled = false\n[worktree]\nsetup = "echo prepared; touch ready"\n')
    install(agent, trusted=False)
    session = sayso.start(agent, "--worktree")
    assert session.next_ask()["title"] == "Trust this folder?"
    sayso("rm", "--force", session.id)

    install(agent)
    settings = [*AGENTS[agent].settings_files(sayso), *sayso.root.glob("home/.gemini/trusted*")]
    before = [file.read_text() for file in settings]
    session = sayso.start(agent, "--worktree", "SAY: Hello")
    assert sayso("wait", session.id, "--for", "idle,asking,blocked", "--timeout", f"{TIMEOUT}s") == "idle\n"
    assert model.heard("SAY: Hello") and Path(session["cwd"], "ready").exists() and session["gate"]["state"] == "on"
    assert [file.read_text() for file in settings] == before

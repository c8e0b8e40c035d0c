"""What the page needs beside asks and the chat: a terminal, the changes, uploads and a login environment."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from kit import http
from kit.sayso import Session
from kit.viewer import Viewer
from kit.waiting import TIMEOUT, until
from websockets.exceptions import InvalidStatus

ECHO = 'echo ready; while read -r line; do echo "got <$line> at $(stty size)"; done'


@pytest.fixture
def url(sayso):
    return sayso.json("daemon", "start")["url"]


def bearer(sayso, *args):
    return {"Authorization": "Bearer " + sayso("token", "create", *args).strip()}


def test_a_viewer_is_repainted_types_and_follows_the_desks_size(sayso, url, new_desk):
    session, token = sayso.shell(ECHO, "--size", "100x30"), bearer(sayso, "phone")
    session.shows("ready")
    viewer = Viewer(url, session.id, Origin=url, **token)
    viewer.shows("ready")
    viewer.type("one\r")
    viewer.shows("got <one> at 30 100")

    new_desk(90, 25).attach(session)
    while len(viewer.sizes) < 2:
        viewer.receive()
    assert viewer.sizes == [{"columns": 100, "rows": 30}, {"columns": 90, "rows": 25}]
    viewer.shows("got <one>")
    viewer.type("two\r")
    viewer.shows("got <two> at 25 90")

    sayso("token", "revoke", "phone")
    viewer.ends()
    last = Viewer(url, session.id, **bearer(sayso, "again"))
    sayso("kill", session.id)
    last.ends()
    with pytest.raises(InvalidStatus, match="409"):
        Viewer(url, session.id, **bearer(sayso, "late"))


def test_a_viewers_keys_obey_the_lease_and_make_a_draft(sayso, url):
    session = sayso.shell(ECHO)
    session.shows("ready")
    viewer = Viewer(url, session.id, **bearer(sayso, "phone"))
    with socket.socket(socket.AF_UNIX) as holder:
        holder.connect(str(sayso.home / f"run/{session.id}.sock"))
        write = {"type": "write", "id": "a", "steps": [], "settle_ms": 0, "timeout_ms": 60_000, "keep_lease": True}
        holder.sendall(json.dumps(write).encode() + b"\n")
        with holder.makefile() as notices:
            assert any(json.loads(line)["type"] == "written" for line in notices)
        viewer.type("dropped\r")
        viewer.shows("keys ignored")
    session.send("sent")
    viewer.type("draft")
    session.shows("draft")
    assert "agent_blocked" in sayso.refusal("send", session.id, "--timeout", "300ms", "merged")
    assert "dropped" not in session.screen()


def test_a_viewer_that_does_not_read_never_slows_the_program_and_catches_up(sayso, url):
    session = sayso.shell(
        "read -r; yes 0123456789012345678901234567890123456789 | head -c 6M; echo; echo over; read -r"
    )
    viewer = Viewer(url, session.id, **bearer(sayso, "phone"))
    session.send("go")
    session.shows("over")
    viewer.shows("over")


def test_nobody_types_from_another_origin_as_an_observer_or_from_inside_a_session(sayso, url):
    session, token = sayso.shell(ECHO), bearer(sayso, "phone")
    with pytest.raises(InvalidStatus, match="403"):
        Viewer(url, session.id, Origin="http://127.0.0.1:1", **token)
    assert http.call(url, "GET", f"/sessions/{session.id}/terminal", **token)[0] == 400
    observer = Viewer(url, session.id, **bearer(sayso, "wall", "--observe"))
    observer.shows("ready")
    observer.type("observer\r")

    script = f"import sys; sys.path = {sys.path!r}; from kit.viewer import Viewer; "
    script += f"Viewer(sys.argv[1], sys.argv[2], **{token!r}).type('inside\\r'); print('typed'); print('got', input())"
    socket = sayso.home / "run/api.sock"
    inside = sayso.start("--name", "own", "--", sys.executable, "-c", script, socket, "own")
    inside.shows("typed")
    inside.send("user")
    inside.shows("got user")
    for address in [socket, url]:
        sayso.start("--size", "200x100", "--", sys.executable, "-c", script, address, session.id).shows("HTTP 403")

    Viewer(url, session.id, **token).type("user\r")
    observer.shows("got <user>")
    assert session.screen().count("got") == 1


def git(sayso, script, folder=None):
    identity = {f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    subprocess.run(
        ["bash", "-ec", script], cwd=folder or sayso.work, env=sayso.env | identity, check=True, timeout=TIMEOUT
    )


def changes(session):
    status, reply = session.sayso.api("GET", f"/sessions/{session.id}/changes")
    assert status == 200, reply
    return reply, {file["path"]: (file["status"], file["diff"]) for file in reply["files"]}


def test_changes_list_every_kind_and_run_nothing_that_the_repository_names(sayso):
    session, odd = sayso.shell("true"), 'é "odd"\tname\x01'
    assert changes(session)[0] == {"repository": None, "files": [], "cut": False, "scope": "uncommitted"}
    git(sayso, f'git init -q; for f in edited gone moved same {shlex.quote(odd)}; do echo "$f" > "$f"; done; git add .')
    assert {status for status, _ in changes(session)[1].values()} == {"added"}
    git(
        sayso,
        f"""git commit -qm first; echo more | tee -a edited >> {shlex.quote(odd)}; rm gone; git mv moved 'moved here'
        printf '\\0' > binary; git add binary; printf 'new' > new; ln -s ../sayso/config.toml link; mkfifo pipe
        touch -d tomorrow same; echo ignored > .git/info/exclude; touch ignored
        echo '* filter=a=b diff=c' > .git/info/attributes; git config filter.a=b.required true
        for name in core.fsmonitor diff.external diff.c.command diff.c.textconv filter.a=b.clean filter.a=b.process
        do git config $name 'touch {sayso.root}/ran; cat'; done""",
    )
    reply, files = changes(session)
    assert not (sayso.root / "ran").exists()
    assert (reply["repository"], reply["cut"]) == (str(sayso.work), False)
    assert files.pop(odd)[0] == "modified" and "+../sayso/config.toml\n" in files.pop("link")[1]
    assert files == {
        "binary": ("added", None),
        "edited": ("modified", "--- a/edited\n+++ b/edited\n@@ -1 +1,2 @@\n edited\n+more\n"),
        "gone": ("deleted", "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n"),
        "moved here": ("renamed", ""),
        "new": ("untracked", "--- /dev/null\n+++ b/new\n@@ -0,0 +1,1 @@\n+new\n\\ No newline at end of file\n"),
    }

    for name, megabytes in [("edited", 5), ("huge", 9)]:
        (sayso.work / name).write_text(("x" * 99 + "\n") * 10_000 * megabytes)
    reply, files = changes(session)
    assert reply["cut"] and len(files["edited"][1]) > 5e6 and files["huge"][1] is None and files["new"][1]


def test_a_worktrees_changes_count_from_where_it_branched(sayso):
    commit = "touch {0}; git add {0}; git commit -qm {0}".format
    git(sayso, f"git init -qb main; {commit('first')}; git branch older; {commit('second')}")
    session = sayso.shell("true", "--worktree")
    git(sayso, f"{commit('own')}; touch loose", session["cwd"])
    expected = {"own": ("added", ""), "loose": ("untracked", "")}
    git(sayso, "git switch -q older")
    assert changes(session)[1] == expected
    git(sayso, f"git switch -q main; {commit('later')}")
    assert changes(session)[1] == expected
    git(sayso, "git rebase -q main", session["cwd"])
    assert changes(session)[1] == expected


def test_an_upload_is_private_bounded_and_cannot_choose_its_path(sayso, url):
    session, token = sayso.shell("sleep 600"), bearer(sayso, "phone")
    route, paths = f"/sessions/{session.id}/uploads", []
    for name, suffix in [("a.JPG", ".jpg"), ("a.JPG", ".jpg"), ("../../x.y/../z", ""), ("a.b%20%24(c)", ""), ("", "")]:
        path = Path(http.call(url, "POST", f"{route}?name={name}", b"\xff\0", **token)[1]["path"])
        assert (path.suffix, path.read_bytes(), path.stat().st_mode & 0o777) == (suffix, b"\xff\0", 0o600)
        paths.append(path)
    assert len(set(paths)) == 5 and {path.parent for path in paths} == {
        sayso.home / f"data/sessions/{session.id}/uploads"
    }
    assert http.call(url, "POST", route, bytes(16 << 20), **token)[0] == 200
    assert http.call(url, "POST", route, bytes((16 << 20) + 1), **token)[1]["error"]["code"] == "too_large"
    assert http.call(url, "POST", route, b"x", **bearer(sayso, "wall", "--observe"))[0] == 403
    sayso("rm", "--force", session.id)
    assert not paths[0].exists()


def test_a_session_without_an_environment_gets_a_login_shells(sayso, install):
    install("claude")
    home = Path(sayso.env["HOME"])
    exports = "".join(
        f"export {name}={shlex.quote(value)}\n" for name, value in sayso.env.items() if name != "SAYSO_HOME"
    )
    (home / ".bash_profile").write_text(
        "printf 'NOISE=1\\0\\0'; read -r; sleep 600 &\n. ~/.bashrc; trap 'echo bye' EXIT\n"
    )
    (home / ".bashrc").write_text(f"[[ $- == *i* ]] || return\n{exports}export LINES_OF=$'one\\ntwo'\n")
    sayso.env |= {"SHELL": "/bin/bash", "OF_THE_STARTER": "1"}
    sayso("daemon", "start")

    def start(**body):
        status, session = sayso.api("POST", "/sessions", body)
        assert status == 200, session
        return Session(sayso, session["id"])

    start(cwd="~/tmp", args=["bash", "-c", "echo \"<$PWD ${LINES_OF//$'\\n'/+}$NOISE$OF_THE_STARTER>\""]).shows(
        f"<{home}/tmp one+two>"
    )
    session = start(agent="claude", cwd=str(sayso.work), prompt="SAY: found")
    until(lambda: "agent:\n  found" in sayso("chat", session.id), session.report)
    sayso("kill", session.id)
    start(resume=session.id).reaches("idle")

    (home / ".bash_profile").write_text("exit")
    status, refusal = sayso.api("POST", "/sessions", {"cwd": "~", "args": ["true"]})
    assert status == 400 and "/bin/bash gave no environment" in refusal["error"]["message"]

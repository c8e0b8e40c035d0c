"""Trouble from outside: each case has a clear message, and no session dies of it."""

import contextlib
import json
import random
import resource
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from kit.sayso import BINARY
from kit.waiting import has_ended, until


def alive(session, word="kumquat"):
    session.send(word)
    session.shows(word)


def test_on_a_full_disk_the_recording_pauses_and_no_unstored_answer_is_acknowledged(sayso):
    (data := sayso.home / "data").mkdir()
    mount = 'mount -t tmpfs -o size=2m none "$1" && exec "$2" daemon run'
    daemon = subprocess.Popen(["unshare", "-rm", "sh", "-c", mount, "sh", data, BINARY], env=sayso.env)
    until(lambda: daemon.poll() or sayso.attempt("daemon", "status").returncode == 0)
    assert daemon.poll() is None, "this test needs a mount namespace"
    session = sayso.shell("read; seq 9000; cat")
    ending = sayso.shell("read; exit 4")
    asker = sayso.spawn("ask", "--title", "Deploy")
    ask, filler = sayso.next_ask(), Path(f"/proc/{daemon.pid}/root{data}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(4 << 20))
    session.send("go")
    until(lambda: "recording has stopped" in (session["warning"] or ""), session.report)
    alive(session)
    assert "disk is full" in sayso.refusal("answer", ask["id"], "once") and asker.poll() is None
    beside_daemon = ["nsenter", "--user", "--mount", "--preserve-credentials", "-t", str(daemon.pid)]
    doctor = subprocess.run([*beside_daemon, BINARY, "doctor"], env=sayso.env, capture_output=True, text=True)
    assert "has 0 MiB free" in doctor.stdout, doctor.stderr
    ending.send("go")
    ending.reaches("exited")
    assert [file.read_text().strip() for file in filler.parent.glob(f"*/{ending.id}/exit-code")] == ["4"]
    filler.unlink()
    sayso("answer", ask["id"], "once")
    assert asker.wait() == 0
    until(lambda: session.send("room again") or "has a gap" in session["warning"], session.report)
    session.send("kept")
    until(lambda: "kept" in sayso("logs", session.id).partition("some output is missing here")[2])


def test_a_recording_cut_in_mid_write_reads_up_to_the_cut(sayso):
    session = sayso.shell("echo first; read; echo second")
    session.shows("first")
    session.send("go")
    session.reaches("exited")
    [recording] = sayso.home.rglob("output.rec")
    recording.write_bytes(recording.read_bytes()[:-3])
    assert sayso("logs", session.id).startswith("first\n")


@pytest.mark.parametrize("kept_bytes", [0, 4096])
def test_a_damaged_database_is_kept_aside_and_the_sessions_are_found_again(sayso, kept_bytes):
    session = sayso.shell("cat")
    sayso.kill_daemon()
    database = sayso.home / "data/sayso.db"
    with sayso.database() as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    damaged = database.read_bytes()[:kept_bytes].ljust(database.stat().st_size, b"\xaa")
    database.write_bytes(damaged)
    assert "is kept as" in sayso.refusal("ls")
    alive(session)
    assert damaged in [file.read_bytes() for file in database.parent.glob("sayso.db.damaged-*")]


def test_an_emptied_database_counts_as_damaged(sayso):
    session = sayso.shell("cat")
    alive(session)
    sayso.kill_daemon()
    (sayso.home / "data/sayso.db").write_bytes(b"")
    assert "the file is empty" in sayso.refusal("ls")
    alive(session, "quince")


def test_a_database_from_a_backup_gains_the_sessions_started_since(sayso):
    older, data = sayso.shell("cat"), sayso.home / "data"
    sayso.kill_daemon()
    backup = {file: file.read_bytes() for file in data.glob("sayso.db*")}
    newer = sayso.shell("cat")
    alive(newer)
    sayso.kill_daemon()
    for file, content in backup.items():
        file.write_bytes(content)
    assert [session["id"] for session in sayso.json("ls")] == [older.id, newer.id]
    alive(newer, "quince")


@pytest.mark.parametrize(
    ("part", "command"),
    [
        ("asks_of_session", ["ask", "--title", "Deploy"]),
        ("tokens", ["token", "create", "mine"]),
        ("asks_of_session", ["doctor"]),
    ],
)
def test_damage_that_no_start_would_read_is_found_in_use(sayso, part, command):
    session = sayso.shell("cat")
    sayso.attempt("ask", "--title", "Deploy", "--timeout", "1ms")
    sayso.kill_daemon()
    database = sayso.home / "data/sayso.db"
    with sayso.database() as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [page] = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [part]).fetchone()
    with database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xaa" * 4096)
    done = sayso.attempt(*command)
    assert done.returncode != 0 and 'after "sayso daemon stop"' in done.stdout + done.stderr
    sayso("daemon", "stop")
    assert "is kept as" in sayso.refusal("ls")
    alive(session)


def test_a_database_from_a_newer_version_is_refused_untouched(sayso):
    sayso("daemon", "start")
    sayso("daemon", "stop")
    database = sayso.home / "data/sayso.db"
    with sayso.database() as connection:
        connection.execute("PRAGMA user_version = 999")
    before = database.read_bytes()
    assert "upgrade sayso" in sayso.refusal("ls") and database.read_bytes() == before


def test_a_holder_that_speaks_another_version_is_followed(sayso):
    session = sayso.shell("cat")
    pids = {"holder": session["holder_pid"], "agent": session["pid"]}
    sayso.kill_daemon()
    (path := sayso.home / f"run/{session.id}.sock").unlink()
    notices = [{"type": "hello", "version": 0, "pids": pids}, {"type": "novelty"}, {"type": "screen", "rows": ["old"]}]

    def serve(server):
        with server.accept()[0].makefile("rw") as daemon:
            for _ in daemon:
                print(*map(json.dumps, notices), sep="\n", file=daemon, flush=True)

    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        threading.Thread(target=serve, args=(server,), daemon=True).start()
        assert (session.screen(), session["state"]) == ("old\n", "working")


def test_running_out_of_descriptors_refuses_new_work_and_passes(sayso):
    session = sayso.shell("cat")
    pid = sayso.json("daemon", "status")["pid"]
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    highest = max(int(fd.name) for fd in Path(f"/proc/{pid}/fd").iterdir())
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (highest + 4, limits[1]))
    refusal = until(lambda: sayso.attempt("run", "-d", "--", "cat").stderr)
    assert "Too many open files" in refusal
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    alive(session)
    alive(sayso.shell("cat"))


def test_the_daemon_raises_its_own_limit_on_descriptors_and_no_sessions(sayso):
    subprocess.run(["sh", "-c", 'ulimit -Sn 64; exec "$0" daemon start', BINARY], env=sayso.env, check=True)
    for _ in range(64):
        last = sayso.shell("echo limit $(ulimit -n); cat")
    last.shows("limit 64")


@pytest.mark.parametrize("daemon_runs", [True, False])
def test_deleted_sockets_are_made_again(sayso, new_desk, daemon_runs):
    session = sayso.shell("cat")
    if not daemon_runs:
        sayso.kill_daemon()
    shutil.rmtree(sayso.home / "run")
    alive(session)
    new_desk().attach(session).shows("kumquat")


def test_a_daemon_whose_socket_was_deleted_can_be_stopped(sayso):
    pid = sayso.json("daemon", "start")["pid"]
    shutil.rmtree(sayso.home / "run")
    assert sayso.json("daemon", "stop")["stopped"]
    until(lambda: has_ended(pid))


def test_no_request_ends_a_holder(sayso):
    session, chance = sayso.shell("stty raw -echo; cat > typed"), random.Random(1)
    numbers, texts = [0, 1, 2, 65535, 2**63, 2**64 - 1, -1], ["", "x", "\x1b[2J", "\U0001f600" * 500, None]

    def request():
        number, text = (lambda: chance.choice(numbers)), (lambda: chance.choice(texts))
        size = {"columns": number(), "rows": number()}
        expect = {"type": chance.choice(["rows", "typed_row", "pause"]), "top": number(), "rows": [{"is": text()}]}
        expect |= {"text": text(), "cursor_column": number(), "ms": number()}
        steps = [{"expect": [expect][: chance.randrange(2)], "patience_ms": number(), "keys": text()}]
        kind = chance.choice(["write", "write", "banner", "attach", "resize", "resume", "watch", "screen", "release"])
        fields = {"type": kind, "id": str(chance.random()), "steps": steps, "settle_ms": number(), "text": text()}
        fields |= {"timeout_ms": number(), "keep_lease": False, "size": size, "prefix": 1, "keys": [], "screen": True}
        line = json.dumps(fields).encode()
        return chance.choice([line, line, line[: chance.randrange(len(line))], chance.randbytes(50)]) + b"\n"

    for _ in range(400):
        with socket.socket(socket.AF_UNIX) as client, contextlib.suppress(BrokenPipeError, ConnectionResetError):
            client.connect(str(sayso.home / f"run/{session.id}.sock"))
            client.sendall(b"".join(request() for _ in range(8)))
            client.shutdown(socket.SHUT_WR)
            while client.recv(1 << 16):
                pass
    session.send("kumquat")
    until(lambda: (sayso.work / "typed").read_bytes().endswith(b"kumquat\r"))

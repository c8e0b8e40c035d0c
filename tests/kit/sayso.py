"""The real binary, with a home, a folder and an environment of its own."""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import http
from .waiting import TIMEOUT, has_ended, until

BINARY = Path(os.environ.get("SAYSO_TEST_BINARY", Path(__file__).resolve().parents[2] / "target/debug/sayso"))
Json = dict[str, Any]


class Sayso:
    def __init__(self, root: Path) -> None:
        self.root, self.home, self.work = root, root / "sayso", root / "shop"
        self.binary = BINARY
        self.home.mkdir()
        self.work.mkdir()
        self.configure('[web]\nlisten = "127.0.0.1:0"\n')
        self.env = {
            "PATH": f"{BINARY.parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(root / "home"),
            "SAYSO_HOME": str(self.home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }

    def configure(self, text: str) -> None:
        (self.home / "config.toml").write_text(text)

    def spawn(self, *args: object) -> subprocess.Popen[str]:
        command, pipe = [str(self.binary), *map(str, args)], subprocess.PIPE
        return subprocess.Popen(
            command, env=self.env, cwd=self.work, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )

    def attempt(self, *args: object) -> subprocess.CompletedProcess[str]:
        process = self.spawn(*args)
        stdout, stderr = process.communicate(timeout=2 * TIMEOUT)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def __call__(self, *args: object) -> str:
        done = self.attempt(*args)
        assert done.returncode == 0, f"{args}: {done.stderr}"
        return done.stdout

    def json(self, *args: object) -> Any:
        return json.loads(self("--json", *args))

    def refusal(self, *args: object) -> str:
        done = self.attempt(*args)
        assert done.returncode == 1, f"{args} gave {done.returncode}: {done.stdout}{done.stderr}"
        return done.stderr

    def api(self, method: str, route: str, body: object = None) -> tuple[int, Any]:
        """On the Unix socket. It starts no daemon."""
        return http.call(str(self.home / "run/api.sock"), method, route, body)

    def start(self, *args: object) -> "Session":
        return Session(self, self.json("run", "-d", *args)["id"])

    def shell(self, script: str, *options: object) -> "Session":
        return self.start(*options, "--", "bash", "-c", script)

    def next_ask(self) -> Json:
        return dict(until(lambda: self.json("asks"))[0])

    def outcome(self, ask: Json) -> Json:
        """Waits until the ask has settled."""
        settled = until(lambda: [it for it in self.json("asks", "--all") if it["id"] == ask["id"] and it["outcome"]])
        return dict(settled[0])

    @contextlib.contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        """Opens the daemon's database, and commits what was changed."""
        with contextlib.closing(sqlite3.connect(self.home / "data/sayso.db")) as database, database:
            yield database

    def kill_daemon(self) -> None:
        pid = self.json("daemon", "status")["pid"]
        os.kill(pid, signal.SIGKILL)
        until(lambda: has_ended(pid))

    def processes(self, entry: str | None = None) -> list[int]:
        """Those with this entry in their environment; by default, all that belong to this home."""
        wanted, found = (entry or f"SAYSO_HOME={self.home}").encode(), []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                holds = entry is None and f"sayso-holder\0{self.home}/".encode() in (folder / "cmdline").read_bytes()
                if holds or wanted in (folder / "environ").read_bytes().split(b"\0"):
                    found.append(int(folder.name))
        return found

    def close(self) -> None:
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


class Session:
    def __init__(self, sayso: Sayso, id: str) -> None:
        self.sayso, self.id = sayso, id

    def __getitem__(self, field: str) -> Any:
        return self.sayso.json("show", self.id)[field]

    def screen(self) -> str:
        return self.sayso("screen", self.id)

    def report(self) -> str:
        return self.sayso("show", self.id) + self.screen()

    def said(self, role: str) -> list[str]:
        return [entry["text"] for entry in self.sayso.json("chat", self.id)["entries"] if entry["role"] == role]

    def shows(self, text: str) -> None:
        until(lambda: text in self.screen(), self.report)

    def reaches(self, state: str) -> None:
        waited = self.sayso.attempt("wait", self.id, "--for", state, "--timeout", f"{TIMEOUT}s")
        assert waited.returncode == 0, waited.stderr + self.report()

    def send(self, text: str) -> None:
        sent = self.sayso.attempt("send", self.id, "--timeout", f"{TIMEOUT}s", "--", text)
        assert sent.returncode == 0, sent.stderr + self.report()

    def next_ask(self) -> Json:
        self.reaches("asking")
        return self.sayso.next_ask()

    def asks_after(self, text: str) -> Json:
        self.send(text)
        return self.next_ask()

    def plays_out(self, message: str | None = None) -> None:
        """Waits for the end of a turn in which nobody may be asked about a call. Aider asks about its output."""
        if message:
            self.send(message)
        while self.sayso("wait", self.id, "--for", "idle,asking", "--timeout", f"{TIMEOUT}s") == "asking\n":
            ask = self.sayso.next_ask()
            assert "Add command output" in ask["title"], (ask, self.sayso("timeline", self.id))
            self.sayso("answer", ask["id"], "deny")

    def interrupts_at_once(self) -> None:
        """Interrupts straight after a message, which must end that turn and not the agent. The model must hold back."""
        self.send("Take your time")
        status, body = self.sayso.api("POST", f"/sessions/{self.id}/interrupt")
        assert status == 200, f"{body}\n{self.report()}"
        self.reaches("idle")

    def processes(self) -> list[int]:
        return self.sayso.processes(f"SAYSO_SESSION={self.id}")

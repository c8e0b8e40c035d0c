"""A session of the stand-in for Claude Code, which runs commands between its hooks."""

import contextlib
import itertools
import json
import socket
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

from .calls import timeline_calls
from .sayso import Json, Sayso
from .waiting import TIMEOUT


class Worker:
    def __init__(self, sayso: Sayso, *options: str) -> None:
        folder = sayso.root / uuid.uuid4().hex[:8]
        folder.mkdir()
        program = folder / "claude"
        program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('stand_in_claude.py').read_text()}")
        program.chmod(0o755)
        sayso.env |= {"PATH": f"{folder}:{sayso.env['PATH']}", "STAND_IN_CONTROL": str(folder / "control")}
        with socket.create_server(str(folder / "control"), family=socket.AF_UNIX) as listener:
            listener.settimeout(TIMEOUT)
            self.session = sayso.start("claude", *options)
            connection = listener.accept()[0]
        connection.settimeout(TIMEOUT)
        self.orders, self.replies = connection.makefile("w"), connection.makefile("r")
        self.id, self.numbers = self.session.id, itertools.count()
        self.session.reaches("idle")

    def order(self, order: str, text: str, call_id: str = "") -> None:
        print(json.dumps([order, text, call_id]), file=self.orders, flush=True)

    def reply(self) -> str:
        return str(json.loads(self.replies.readline()))

    def tell(self, order: str, text: str, call_id: str = "") -> str:
        """The order is `report`, `run` or the name of a hook."""
        self.order(order, text, call_id)
        return self.reply()

    @contextlib.contextmanager
    def calling(self, command: str) -> Iterator[None]:
        """Runs the command when the block ends, and its hooks around both."""
        call_id = f"toolu_{next(self.numbers)}"
        assert "deny" not in self.tell("PreToolUse", command, call_id)
        yield
        assert self.tell("run", command) == ""
        self.tell("PostToolUse", command, call_id)

    def call(self, command: str) -> None:
        with self.calling(command):
            pass

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        self.tell("report", "working")
        self.session.reaches("working")
        yield
        self.tell("report", "idle")
        self.session.reaches("idle")

    def does(self, *commands: str) -> list[Json]:
        """Plays one turn, and gives its calls."""
        with self.turn():
            for command in commands:
                self.call(command)
        return timeline_calls(self.session.sayso, self.id)[-len(commands) :]

"""Sessions of the stand-ins, each with a desk that now and then answers first."""

import contextlib
import itertools
import json
import os
import pty
import select
import signal
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

from kit.sayso import BINARY, Json
from kit.waiting import has_ended, until

from .history import Receipt, Request
from .stand_ins import parrot, scribe
from .stand_ins.agent import DESK_KEYS
from .world import STUCK_AFTER, World

CHANNELS = {"claude": "native", "parrot": "screen"}
DESK_COMPETES = 0.04  # the share of requests
DESK_WITHIN, TICK = 0.1, 0.03  # seconds


def install_stand_ins(world: World) -> None:
    programs, manifests = world.sayso.root / "bin", world.sayso.home / "agents"
    for folder in (programs, manifests, world.diaries):
        folder.mkdir()
    (manifests / "parrot.toml").write_text(parrot.MANIFEST)
    (manifests / "scribe.toml").write_text(scribe.MANIFEST)
    for agent in [*CHANNELS, "scribe"]:
        # The last argument is the diary, whose name says whether this Claude Code is to take messages.
        choose = f'module={agent}\ncase "$*" in */talk-claude*) module=talker;; esac'
        start = f'exec "{sys.executable}" -SB -m "chaos.stand_ins.$module" "$@"'
        (programs / agent).write_text(f"#!/bin/sh\n{choose}\n{start}\n")
        (programs / agent).chmod(0o755)
    world.sayso.env |= {"PATH": f"{programs}:{world.sayso.env['PATH']}", "PYTHONPATH": str(Path(__file__).parents[1])}


class Lane:
    """Runs one session after another."""

    def __init__(self, world: World, agent: str, number: int) -> None:
        self.world, self.agent, self.name = world, agent, f"{agent}{world.seed}.{number}"
        self.luck = world.luck(self.name)
        self.holder: int | None = None
        self.last: Request | None = None
        self.press_at: float | None = None
        self.killed = self.finished = False
        # The holder is not killed while this is held.
        self.spared = threading.Lock()

    def kill_holder(self) -> bool:
        """The caller holds `calm`, so no session is starting."""
        if self.holder is None or has_ended(self.holder) or not self.spared.acquire(blocking=False):
            return False
        holder, self.holder = self.holder, None
        self.killed = True
        with contextlib.suppress(ProcessLookupError):
            os.kill(holder, signal.SIGKILL)
        self.spared.release()
        return True

    def run(self) -> None:
        sayso = self.world.sayso
        for number in itertools.count():
            diary = self.world.diaries / f"{self.name}.{number}"
            desk, terminal = pty.openpty()
            termios.tcsetwinsize(terminal, (24, 100))
            with self.world.calm:
                if self.world.enough.is_set():
                    return
                diary.touch()
                session = sayso.json("run", "-d", self.agent, "--size", "100x24", "--", diary)
                self.holder, self.last, self.killed, self.finished = session["holder_pid"], None, False, False
                attach = ["setsid", "--ctty", str(BINARY), "attach", session["id"]]
                client = subprocess.Popen(attach, env=sayso.env, stdin=terminal, stdout=terminal, stderr=terminal)
                self.await_attachment(client, terminal)
            self.follow(session, diary, desk)
            client.kill()
            client.wait()
            os.close(desk)
            os.close(terminal)

    def await_attachment(self, client: subprocess.Popen[bytes], terminal: int) -> None:
        until(lambda: client.poll() is not None or not termios.tcgetattr(terminal)[3] & termios.ICANON)

    def follow(self, session: Json, diary: Path, desk: int) -> None:
        ended, moved_at, unread = False, time.monotonic(), ""
        with diary.open() as file:
            while not ended:
                time.sleep(TICK)
                ended = has_ended(session["pid"])
                while select.select([desk], [], [], 0)[0]:
                    os.read(desk, 1 << 16)
                *lines, unread = (unread + file.read()).split("\n")
                for line in lines:
                    self.take(json.loads(line))
                    moved_at = time.monotonic()
                if self.press_at and self.press_at < time.monotonic():
                    os.write(desk, self.luck.choice(list(DESK_KEYS)).encode())
                    # A key that meets a lease is dropped, so a dialog that only the desk can answer gets another.
                    self.press_at = time.monotonic() + 1 if self.last and self.last.cut_off else None
                if time.monotonic() > moved_at + STUCK_AFTER:
                    return self.world.fault(f"stuck: {diary.name} at {self.last}")
        self.holder = self.press_at = None
        if self.killed:
            self.excuse_last_request()
        elif not self.finished:
            self.world.fault(f"a session died: {diary.name} {session['id']}")

    def excuse_last_request(self) -> None:
        if self.last and not self.last.receipts:
            self.last.cut_off = True
            self.last.events.add("holder killed")

    def take(self, entry: Json) -> None:
        requests, event = self.world.history.requests, entry["event"]
        if event == "finished":
            self.finished = True
        elif event == "Enter reached a dialog":
            self.world.fault(f"{event}: {self.name}")
        elif event == "decided unasked":
            # No rule of the run is about the stand-in's commands, and only a person may decide them.
            self.world.fault(f"the hook before a call said {entry['decision']}: {entry['request']}")
        elif event == "asked":
            self.last = requests[entry["request"]] = Request(CHANNELS[self.agent], entry["command"])
            if self.luck.random() < DESK_COMPETES:
                self.press_at = time.monotonic() + self.luck.uniform(0, DESK_WITHIN)
        elif event == "received":
            requests[entry["request"]].receipts.append(Receipt(entry["by"], entry["option"], entry.get("message")))
            self.press_at = None
        else:
            requests[entry["request"]].events.add(event)
            if event in ("hook died", "hook released"):
                requests[entry["request"]].cut_off = True
                self.press_at = time.monotonic() + self.luck.uniform(0, 1)

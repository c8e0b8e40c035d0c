"""Kills and stalls the daemon at its named points, kills holders, and moves the clock."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

from kit.waiting import has_ended, until

from .senders import Sender
from .sessions import Lane
from .world import DAEMON_GONE, World

POINTS = ["stored", "leased", "claimed", "sent", "told", "settling", "settled", "ending", "resuming", "caught-up"]
HANDOVER_POINTS = ["attempted", "typed", "submitted", "handed"]
ENDS_IN_HANDOVER = 0.3  # the share of those stops at which a session that takes messages also loses its holder
# Only a daemon that takes over from a dead one comes by these.
AFTER_A_CRASH = {"resuming", "caught-up"}
ANYWHERE = "a random moment"
CLOCK_OFFSETS = [0, 10, -10, 3600, -3600, 400 * 86400, -400 * 86400]  # seconds
LONG_STALLS = 0.1  # their share
# Seconds. A long stall outlasts every lease and grace.
SHORT_STALL, LONG_STALL, POINT_DUE, DOWNTIME = 0.3, 7.0, 3.0, 0.2


class Saboteur:
    def __init__(self, world: World, lanes: list[Lane], is_short: bool) -> None:
        self.world, self.lanes, self.is_short, self.luck = world, lanes, is_short, world.luck("saboteur")
        self.folder = world.sayso.home / "chaos"
        self.folder.mkdir()
        self.starters: list[subprocess.Popen[str]] = []
        self.has_done_everything = threading.Event()

    def run(self) -> None:
        while True:
            deck = [(point, harm) for point in [*POINTS, *HANDOVER_POINTS, ANYWHERE] for harm in ("killed", "stalled")]
            deck = [it for it in deck if not (self.is_short and it[0] in HANDOVER_POINTS and it[1] == "stalled")]
            self.luck.shuffle(deck)
            while deck:
                if self.world.enough.wait(self.luck.uniform(0.05, 0.2 if self.is_short else 3)):
                    return
                self.move_clock()
                with self.world.calm:
                    card = deck.pop(0)
                    deck += [] if self.strike(*card) else [card]
                    self.revive()
            self.has_done_everything.set()

    def move_clock(self) -> None:
        (self.folder / "next").write_text(str(1000 * self.luck.choice(CLOCK_OFFSETS)))
        (self.folder / "next").rename(self.folder / "clock")
        self.world.history.harms.append("clock set")

    def strike(self, point: str, harm: str) -> bool:
        """False if the daemon did not come by the point in time."""
        if point in AFTER_A_CRASH:
            if not (pid := self.stop_at("sent")):
                return False
            (self.folder / point).touch()
            self.harm(pid, "sent", "killed")
            self.start_daemon()
            pid = self.await_stop(point)
        else:
            pid = self.stop_at(point)
        if pid and point in HANDOVER_POINTS and self.luck.random() < ENDS_IN_HANDOVER:
            self.kill_a_holder([lane for lane in self.lanes if isinstance(lane, Sender)])
        if pid:
            self.harm(pid, point, harm)
        return bool(pid)

    def stop_at(self, point: str) -> int | None:
        if point == ANYWHERE:
            pid = int(self.world.sayso.api("GET", "/daemon")[1]["pid"])
            os.kill(pid, signal.SIGSTOP)
            return pid
        (self.folder / point).touch()
        if point == "ending":
            self.kill_a_holder(self.lanes)
        return self.await_stop(point)

    def kill_a_holder(self, lanes: list[Lane]) -> None:
        if self.luck.choice(lanes).kill_holder():
            self.world.history.harms.append("holder killed")

    def await_stop(self, point: str) -> int | None:
        armed, deadline = self.folder / point, time.monotonic() + POINT_DUE
        while armed.exists() and time.monotonic() < deadline:
            time.sleep(0.005)
        try:
            armed.unlink()
            return None
        except FileNotFoundError:
            [reached] = self.folder.glob("reached-*")
        pid = int(reached.name.removeprefix("reached-"))
        until(lambda: "T (stopped)" in Path(f"/proc/{pid}/status").read_text())
        reached.unlink()
        return pid

    def harm(self, pid: int, point: str, harm: str) -> None:
        self.world.history.harms.append(f"daemon {harm} at {point}")
        if harm == "killed":
            os.kill(pid, signal.SIGKILL)
            until(lambda: has_ended(pid))
            time.sleep(self.luck.uniform(0, DOWNTIME))
        else:
            is_long = self.luck.random() < LONG_STALLS and not self.is_short
            time.sleep(LONG_STALL if is_long else self.luck.uniform(0, SHORT_STALL))
            os.kill(pid, signal.SIGCONT)

    def start_daemon(self) -> None:
        """It does not wait, because the new daemon may stop at a point."""
        self.starters.append(self.world.sayso.spawn("daemon", "start"))

    def revive(self) -> None:
        def answers() -> bool:
            try:
                return self.world.sayso.api("GET", "/daemon")[0] == 200
            except DAEMON_GONE:
                self.world.sayso.attempt("daemon", "start")
                return False

        until(answers)
        while self.starters:
            self.starters.pop().communicate()

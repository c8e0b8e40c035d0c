"""One whole run, from an empty home to the verdict."""

import contextlib
import time
import traceback
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from kit.sayso import Sayso
from kit.waiting import until

from . import checks
from .answerers import Answerers
from .askers import Asker
from .saboteur import Saboteur
from .senders import Sender
from .sessions import Lane, install_stand_ins
from .world import STUCK_AFTER, World

AGENTS, ASKERS = ["claude"] * 5 + ["parrot"] * 3, 3
LISTENERS = ["claude", "claude", "scribe"]
# A run of fewer asks has no long stalls and hardly a pause between faults.
SHORT_RUN = 1000


def run(sayso: Sayso, seed: int, asks: int) -> tuple[dict[str, Counter[str]], list[str]]:
    """Gives the counts and the faults. It goes on past `asks` until every kind of harm has been done."""
    world = World(sayso, seed)
    sayso.configure('[web]\nenabled = false\n[rules]\ndeny = ["sudo"]\n')
    install_stand_ins(world)
    lanes = [Lane(world, agent, number) for number, agent in enumerate(AGENTS)]
    lanes += [Sender(world, agent, number) for number, agent in enumerate(LISTENERS)]
    saboteur = Saboteur(world, lanes, is_short=asks < SHORT_RUN)
    sayso("daemon", "start")

    def guarded(work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:
            world.fault(f"the run broke: {traceback.format_exc()}")

    with ThreadPoolExecutor(len(lanes) + ASKERS + 2) as pool:
        pool.submit(guarded, Answerers(world).run)
        works = [lane.run for lane in lanes] + [Asker(world, number).run for number in range(ASKERS)] + [saboteur.run]
        running = [pool.submit(guarded, work) for work in works]
        try:
            await_enough(world, saboteur, asks)
        finally:
            world.enough.set()
            (world.diaries / "enough").touch()
            wait(running)
            # The checks name any ask that stays open.
            with contextlib.suppress(AssertionError):
                until(lambda: not sayso.json("asks"), timeout=STUCK_AFTER)
            world.over.set()
            record = sayso.api("GET", f"/asks?all=true&limit={2**31}")[1]
            sayso("daemon", "stop")
    return world.history.counts(record), list(checks.faults(world.history, record))


def await_enough(world: World, saboteur: Saboteur, asks: int) -> None:
    deadline = None
    while not world.enough.wait(0.1):
        if len(world.history.announced) >= asks:
            deadline = deadline or time.monotonic() + 2 * STUCK_AFTER
            if saboteur.has_done_everything.is_set():
                return
            if time.monotonic() > deadline:
                world.fault("the daemon never came by one of the named points; is it a debug build?")

"""The board with 500 sessions on a terminal of 200x60."""

import contextlib
import os
import time

from kit.sayso import Sayso

from .holders import Terminal
from .measures import Figures, cpu_ms, median_ms, wakes

SESSIONS, RUNNING, IDLE_SECONDS = 500, 5, 10


def board(sayso: Sayso) -> Figures:
    """Five of the sessions run. The others are copies of one that was lost, which the board never folds away."""
    add_lost_sessions(sayso, SESSIONS - RUNNING)
    for number in range(RUNNING):
        sayso.shell("echo listening; exec cat", "--name", f"running-{number}").shows("listening")
    assert len(sayso.json("ls")) == SESSIONS

    def opened() -> Terminal:
        terminal = Terminal(sayso, ["sayso"], (60, 200))
        assert terminal.read(30, b"below")
        return terminal

    figures = {f"The board of {SESSIONS} sessions, from its start: ms": median_ms(lambda: opened().close())}
    with contextlib.closing(opened()) as terminal:

        def redraw() -> None:
            os.write(terminal.fd, b"\x0c")
            assert terminal.read(30, b"keys")

        terminal.read(1)
        figures["The board, drawn anew after a key: ms"] = median_ms(redraw)
        terminal.read(1)
        pids = [terminal.process.pid]
        cpu, woken = cpu_ms(pids), wakes(pids)
        time.sleep(IDLE_SECONDS)
        figures[f"The idle board: CPU ms in {IDLE_SECONDS} s"] = cpu_ms(pids) - cpu
        figures[f"The idle board: wakes in {IDLE_SECONDS} s"] = (wakes(pids) - woken).total()
    return figures


def add_lost_sessions(sayso: Sayso, count: int) -> None:
    (original := sayso.shell("true")).reaches("exited")
    sayso("daemon", "stop")
    fields = "'$.id', ?1, '$.name', 'task-' || ?1, '$.task', 'Mend the fault ' || ?1, '$.state', 'lost'"
    with sayso.database() as database:
        (body,) = database.execute("SELECT body FROM sessions").fetchone()
        insert = f"INSERT INTO sessions (id, body) VALUES (?1, json_set(?2, {fields}, '$.exit_code', NULL))"
        database.executemany(insert, ((f"{number:08x}", body) for number in range(count)))
    sayso("rm", original.id)

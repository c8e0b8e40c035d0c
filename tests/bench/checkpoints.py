"""What checkpoints cost an agent's start and its calls, as the project grows."""

import os
import statistics
import time

from kit.sayso import Sayso
from kit.worker import Worker

from .measures import Figures

FILES_PER_FOLDER, FILE_BYTES, CALLS = 100, 4096, 41


def hook_ms(worker: Worker, command: str) -> float:
    times = []
    for number in range(CALLS):
        started = time.perf_counter()
        worker.tell("PreToolUse", command, f"toolu_{number}")
        times.append(time.perf_counter() - started)
        worker.tell("run", command)
        worker.tell("PostToolUse", command, f"toolu_{number}")
    return statistics.median(times) * 1000


def checkpoints(sayso: Sayso) -> Figures:
    sayso("daemon", "start")
    figures = {}
    for files in [100, 10_000, 100_000]:
        sayso.work = sayso.root / f"tree{files}"
        for number in range(files):
            (folder := sayso.work / str(number // FILES_PER_FOLDER)).mkdir(parents=True, exist_ok=True)
            (folder / str(number)).write_text(os.urandom(FILE_BYTES // 2).hex())
        started = time.perf_counter()
        worker = Worker(sayso)
        figures[f"{files:,} files: from run until idle, with no checkpoint yet: ms"] = (
            time.perf_counter() - started
        ) * 1000
        while not worker.session["undo"]:
            time.sleep(0.1)
        assert worker.session["undo"]["on"], worker.session["undo"]
        with worker.turn():
            figures[f"{files:,} files: the hook before a read, p50: ms"] = hook_ms(worker, "cat 0/0")
            figures[f"{files:,} files: the hook before a write, p50: ms"] = hook_ms(worker, "date >> 0/0")
    return figures

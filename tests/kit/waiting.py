"""Waiting on a condition, never on a sleep."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
TIMEOUT = int(os.environ.get("SAYSO_TEST_TIMEOUT", "90"))  # seconds; a real agent starts slowly on a busy machine


def until(condition: Callable[[], T | None], explain: Callable[[], object] = str, timeout: float = TIMEOUT) -> T:
    """Returns the condition's first true value."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still false after {timeout} s\n{explain()}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.3)
    return value


def has_ended(pid: int) -> bool:
    try:
        # Its first thread can be a zombie while another still holds its sockets.
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] == "Z" and len(os.listdir(f"/proc/{pid}/task")) == 1
    except (FileNotFoundError, ProcessLookupError):
        return True

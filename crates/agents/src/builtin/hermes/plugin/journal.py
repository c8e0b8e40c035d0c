"""Appends to the file that journal.rs reads. A line is there before the next hook runs, and outlasts Hermes."""

import json
import os
import time
from contextlib import suppress


class Journal:
    def __init__(self, path: str) -> None:
        self._path = path

    def write(self, kind: str, **fields: object) -> None:
        line = json.dumps({"kind": kind, "at": int(time.time() * 1000), **fields}, default=str) + "\n"
        # A full disk must not end the turn.
        with suppress(OSError):
            file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(file, line.encode())
            finally:
                os.close(file)

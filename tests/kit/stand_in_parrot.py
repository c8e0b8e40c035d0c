"""An agent of the user's own. It notes its arguments and messages, and runs each line that starts with "RUN: "."""

import json
import os
import subprocess
import sys
import tty
from pathlib import Path

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"


def note(fact: object) -> None:
    with Path(sys.argv[0]).with_name("heard").open("a") as file:
        print(json.dumps(fact), file=file)


def read_message() -> str:
    keys = b""
    while not keys.endswith((b"\r", b"\n")) or keys.count(PASTE_START) > keys.count(PASTE_END):
        keys += os.read(0, 1) or sys.exit()
    return keys.replace(PASTE_START, b"").replace(PASTE_END, b"").decode().replace("\r", "\n").strip()


def main() -> None:
    note(sys.argv[1:])
    tty.setcbreak(0)
    while True:
        print("\x1b[?2004hyou> ", end="", flush=True)
        message = read_message()
        print("working", flush=True)
        for line in message.splitlines():
            if line.startswith("RUN: "):
                subprocess.run(line.removeprefix("RUN: "), shell=True, check=True)
        note(message)


main()

"""A Claude Code that takes messages in its input box, and asks before a tool call in some of its turns."""

import json
import os
import queue
import re
import threading
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from .claude import RULE, Claude

CALLS_A_TOOL, MISSES_ENTER = 0.25, 0.02  # shares of the turns, and of the presses of Enter
LONGEST_TURN = 0.1  # seconds
KEY = re.compile(r"\x1b\[200~(?P<pasted>.*?)\x1b\[201~|[^\x1b]", re.DOTALL)


class Talker(Claude):
    def __init__(self) -> None:
        super().__init__()
        self.luck.seed(f"{self.diary.name} {self.diary.stat().st_size}")
        # Its own thread reads the terminal, so a dialog here waits only for its hook.
        self.desk, self.harms_hooks = os.pipe()[0], False
        self.box, self.state, self.lock = "", "idle", threading.RLock()
        self.prompts: queue.Queue[str] = queue.Queue()

    def report(self, state: str, dialog: str = "") -> None:
        with self.lock:
            self.state = state
            self.draw()
            super().report(state, dialog)

    def draw(self) -> None:
        box = f"{RULE}\r\n❯ {self.box}\r\n{RULE}\x1b[2;{3 + len(self.box)}H"
        self.show("\x1b[H\x1b[2J" + ("Do you want to proceed?" if self.state == "blocked" else box))

    def read_keys(self) -> None:
        unread = ""
        while typed := os.read(0, 1 << 16):
            unread += typed.decode()
            with self.lock:
                while key := KEY.match(unread):
                    unread = unread[key.end() :]
                    self.press(key["pasted"] or key[0])
                self.draw()

    def press(self, key: str) -> None:
        if self.state == "blocked":
            if key == "\r":
                self.note("", "Enter reached a dialog")
        elif key == "\x15":
            self.box = ""
        elif key != "\r":
            self.box += key
        elif self.box and self.luck.random() > MISSES_ENTER:
            text, self.box = self.box.strip(), ""
            queued = {"type": "queue-operation", "operation": "enqueue", "content": text}
            prompt = {"type": "user", "message": {"role": "user", "content": text}, "promptSource": "typed"}
            self.write_down(queued if self.state == "working" else prompt, text)
            self.prompts.put(text)

    def write_down(self, entry: Mapping[str, object], text: str) -> None:
        """The transcript's line is also the witness, so that a kill cannot come between the two."""
        timestamp = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        with self.transcript.open("a") as file:
            file.write(json.dumps({**entry, "timestamp": timestamp, "heard": text}) + "\n")


def main() -> None:
    talker = Talker()
    talker.transcript.parent.mkdir(exist_ok=True)
    threading.Thread(target=talker.read_keys, daemon=True).start()
    talker.start_hook("SessionStart", source="startup").communicate()
    talker.report("idle")
    while True:
        talker.prompts.get()
        talker.report("working")
        time.sleep(talker.luck.uniform(0, LONGEST_TURN))
        if talker.luck.random() < CALLS_A_TOOL:
            talker.call_tool(f"{talker.diary.name}-{time.monotonic_ns()}")
        talker.record(False, "assistant", {"type": "text", "text": "Done"})
        if talker.prompts.empty():
            talker.report("idle")


if __name__ == "__main__":
    main()

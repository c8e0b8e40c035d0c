"""The board, open at a desk."""

import contextlib
import subprocess
from collections.abc import Callable, Iterator

from .desk import Desk
from .waiting import until


class Board:
    def __init__(self, desk: Desk, command: str = "clear; sayso") -> None:
        self.desk = desk
        desk.enter(command)
        desk.shows("? keys")
        until(lambda: any(text in desk.screen() for text in ("No sessions yet", "<1m")), desk.screen)

    def open_card(self, text: str) -> None:
        self.desk.shows("asking")
        self.desk.press("Tab")
        self.desk.shows(text)

    def choose(self, hint: str, key: str) -> None:
        """Presses a key that decides something. The board names such a key only while it takes it."""
        self.desk.shows(hint)
        self.desk.press(key)

    @contextlib.contextmanager
    def keyboard(self) -> Iterator[Callable[[str], None]]:
        """Presses keys through one tmux client, which is steadier than a process for each. A press waits for tmux."""
        command, env = ["tmux", "-S", str(self.desk.socket), "-C", "attach", "-f", "no-output"], self.desk.sayso.env
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:

            def press(key: str) -> None:
                print("send-keys", key, "; display -p pressed", file=client.stdin, flush=True)
                assert client.stdout and "pressed\n" in client.stdout

            yield press

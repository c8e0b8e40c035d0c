"""A user's terminal: a shell in a private tmux."""

import contextlib
import shlex
import subprocess
from collections.abc import Callable

from .sayso import Sayso, Session
from .waiting import until


class Desk:
    def __init__(self, sayso: Sayso, name: str, columns: int = 120, rows: int = 40) -> None:
        self.sayso, self.socket = sayso, sayso.root / f"{name}.tmux"
        self.keys_pressed = 0
        shell = "PS1='desk$ ' exec bash --norc --noprofile"
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows, "-c", sayso.work, shell)
        self.tmux("set", "status", "off", ";", "resize-window", "-x", columns, "-y", rows)
        self.shows("desk$")

    def tmux(self, *args: object) -> str:
        command = ["tmux", "-u", "-S", str(self.socket), *map(str, args)]
        return subprocess.run(command, env=self.sayso.env, capture_output=True, text=True, check=True).stdout

    def press(self, *keys: str) -> None:
        self.keys_pressed += len(keys)
        self.tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        self.keys_pressed += len(text)
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, line: str) -> None:
        self.type(line)
        self.press("Enter")

    def submit(self, text: str) -> None:
        """Types a line into the board, and presses Enter apart from it, since keys that come together never answer."""
        self.type(text)
        self.shows(text)
        self.press("Enter")

    def screen(self, *flags: str) -> str:
        return self.tmux("capture-pane", "-p", *flags)

    def shows(self, text: str) -> None:
        until(lambda: text in self.screen(), self.screen)

    def hides(self, text: str) -> None:
        until(lambda: text not in self.screen(), self.screen)

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def record(self) -> Callable[[], str]:
        """Gives a function that returns all that the terminal has been sent from now on."""
        (file := self.socket.with_suffix(".sent")).touch()
        self.tmux("pipe-pane", f"exec cat >> {file}")
        return lambda: file.read_text(errors="replace")

    def flag(self, name: str) -> str:
        """One of tmux's formats, such as `alternate_on`."""
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def modes(self) -> list[str]:
        return subprocess.check_output(["stty", "-a", "-F", self.flag("pane_tty")], text=True).split()

    def attach(self, session: Session) -> "Desk":
        self.enter(shlex.join(["sayso", "attach", session.id]))
        until(lambda: "-isig" in self.modes(), self.screen)
        return self

    def open_card(self, text: str) -> None:
        """Opens the oldest ask in place, and waits until its card takes keys."""
        self.press("C-\\", "a")
        self.shows(text)
        self.shows("y allow")

    def go(self, key: str, name: str) -> None:
        """Goes to another session by a key of the prefix."""
        self.press("C-\\", key)
        self.shows(f"Now in {name}")

    def detach(self) -> None:
        self.press("C-\\", "d")
        self.shows("detached")


def press_until(desk: Desk, keys: str, taken: Callable[[], object]) -> None:
    """Presses again if need be, because an agent ignores keys in the first moment of a dialog."""
    for _ in range(10):
        desk.press(*keys.split())
        with contextlib.suppress(AssertionError):
            until(taken, timeout=5)
            return
    raise AssertionError(desk.screen())

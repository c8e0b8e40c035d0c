"""The programs that hold terminals, behind one interface. Each has 120x40 cells and at least 2,000 lines of history."""

import contextlib
import fcntl
import os
import select
import shutil
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from kit.sayso import Sayso


@contextlib.contextmanager
def fresh() -> Iterator[Sayso]:
    """Its environment also marks the processes of tmux and zellij, so that they are counted and ended alike."""
    root = Path(tempfile.mkdtemp(prefix="bench-", dir="/var/tmp"))
    place = Sayso(root)
    try:
        yield place
    finally:
        place.close()
        shutil.rmtree(root)


class Terminal:
    """A program on a new pseudo-terminal, as if in a user's window."""

    def __init__(self, place: Sayso, command: list[str], size: tuple[int, int] = (40, 120)) -> None:
        self.fd, far_end = os.openpty()
        termios.tcsetwinsize(self.fd, size)
        self.process = subprocess.Popen(
            command,
            env=place.env,
            cwd=place.work,
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0) and None,
        )
        os.close(far_end)

    def read(self, seconds: float, until: bytes | None = None) -> bool:
        deadline, tail = time.perf_counter() + seconds, b""
        while select.select([self.fd], [], [], max(deadline - time.perf_counter(), 0))[0]:
            tail = tail[-64:] + os.read(self.fd, 1 << 16)
            if until is not None and until in tail:
                return True
        return False

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


class Holder:
    program = ""
    own_names: tuple[str, ...] = ()

    def __init__(self, place: Sayso) -> None:
        self.place = place

    def start(self, name: str, script: Path) -> None:
        raise NotImplementedError

    def attach(self, name: str) -> list[str]:
        return [self.program, "attach", name]

    def followers(self, name: str) -> list[list[str]]:
        """The commands that follow a session's output."""
        return [self.attach(name)]

    def run(self, *args: object) -> None:
        command = [self.program, *map(str, args)]
        subprocess.run(command, env=self.place.env, cwd=self.place.work, check=True, stdout=subprocess.DEVNULL)

    def pids(self) -> list[int]:
        """Its own processes, without the programs in its terminals."""
        own = []
        for pid in self.place.processes():
            with contextlib.suppress(OSError):  # A program in a terminal may have ended meanwhile.
                if Path(f"/proc/{pid}/comm").read_text().strip() in self.own_names:
                    own.append(pid)
        return own


class SaysoHolder(Holder):
    program, own_names = "sayso", ("sayso", "sayso-holder")

    def start(self, name: str, script: Path) -> None:
        self.run("run", "-d", "--name", name, "--", "sh", script)

    def followers(self, name: str) -> list[list[str]]:
        return [self.attach(name), ["sayso", "logs", "--follow", name], ["sayso", "events"]]


class Tmux(Holder):
    program, own_names = "tmux", ("tmux: server",)

    def __init__(self, place: Sayso) -> None:
        super().__init__(place)
        place.env["TMUX_TMPDIR"] = str(place.root)
        self.config = place.root / "tmux.conf"
        self.config.write_text("set -g status off\nset -g history-limit 2000\n")

    def start(self, name: str, script: Path) -> None:
        self.run("-f", self.config, "new", "-d", "-x", 120, "-y", 40, "-s", name, "sh", script)

    def attach(self, name: str) -> list[str]:
        return ["tmux", "attach", "-t", name]


class Zellij(Holder):
    program, own_names = "zellij", ("zellij",)

    def __init__(self, place: Sayso) -> None:
        super().__init__(place)
        off = ["pane_frames", "session_serialization", "show_release_notes", "show_startup_tips"]
        config = place.root / "zellij.kdl"
        config.write_text("scroll_buffer_size 2000\n" + "".join(f"{name} false\n" for name in off))
        place.env |= {
            "ZELLIJ_CONFIG_FILE": str(config),
            "ZELLIJ_SOCKET_DIR": str(place.root),
            "TMPDIR": str(place.root),
        }
        place.env["PATH"] += f":{Path(shutil.which('zellij') or '').parent}"

    def start(self, name: str, script: Path) -> None:
        """Only a client can give a session its size."""
        layout, running = self.place.root / f"{name}.kdl", self.place.root / f"{name}.running"
        layout.write_text(
            f'layout {{\n pane borderless=true command="sh" {{\n args "-c" ": >{running}; . {script}"\n }}\n}}\n'
        )
        client = Terminal(self.place, ["zellij", "--session", name, "--new-session-with-layout", str(layout)])
        while not running.exists():
            client.read(0.001)
        client.close()

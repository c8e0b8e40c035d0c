"""What it costs to hold terminals."""

import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from kit.repository import Repository

from .holders import Holder, Terminal
from .measures import Figures, cpu_ms, p99_ms, pss_mib, wakes


def highlighted(lines: int) -> bytes:
    """Source code as a highlighter prints it, with a 24-bit colour for each word."""
    chance, words = random.Random(7), ["fn", "answer(&self)", "->", "Result<Ask>", "{", "ledger", "=", "open;", "}"]
    coloured = [
        f"\x1b[38;2;{r};{g};{b}m{chance.choice(words)} " for r, g, b in (chance.randbytes(3) for _ in range(999))
    ]
    return "".join(f"{n:5} {''.join(chance.choices(coloured, k=8))}\x1b[m\n" for n in range(lines)).encode()


def printing(holder: Holder, name: str, command: str) -> Callable[[], None]:
    """Starts a session. The result lets it run the command, and returns when its terminal has parsed the output."""
    gate, script = holder.place.root / f"{name}.gate", holder.place.root / f"{name}.sh"
    os.mkfifo(gate)
    parsed = r"stty raw -echo; printf '\033[6n'; head -c 1 >/dev/null"
    script.write_text(f"read _ <{gate}; {command}; {parsed}; echo >{gate}; exec cat >/dev/null")
    holder.start(name, script)

    def run() -> None:
        gate.write_text("\n")
        gate.read_text()

    return run


def flood(holder: Holder) -> Figures:
    block = highlighted(2000)
    (file := holder.place.root / "flood").write_bytes(block * (50_000_000 // len(block)))
    run = printing(holder, "flood", f"cat {file}")
    time.sleep(1)
    pids = holder.pids()
    cpu, started = cpu_ms(pids), time.perf_counter()
    run()
    return {
        "50 MB of output: wall s": time.perf_counter() - started,
        "50 MB of output: CPU s": (cpu_ms(pids) - cpu) / 1000,
    }


def idle(holder: Holder) -> Figures:
    (file := holder.place.root / "history").write_bytes(highlighted(2000))
    for number in range(50):
        printing(holder, f"s{number}", f"cat {file}")()
    time.sleep(3)
    pids = holder.pids()
    # The daemon looks at its config every second, however many sessions there are.
    holding = [pid for pid in pids if Path(f"/proc/{pid}/comm").read_text() != "sayso\n"]
    before = wakes(holding)
    time.sleep(5)
    return {
        "50 idle sessions: PSS MiB": pss_mib(pids),
        "50 idle sessions: wakes in 5 s": (wakes(holding) - before).total(),
    }


def echo_times(holder: Holder) -> list[float]:
    (script := holder.place.root / "echo.sh").write_text("stty raw -echo; printf listening; exec cat")
    holder.start("echo", script)
    desk, times = Terminal(holder.place, holder.attach("echo")), []
    assert desk.read(30, b"listening")
    desk.read(1)
    for key in (chr(0xAC00 + number).encode() for number in range(300)):  # each differs, so no redraw can pass for it
        started = time.perf_counter()
        os.write(desk.fd, key)
        assert desk.read(5, key)
        times.append(time.perf_counter() - started)
        desk.read(0.01)
    desk.close()
    return times


def echo(holder: Holder) -> Figures:
    return {"Echo of a key, p50: ms": statistics.median(echo_times(holder)) * 1000}


def neighbour(holder: Holder) -> Figures:
    """Beside a session that prints without end, to clients that read nothing."""
    (file := holder.place.root / "flood").write_bytes(highlighted(2000) + b"\x1b]0;title\a\x1b]7501;state=working\a")
    (script := holder.place.root / "flood.sh").write_text(f"while :; do cat {file}; done")
    holder.start("flood", script)
    stalled = [Terminal(holder.place, command) for command in holder.followers("flood")]
    time.sleep(5)
    before, started = pss_mib(holder.pids()), time.monotonic()
    times = echo_times(holder)
    time.sleep(max(0, started + 10 - time.monotonic()))
    grown = pss_mib(holder.pids()) - before
    for terminal in stalled:
        terminal.close()
    return {
        "Echo beside a flood, p50: ms": statistics.median(times) * 1000,
        "Echo beside a flood, p99: ms": p99_ms(times),
        "Growth in 10 s of that: MiB": grown,
    }


def start(holder: Holder) -> Figures:
    plain = median_start_ms(holder, range(21))
    Repository(holder.place)
    in_repository = median_start_ms(holder, range(21, 42))
    return {"Starting a session, p50: ms": plain, "The same in a git repository: ms": in_repository}


def median_start_ms(holder: Holder, numbers: range) -> float:
    times = []
    for number in numbers:
        os.mkfifo(running := holder.place.root / f"up{number}")
        (script := running.with_suffix(".sh")).write_text(f"echo >{running}; exec cat")
        started = time.perf_counter()
        holder.start(f"s{number}", script)
        running.read_text()
        times.append(time.perf_counter() - started)
        time.sleep(0.05)
    return statistics.median(times[1:]) * 1000

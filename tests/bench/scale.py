"""How sayso does at its usual size, and at ten times that."""

import contextlib
import os
import subprocess
import time

from kit import chromium, http
from kit.sayso import Sayso
from playwright.sync_api import sync_playwright

from .holders import SaysoHolder, Terminal
from .measures import Figures, median_ms, peak_mib, pss_mib
from .terminals import highlighted, printing


def scale(sayso: Sayso) -> Figures:
    """A size is 50 sessions, 100,000 past asks and a recording of 100 MB."""
    sayso.configure('[web]\nlisten = "127.0.0.1:0"\n[recordings]\nmax_mb = 4096\n')
    holder, block = SaysoHolder(sayso), highlighted(2000)
    (file := sayso.root / "history").write_bytes(block)
    sayso.attempt("ask", "--title", "Deploy", "--timeout", "1ms")
    figures: Figures = {}
    for size in (1, 10):
        sayso("daemon", "stop")
        add_past_asks(sayso, 100_000 * size)
        for number in range(len(sayso.json("ls")), 50 * size - 1):
            printing(holder, f"s{number}", f"cat {file}")()
        repeats = 100_000_000 * size // len(block)
        printing(holder, f"long{size}", f"for n in $(seq {repeats}); do cat {file}; done; echo THE-END")()
        os.sync()
        time.sleep(3)
        figures |= {f"At {size}x, {name}": figure for name, figure in measure(holder, f"long{size}").items()}
    return figures


def measure(holder: SaysoHolder, long: str) -> Figures:
    sayso = holder.place

    def attach() -> None:
        with contextlib.closing(Terminal(sayso, holder.attach(long))) as desk:
            assert desk.read(30, b"THE-END")

    def restart() -> None:
        sayso.kill_daemon()
        sayso("ls")

    figures = {
        "PSS: MiB": pss_mib(holder.pids()),
        "ls: ms": median_ms(lambda: sayso("ls")),
        "asks: ms": median_ms(lambda: sayso("asks")),
        "log: ms": median_ms(lambda: sayso("log")),
        "attach: ms": median_ms(attach),
        "ls after a kill of the daemon: ms": median_ms(restart, 3),
    }
    status, token = sayso.json("daemon", "status"), sayso("token", "create", long).strip()

    def answer() -> None:
        with http.send(status["socket"], "POST", "/api/v1/asks", {"title": "Deploy"}) as asker:
            route = f"/asks/{next(http.events(asker))['ask']['id']}/answer"
            assert (
                http.call(status["url"], "POST", route, {"option": "once"}, Authorization=f"Bearer {token}")[0] == 200
            )

    figures["an ask and its answer on the port: ms"] = median_ms(answer)
    for command in (["log", "--json"], ["logs", long]):
        name, started = command[0] + " to its end", time.perf_counter()
        with subprocess.Popen(["sayso", *command], env=sayso.env, stdout=subprocess.DEVNULL) as reader:
            figures[f"an ask and its answer during {name}: ms"] = median_ms(answer)
        assert reader.returncode == 0
        figures[f"{name}: s"] = time.perf_counter() - started
    return figures | {"the daemon's peak: MiB": peak_mib(status["pid"]), "the page: ms": load_page(sayso, long)}


def load_page(sayso: Sayso, session: str) -> float:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium.whole()).new_page()
        tab.goto(sayso("open", "--print").strip())

        def load() -> None:
            tab.reload()
            tab.get_by_text(session, exact=True).first.wait_for(state="attached")

        return median_ms(load, 5)


def add_past_asks(sayso: Sayso, total: int) -> None:
    with sayso.database() as database:
        body, have = database.execute("SELECT body, count(*) FROM asks").fetchone()
        ids = (os.urandom(6).hex() for _ in range(total - have))
        values = "?1, ?1, 0, json_set(?2, '$.id', ?1), 'null'"
        insert = f"INSERT OR IGNORE INTO asks (id, binding, open, body, memo) VALUES ({values})"
        database.executemany(insert, ((id, body) for id in ids))

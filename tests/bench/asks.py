"""How long an ask and its answer take."""

import json
import statistics
import sys
import time

from kit import chromium, http
from kit.sayso import Sayso
from playwright.sync_api import sync_playwright

from . import stand_in
from .measures import Figures, median_ms, p99_ms

RULES = '[rules]\nallow = ["git status", "cargo test", "grep"]\ndeny = ["sudo", "git push --force", "rm -rf"]\n'
NOTE_CARDS = """() => {
  window.shown = {};
  const note = () => document.querySelectorAll("[data-ask]").forEach((card) => shown[card.dataset.ask] ??= Date.now());
  new MutationObserver(() => requestAnimationFrame(note)).observe(document.body, { childList: true, subtree: true });
}"""


def latency(sayso: Sayso) -> Figures:
    sayso.configure(f"[web]\nenabled = false\n{RULES}")
    pipes = "mkfifo $SAYSO_SESSION.next $SAYSO_SESSION.times"
    (agent := sayso.root / "claude").write_text(f'#!/bin/sh\n{pipes}\nexec {sys.executable} {stand_in.__file__} "$@"\n')
    agent.chmod(0o755)
    sayso.env["PATH"] = f"{sayso.root}:{sayso.env['PATH']}"
    sessions = [sayso.start("claude") for _ in range(50)]
    for session in sessions:
        session.reaches("working")
    events = http.events(http.send(str(sayso.home / "run/api.sock"), "GET", "/api/v1/events"))
    hooks, raising, answering = [], [], []
    for number in range(500):
        files = sayso.work / sessions[number % 50].id
        files.with_suffix(".next").write_text(f"make part{number}")
        ask = next(event["ask"] for event in events if event["type"] == "ask" and not event["ask"]["outcome"])
        seen = time.monotonic()
        assert sayso.api("POST", f"/asks/{ask['id']}/answer", {"option": "once"})[0] == 200
        noted = json.loads(files.with_suffix(".times").read_text())
        hooks.append(noted["PreToolUse end"] - noted["PreToolUse start"])
        raising.append(seen - noted["PermissionRequest start"])
        answering.append(noted["PermissionRequest end"] - seen)
    long = " && ".join(f"grep -rn 'fn answer{number}' src | head -20" for number in range(300))[:10_000].rpartition(
        " &&"
    )[0]
    return {
        "From request to event, p99: ms": p99_ms(raising),
        "From answer to agent, p99: ms": p99_ms(answering),
        "The hook before a tool call, p50: ms": statistics.median(hooks) * 1000,
        "Decision, offer and hints of a 10 KB command: ms": median_ms(lambda: sayso("check", long), 41)
        - median_ms(lambda: sayso("check", "ls"), 41),
    }


def page(sayso: Sayso) -> Figures:
    socket, times = sayso.json("daemon", "start")["socket"], []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium.whole()).new_page()
        tab.goto(sayso("open", "--print").strip())
        tab.wait_for_selector("header[data-link=live]")
        tab.evaluate(NOTE_CARDS)
        for _ in range(20):
            started = time.time()
            with http.send(socket, "POST", "/api/v1/asks", {"title": "Deploy", "command": "make"}) as asker:
                id = next(http.events(asker))["ask"]["id"]
                times.append(tab.wait_for_function("id => shown[id]", arg=id).json_value() - started * 1000)
    return {"From an ask to its card in Chromium, worst of 20: ms": max(times)}

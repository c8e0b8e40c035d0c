"""Talks to the daemon: one thread sends the state, another waits for commands."""

import http.client
import json
import queue
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

Json = dict[str, Any]

RETRY_SECONDS = 0.2
REPOLL_SECONDS = 0.1
SEND_SECONDS = 5.0
# A daemon that hangs must not keep Hermes from exiting.
FLUSH_SECONDS = 1.0
# Hermes's queue of messages announces nothing, so the state is read on a timer, during a turn only.
RECHECK_SECONDS = 1.0


class Link:
    def __init__(self, path: str, state: Callable[[], Json], obey: Callable[[Json], None]) -> None:
        self.up = False
        self._path = path
        self._state = state
        self._obey = obey
        self._number = 0
        self._sent: Json | None = None
        self._sending = threading.Lock()
        # True asks to send even an unchanged state. Unlike an Event, a SimpleQueue is safe in Hermes's signal handlers.
        self._wakes: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def start(self) -> None:
        threading.Thread(target=self._report, name="sayso-report", daemon=True).start()
        threading.Thread(target=self._poll, name="sayso-poll", daemon=True).start()

    def changed(self) -> None:
        self._wakes.put(False)

    def resend(self) -> None:
        self._wakes.put(True)

    def flush(self) -> None:
        """Send the state from the calling thread, for a process that is about to end."""
        if self._sending.acquire(timeout=FLUSH_SECONDS):
            with suppress(Exception):
                self._send(self._state(), FLUSH_SECONDS)
            self._sending.release()

    def _report(self) -> None:
        while True:
            try:
                with self._sending:
                    state = self._state()
                    if state != self._sent:
                        self._send(state, SEND_SECONDS)
                timeout = RECHECK_SECONDS if state["working"] else None
            except Exception:  # noqa: BLE001 - a thread that dies prints at the desk
                self.up, self._sent = False, None
                time.sleep(RETRY_SECONDS)
                timeout = 0
            with suppress(queue.Empty):
                while True:
                    if self._wakes.get(timeout=timeout):
                        self._sent = None
                    timeout = 0

    def _send(self, state: Json, timeout: float) -> None:
        self._number += 1
        self._call({"event": "state", "number": self._number, **state}, timeout)
        self.up, self._sent = True, state

    def _poll(self) -> None:
        while True:
            try:
                if output := self._call({"event": "poll"}, None):
                    self._obey(json.loads(output))
                else:
                    time.sleep(REPOLL_SECONDS)
            except Exception:  # noqa: BLE001 - as above
                self.resend()
                time.sleep(RETRY_SECONDS)

    def _call(self, payload: Json, timeout: float | None) -> str:
        call = {"key": secrets.token_hex(16), "started_ms": int(time.monotonic() * 1000), "payload": payload}
        # An escaped lone surrogate would make the daemon refuse the whole state.
        body = json.dumps(call, ensure_ascii=False, default=str).encode(errors="replace")
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(timeout)
            connection.sock.connect(self._path)
            connection.request("POST", "/api/v1/hooks", body, {"Content-Type": "application/json"})
            with connection.getresponse() as response:
                if response.status != http.HTTPStatus.OK:
                    raise ConnectionError(f"the daemon replied {response.status}")
                return str(json.load(response)["output"] or "")

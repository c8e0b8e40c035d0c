"""Keeps the open requests, how the latest ones closed, and what became of the daemon's commands."""

import queue
import secrets
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from .link import Json

KEPT = 64

By = Literal["sayso", "desk", "timeout", "withdrawn"]


@dataclass(frozen=True)
class Answer:
    """sayso's answer. Its type tells it from the desk's plain strings in the same queue."""

    command_id: object
    choice: str
    text: str | None


@dataclass
class Request:
    card: Json
    # Hermes takes one item from this queue and no more, which decides a race with the desk.
    replies: queue.Queue[Any]
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    offered: Answer | None = None

    def takes(self, answer: Answer) -> bool:
        if self.card["kind"] == "clarify":
            return answer.choice == "deny" or (answer.choice == "answer" and bool(answer.text))
        return answer.choice in self.card["choices"]


class Ledger:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._lock = threading.RLock()
        self._open: dict[str, Request] = {}
        self._closed: deque[Json] = deque(maxlen=KEPT)
        self._done: deque[Json] = deque(maxlen=KEPT)

    def state(self) -> Json:
        with self._lock:
            requests = [{"id": request.id, **request.card} for request in self._open.values()]
            return {"requests": requests, "closed": list(self._closed), "done": list(self._done)}

    def open(self, request: Request) -> None:
        with self._lock:
            self._open[request.id] = request
        self._changed()

    def offer(self, request_id: str, answer: Answer) -> None:
        """Queue an answer. Its command is done only when the request closes: until then the desk may win."""
        with self._lock:
            request = self._open.get(request_id)
            if request is None:
                self.finish(answer.command_id, "the request is no longer open")
            elif request.offered:
                self.finish(answer.command_id, "the request already has an answer")
            elif not request.takes(answer):
                self.finish(answer.command_id, "the request does not take that answer")
            else:
                request.offered = answer
                request.replies.put(answer)

    def close(self, request: Request, by: By, choice: str | None = None) -> bool:
        """Record how a request ended. Only the first call counts, and returns True."""
        with self._lock:
            if self._open.pop(request.id, None) is None:
                return False
            self._closed.append({"id": request.id, "by": by, "choice": choice})
            if request.offered:
                self.finish(request.offered.command_id, None if by == "sayso" else "the request closed first")
        self._changed()
        return True

    def withdraw_all(self) -> None:
        with self._lock:
            for request in list(self._open.values()):
                self.close(request, "withdrawn")

    def finish(self, command_id: object, refusal: str | None, *, is_unknown: bool = False) -> None:
        """Record what became of a command. `is_unknown` is for a slash command that Hermes does not have."""
        with self._lock:
            self._done.append({"id": command_id, "ok": refusal is None, "why": refusal, "is_unknown": is_unknown})
        self._changed()

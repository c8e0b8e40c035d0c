"""Turns Hermes's approval and clarify panels into requests.

Each panel has a queue of its own, on which the asking thread waits. An answer put there can reach no other request,
and the item that the thread takes out is the one that counts.
"""

import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import calls, parts
from .guards import check
from .ledger import Answer, By, Ledger, Request
from .link import Json, Link
from .messages import Literal

CHOICES = ("once", "session", "always", "deny")
DECLINED = "The user declined to answer."
# How the reply starts that Hermes gives a question on Ctrl+C.
CANCELLED = "The user cancelled."
# How often Hermes's waiting loops look at their deadline.
TICK_SECONDS = 1


@dataclass(frozen=True)
class Kind:
    deadline: str
    config_section: str
    default_seconds: int


APPROVAL = Kind("_approval_deadline", "approvals", 60)
CLARIFY = Kind("_clarify_deadline", "clarify", 120)
KINDS = {"_approval_state": APPROVAL, "_clarify_state": CLARIFY}


class Asking(threading.local):
    """The request that this thread waits on, if any."""

    active = False
    request: Request | None = None


def missing(cli: Any) -> list[str]:
    methods = ("_approval_callback", "_approval_choices", "_clarify_callback", "_paint_now")
    return [
        *parts.absent("HermesCLI", cli, *methods, *KINDS, APPROVAL.deadline, CLARIFY.deadline, "_clarify_freetext"),
        *parts.absent("cli", sys.modules.get(type(cli).__module__), "CLI_CONFIG"),
    ]


class Panels:
    def __init__(self, cli: Any, ledger: Ledger, link: Link) -> None:
        self._cli = cli
        self._ledger = ledger
        self._link = link
        self._asking = Asking()

    def install(self) -> None:
        parts.wrap(self._cli, "_approval_callback", self._ask_approval)
        parts.wrap(self._cli, "_clarify_callback", self._ask)

    def opening(self, kind: Kind, panel: Json) -> None:
        """Make a request of a panel. Runs on the asking thread, before the desk can see the panel."""
        if not self._asking.active:
            raise LookupError("the panel was opened outside its callback")
        seconds = self._seconds(kind)
        patient = seconds == kind.default_seconds
        card = _approval_card(panel) if kind is APPROVAL else _clarify_card(panel)
        card["desk"] = self._cli._app is not None
        card["expires_ms"] = None if patient else int((time.monotonic() + seconds) * 1000)
        request = Request(card, panel["response_queue"])

        def take(get: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            try:
                reply = get(*args, **kwargs)
            except queue.Empty:
                # The countdown stands still while someone can answer from afar, and runs as usual without a daemon.
                if patient and self._link.up:
                    setattr(self._cli, kind.deadline, time.monotonic() + seconds + TICK_SECONDS)
                raise
            if kind is APPROVAL:
                return self._settle_approval(request, reply)
            return self._settle_clarify(request, reply, panel)

        parts.wrap(request.replies, "get", take)
        self._asking.request = request
        self._ledger.open(request)

    def _seconds(self, kind: Kind) -> float:
        section = sys.modules[type(self._cli).__module__].CLI_CONFIG.get(kind.config_section) or {}
        return float(section.get("timeout", kind.default_seconds))

    def _ask(self, callback: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Run a callback that waits for a person, and close its request if it ends without having taken a reply."""
        by: By = "withdrawn"
        self._asking.active = True
        try:
            result = callback(*args, **kwargs)
            by = "timeout"
            return result
        finally:
            if self._asking.request and self._ledger.close(self._asking.request, by):
                calls.current.denied_by = by
            self._asking.active, self._asking.request = False, None

    def _ask_approval(self, callback: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._ask(self._wait_without_desk if self._cli._app is None else callback, *args, **kwargs)

    def _wait_without_desk(self, command: str, description: str, **options: Any) -> str:
        """Stands in for Hermes's callback in a one-shot run, where that would print into the answer on stdout."""
        cli = self._cli
        replies: queue.Queue[str] = queue.Queue()
        with suppress(Exception):
            choices = cli._approval_choices(command, **options)
            panel = {"command": command, "description": description, "choices": choices, "response_queue": replies}
            self.opening(APPROVAL, panel)
            cli._approval_deadline = time.monotonic() + self._seconds(APPROVAL)
            while time.monotonic() < cli._approval_deadline:
                with suppress(queue.Empty):
                    return replies.get(timeout=TICK_SECONDS)
        return "deny"

    def _settle_approval(self, request: Request, reply: Any) -> Any:
        if not isinstance(reply, Answer):
            self._ledger.close(request, "desk", str(reply))
            calls.current.denied_by = "desk" if reply == "deny" else None
            return reply
        calls.current.denied_by = "sayso" if reply.choice == "deny" else None
        if reply.choice == "deny" and reply.text:
            if check.running:
                check.denial = reply.text
            else:
                # Some tools, such as memory, ask directly and have no verdict to carry the message.
                self._cli._pending_input.put(Literal(f"I denied that request: {reply.text}"))
        self._ledger.close(request, "sayso", reply.choice)
        return reply.choice

    def _settle_clarify(self, request: Request, reply: Any, panel: Json) -> Any:
        if not isinstance(reply, Answer):
            self._ledger.close(request, "desk", "deny" if str(reply).startswith(CANCELLED) else "answer")
            return reply
        # Hermes leaves taking this panel down to the key that answers it.
        if self._cli._clarify_state is panel:
            self._cli._clarify_state = None
            self._cli._clarify_freetext = False
            self._cli._paint_now()
        self._ledger.close(request, "sayso", reply.choice)
        if reply.choice == "answer":
            return reply.text
        return f"{DECLINED} They say: {reply.text}" if reply.text else DECLINED


def _approval_card(panel: Json) -> Json:
    # A tool that asks by itself may ask about anything, so its request is not about the call as a whole.
    is_plugin_rule = any(str(pattern).startswith("plugin_rule:") for pattern in check.patterns)
    call = calls.current.call if is_plugin_rule else calls.running(check.shell_command)
    return {
        "kind": "approval",
        "call": call.described() if call else None,
        "command": str(check.shell_command or check.command or panel["command"]),
        "shell": bool(check.shell_command),
        "description": str(panel["description"]),
        "choices": [choice for choice in panel["choices"] if choice in CHOICES],
        "patterns": [str(pattern) for pattern in check.patterns],
    }


def _clarify_card(panel: Json) -> Json:
    return {"kind": "clarify", "question": str(panel["question"]), "choices": [str(c) for c in panel["choices"]]}

"""Reads the session's state from Hermes's CLI object, and carries out the daemon's commands."""

import atexit
from collections.abc import Callable
from typing import Any

from . import arrival, guards, messages, panels, parts
from .journal import Journal
from .ledger import Answer, Ledger
from .link import Json, Link

MODALS = {
    "_sudo_state": "sudo password prompt",
    "_secret_state": "secret prompt",
    "_slash_confirm_state": "command confirmation",
    "_model_picker_state": "model picker",
}
WATCHED = frozenset({*MODALS, "_app", "_agent_running", "_should_exit", "agent", "model", "session_id"})


class Session:
    def __init__(self, socket_path: str, always_ask: bool, journal: Journal) -> None:
        self._journal = journal
        self._has_daemon = bool(socket_path)
        self._always_ask = always_ask
        self._link = Link(socket_path, self._state, self._obey)
        self._ledger = Ledger(self._link.changed)
        self._missing: list[str] = []
        self._obeyed: set[object] = set()
        self._cli: Any = None
        self._drawn = False
        self._ended = False
        self._turn_interrupted = False

    def start(self, ctx: Any) -> None:
        arrival.expect(ctx, self._adopt, self.lack)
        if self._has_daemon:
            self._link.start()
            atexit.register(self._end)

    def report(self) -> None:
        """Has the daemon look again, as after a new line in the journal."""
        self._link.resend()

    def report_once(self, missing: list[str]) -> None:
        self.lack(missing)
        self._link.flush()

    def lack(self, missing: list[str]) -> None:
        self._missing = sorted({*self._missing, *missing})
        self._link.changed()

    def _end(self) -> None:
        self._ended = True
        self._ledger.withdraw_all()
        self._link.flush()

    def _adopt(self, cli: Any) -> None:
        # This holds whatever else is missing, since the panel can still be answered through the screen.
        if self._always_ask:
            self.lack(guards.force_manual_mode())
        if self._cli is not None or not self._has_daemon:
            return
        self.lack(parts.absent("HermesCLI", cli, *WATCHED) + messages.missing(cli) + panels.missing(cli))
        self.lack(guards.missing())
        if self._missing:
            return
        guards.install()
        self._panels = panels.Panels(cli, self._ledger, self._link)
        self._panels.install()
        self._messages = messages.Messages(cli, self._journal)
        self._messages.install()
        self._cli = cli
        parts.wrap(type(cli), "__setattr__", self._assign)
        self._link.changed()

    def _assign(self, assign: Callable[..., None], cli: Any, name: str, value: Any) -> None:
        """Sees every assignment to the CLI object, so that nothing has to poll it."""
        if cli is self._cli and value is not None:
            try:
                self._prepare(name, value)
            except Exception:  # noqa: BLE001 - Hermes's own assignment must go through
                self.lack([f"HermesCLI.{name}"])
        if name == "_agent_running":
            self._turn_interrupted = False
        assign(cli, name, value)
        if name == "agent" and self._turn_interrupted:
            self._interrupt()
        if name in WATCHED:
            self._link.changed()

    def _prepare(self, name: str, value: Any) -> None:
        if name in panels.KINDS and not self._missing:
            self._panels.opening(panels.KINDS[name], value)
        elif name == "_app":
            value.pre_run_callables.append(self._draw)
        elif name == "agent" and self._cli._app is None:
            # The callback is per thread, and a one-shot run takes its turn on the thread that builds the agent.
            parts.module("tools.terminal_tool").set_approval_callback(self._cli._approval_callback)

    def _draw(self) -> None:
        self._drawn = True
        self._link.changed()

    def _state(self) -> Json:
        cli = self._cli
        agent = getattr(cli, "agent", None)
        one_shot = agent is not None and cli._app is None
        busy = cli is not None and (one_shot or bool(cli._agent_running) or self._messages.are_waiting())
        return {
            "missing": self._missing,
            "ready": self._drawn and not cli._should_exit,
            "working": not self._ended and busy,
            "modal": next((text for name, text in MODALS.items() if getattr(cli, name, None)), None),
            "session_id": _typed(cli, "session_id", str) or None,
            "model": _typed(cli, "model", str) or None,
            "api_mode": _typed(agent or cli, "api_mode", str),
            **self._ledger.state(),
        }

    def _obey(self, command: Json) -> None:
        if command["do"] == "report" or command["id"] in self._obeyed:
            self._link.resend()
            return
        self._obeyed.add(command["id"])
        match command:
            case {"do": "answer", "request": str(request), "choice": str(choice)}:
                self._ledger.offer(request, Answer(command["id"], choice, command.get("text")))
            case {"do": "message", "text": str(text)}:
                self._submit(command["id"], text, is_command=command.get("is_command") is True)
            case {"do": "interrupt"}:
                self._interrupt()
            case _:
                self._ledger.finish(command["id"], "the plugin does not know that command")

    def _interrupt(self) -> None:
        """Holds for the whole turn, which may have yet to build its agent."""
        self._turn_interrupted = bool(self._cli._agent_running)
        if self._turn_interrupted and (agent := self._cli.agent):
            agent.interrupt()

    def _submit(self, message_id: object, text: str, *, is_command: bool) -> None:
        state = self._state()
        if state["missing"] or not state["ready"] or state["requests"] or state["modal"]:
            self._ledger.finish(message_id, "Hermes is not taking messages")
        elif is_command and not self._messages.has_command(text):
            self._ledger.finish(message_id, "Hermes has no such command", is_unknown=True)
        else:
            self._cli._pending_input.put(text if is_command else messages.Literal(text, message_id))
            self._journal.write("message", id=message_id)
            self._ledger.finish(message_id, None)


def _typed(owner: object, name: str, kind: type) -> object:
    """An attribute, or None if it has another type, which would make the daemon refuse the whole state."""
    value = getattr(owner, name, None)
    return value if isinstance(value, kind) else None

"""Gives Hermes a chat message or a slash command through the queue that it reads between turns.

The public `inject_message` would interrupt a running turn. The queue outlasts an interrupt.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import parts
from .journal import Journal


@dataclass(frozen=True)
class Literal:
    """A message. Hermes looks for commands, dropped files and pastes only in a `str`, so this passes them all."""

    text: str
    id: object = None

    def __str__(self) -> str:
        return self.text


def missing(cli: Any) -> list[str]:
    return parts.absent("HermesCLI", cli, "_pending_input", "chat")


class Messages:
    def __init__(self, cli: Any, journal: Journal) -> None:
        self._cli = cli
        self._journal = journal
        self._current: str | None = None
        self._is_ending = False

    def install(self) -> None:
        parts.wrap(self._cli, "chat", self._chat)
        with suppress(AttributeError):
            parts.wrap(parts.module("agent.context_references"), "preprocess_context_references", self._expand)
        with suppress(AttributeError):
            parts.wrap(sys.modules[type(self._cli).__module__], "_arm_exit_watchdog_on_shutdown_signal", self._end)

    def are_waiting(self) -> bool:
        return any(isinstance(item, Literal) for item in list(self._cli._pending_input.queue))

    def has_command(self, text: str) -> bool:
        name = text.split()[0].lower()
        with suppress(Exception):
            loop, bare = sys.modules[type(self._cli).__module__], name.removeprefix("/")
            return bool(
                parts.module("hermes_cli.commands").resolve_command(bare)
                or bare in {*self._cli.config.get("quick_commands", {}), *loop._get_plugin_cmd_handler_names()}
                or name in {*loop._ensure_skill_commands(), *loop.get_skill_bundles()}
            )
        # A build that lists its commands in another way is left to judge for itself.
        return True

    def _end(self, arm: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Hears of a signal that ends Hermes, which first ends the turn and would then begin one from its queue."""
        self._is_ending = True
        return arm(*args, **kwargs)

    def _chat(self, chat: Callable[..., Any], message: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(message, Literal):
            if self._is_ending:
                return None
            self._journal.write("begun", id=message.id)
            message = self._current = message.text
        try:
            return chat(message, *args, **kwargs)
        finally:
            self._current = None

    def _expand(self, expand: Callable[..., Any], message: str, /, *args: Any, **kwargs: Any) -> Any:
        """Keeps `@diff` and `@url:` as words. Hermes would act on them, and can drop the whole message for one."""
        if message is self._current:
            raise LookupError("the message is literal")
        return expand(message, *args, **kwargs)

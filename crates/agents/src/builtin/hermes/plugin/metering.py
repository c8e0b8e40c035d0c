"""Writes down each call to a model, including those of subagents and background tasks.

Hermes's own counters cover one agent, and start again whenever it builds a new one.
"""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import parts
from .journal import Journal

TURN_BEGINS, MODEL_ANSWERED = "pre_llm_call", "post_api_request"
BUCKETS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


class Counted(threading.local):
    """Whether this thread's latest step is written down."""

    done = False


class Meter:
    def __init__(self, journal: Journal, changed: Callable[[], None]) -> None:
        self._journal = journal
        self._changed = changed
        self._counted = Counted()
        self._first_turn = threading.Lock()

    def install(self, manager: Any) -> None:
        parts.wrap(manager, "invoke_hook", self._invoke)
        parts.wrap(manager, "has_hook", lambda original, name: name == MODEL_ANSWERED or original(name))

    def _invoke(self, original: Callable[..., Any], hook_name: str, **said: Any) -> Any:
        with suppress(Exception):
            # The module of the loop is loaded only by the first turn.
            if hook_name == TURN_BEGINS and self._first_turn.acquire(blocking=False):
                parts.wrap(sys.modules["agent.conversation_loop"], "estimate_usage_cost", self._price)
            elif hook_name == MODEL_ANSWERED:
                # Hermes prices no step for which the provider gave no tokens.
                if not self._counted.done:
                    self._write(said.get("model"), said.get("usage") or {}, None)
                self._counted.done = False
        return original(hook_name, **said)

    def _price(self, original: Callable[..., Any], model: str, usage: Any, /, **route: Any) -> Any:
        """Sees each step that Hermes prices, which includes those that it cuts short and tries again."""
        price = original(model, usage, **route)
        with suppress(Exception):
            self._write(model, {name: getattr(usage, name) for name in BUCKETS}, price.amount_usd)
            self._counted.done = True
        return price

    def _write(self, model: object, usage: dict[str, Any], dollars: Any) -> None:
        tokens = {name: usage.get(name) for name in BUCKETS}
        self._journal.write("step", model=model, cost=None if dollars is None else float(dollars), **tokens)
        self._changed()

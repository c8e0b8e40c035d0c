"""Follows a command through Hermes's approval checks.

A panel holds only a masked copy of the command, and returns only a choice. The exact command, its patterns and the
way back to the model are further up the stack of the thread that asks.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from . import calls, parts

MOVED = "sayso stopped this command, because its folder changed while it was being checked. Run it again."


class Check(threading.local):
    """The check that this thread is in, if any."""

    running = False
    command: str | None = None
    # Only the terminal tool's check is about something that a shell will run.
    shell_command: str | None = None
    patterns: Sequence[str] = ()
    denial: str | None = None


check = Check()


def missing() -> list[str]:
    approval, terminal = parts.module("tools.approval"), parts.module("tools.terminal_tool")
    return [
        *parts.absent("approval", approval, "prompt_dangerous_approval", "_fire_approval_hook", "_run_approval_gate"),
        *parts.absent("terminal_tool", terminal, "_check_all_guards", "set_approval_callback"),
    ]


def install() -> None:
    approval = parts.module("tools.approval")
    parts.wrap(parts.module("tools.terminal_tool"), "_check_all_guards", _run_shell_check)
    parts.wrap(approval, "_run_approval_gate", _run_check)
    parts.wrap(approval, "_fire_approval_hook", _note_patterns)
    parts.wrap(approval, "prompt_dangerous_approval", _note_command)


def force_manual_mode() -> list[str]:
    """Let no model and no setting approve in a person's place. Returns the parts that are missing for that."""
    approval = parts.module("tools.approval")
    lacking = parts.absent("approval", approval, "_get_approval_mode")
    if not lacking:
        approval._get_approval_mode = lambda: "manual"
    return lacking


def _run_shell_check(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    check.shell_command = args[0] if args else kwargs.get("command")
    try:
        verdict = _run_check(original, *args, **kwargs)
        # Hermes picks the folder only after this check, and what was allowed was the command in the folder shown.
        if (call := calls.running(check.shell_command)) and call.has_moved():
            return {"approved": False, "message": MOVED}
        return verdict
    finally:
        check.shell_command = None


def _run_check(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    check.running = True
    check.patterns = [kwargs["pattern_key"]] if "pattern_key" in kwargs else ()
    try:
        verdict = original(*args, **kwargs)
        if check.denial:
            with suppress(Exception):
                verdict["message"] += f"\n\nThe user says: {check.denial}"
        return verdict
    finally:
        check.running, check.patterns, check.denial = False, (), None


def _note_patterns(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if check.running:
        check.patterns = kwargs.get("pattern_keys") or ()
    return original(*args, **kwargs)


def _note_command(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    check.command = args[0] if args else kwargs.get("command")
    try:
        return original(*args, **kwargs)
    finally:
        check.command = None

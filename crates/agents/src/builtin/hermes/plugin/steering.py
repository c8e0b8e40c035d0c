"""Runs sayso's hook before and after tool calls.

It wraps the plugin manager's dispatch, because Hermes drops registered hooks whenever it looks for plugins again.
"""

import copy
import functools
import json
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import calls, parts
from .journal import Journal
from .link import Json

BEFORE, AFTER, ENDED = "pre_tool_call", "transform_tool_result", "post_tool_call"
# Hermes's agent loop runs these itself, and lets no plugin transform their results.
LOOP_TOOLS = ("clarify", "delegate_task", "memory", "read_terminal", "session_search", "todo")
HINT_KEY = "sayso_hint"
# The hook may wait hours for a person, and Ctrl+C reaches a tool's thread only as a flag.
INTERRUPT_CHECK_SECONDS = 0.2


def install(manager: Any, words: list[str], journal: Journal) -> list[str]:
    """Puts the hook in place, or returns the parts that are missing for that."""
    if missing := parts.absent("PluginManager", manager, "invoke_hook", "has_hook"):
        return missing

    def invoke(original: Callable[..., list[Any]], hook_name: str, **call: Any) -> list[Any]:
        # Hermes takes the first result that it can use, so sayso's goes first and builds on the others'.
        results = original(hook_name, **call)
        if hook_name == BEFORE:
            return [*_before(words, call), *results]
        if hook_name == ENDED and (by := _stopper(call)):
            journal.write("not run", id=call.get("tool_call_id"), by=by)
        elif hook_name == AFTER and not _stopper(call):
            result = next((it for it in results if isinstance(it, str)), call.get("result"))
            return [*_after(words, call, result), *results]
        elif hook_name == ENDED and call.get("tool_name") in LOOP_TOOLS and call.get("status") in ("ok", "error"):
            _after(words, call, None)
        return results

    parts.wrap(manager, "invoke_hook", invoke)
    parts.wrap(manager, "has_hook", lambda original, name: name in (BEFORE, AFTER, ENDED) or original(name))
    with suppress(AttributeError):
        middleware = parts.module("hermes_cli.middleware")
        parts.wrap(middleware, "run_tool_execution_middleware", functools.partial(_execute, words))
    return []


def _stopper(call: Json) -> str | None:
    """Says who kept a call from running, if anybody did."""
    if call.get("status") == "cancelled":
        return "withdrawn"
    # Only the terminal tool's own result has this field. Any other tool may be quoting one.
    is_denied = call.get("tool_name") == "terminal" and _fields(call.get("result")).get("status") == "blocked"
    return (calls.current.denied_by or "hermes") if is_denied or call.get("status") == "blocked" else None


def _execute(
    words: list[str], run: Callable[..., Any], tool: str, args: Json, execute: Callable[[Json], Any], /, **context: Any
) -> Any:
    """Checks a call again if a plugin's middleware has rewritten it, which happens after the hook."""
    checked = copy.deepcopy(args)

    def execute_checked(final: Json) -> Any:
        blocks = _before(words, {**context, "tool_name": tool, "args": final}) if final != checked else []
        return json.dumps({"error": blocks[0]["message"]}) if blocks else execute(final)

    return run(tool, args, execute_checked, **context)


def _before(words: list[str], call: Json) -> list[Json]:
    try:
        refusal = _run(words, {"event": "before", **calls.begin(call).described()})
    except Exception as error:  # noqa: BLE001 - Hermes would run the tool
        refusal = f"sayso could not check this call, so it did not run: {error}"
    return [{"action": "block", "message": refusal}] if refusal else []


def _after(words: list[str], call: Json, result: object) -> list[str]:
    with suppress(Exception):
        failed = call.get("status") == "error" or bool(_fields(call.get("result")).get("exit_code"))
        hint = _run(words, {"event": "after", "failed": failed, **calls.end(call).described()})
        if hint and isinstance(result, str):
            fields = _fields(result)
            if fields and HINT_KEY not in fields:
                # Still JSON, for the code that parses it, and first, because Hermes cuts long results.
                return [json.dumps({HINT_KEY: hint, **fields}, ensure_ascii=False)]
            return [f"{result}\n\n{hint}"]
    return []


def _fields(result: Any) -> Json:
    with suppress(TypeError, ValueError):
        if isinstance(fields := json.loads(result), dict):
            return fields
    return {}


def _run(words: list[str], payload: Json) -> str:
    # An escaped lone surrogate would make the hook refuse the payload, and so give no opinion.
    body = json.dumps(payload, ensure_ascii=False, default=str).encode(errors="replace")
    interrupted = getattr(parts.module("tools.interrupt"), "is_interrupted", bool)
    # A file, because `communicate` stops writing to a pipe once it has timed out.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(body)
        stdin.seek(0)
        with subprocess.Popen(words, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as hook:
            try:
                while not interrupted():
                    with suppress(subprocess.TimeoutExpired):
                        output, _ = hook.communicate(timeout=INTERRUPT_CHECK_SECONDS)
                        if hook.returncode:
                            raise ChildProcessError(f"its hook ended with code {hook.returncode}")
                        return output.decode(errors="replace").strip()
                raise InterruptedError("the turn was interrupted")
            finally:
                hook.kill()

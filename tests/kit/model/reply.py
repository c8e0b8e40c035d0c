"""What the model answers, before a wire format wraps it."""

import json
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from .. import script
from ..script import Call

Json = dict[str, Any]

INPUT_TOKENS = 50
OUTPUT_TOKENS = 10


@dataclass(frozen=True)
class Reply:
    """Either tool calls, or prose that ends the turn."""

    prose: str = ""
    calls: list[Call] = field(default_factory=list)


Tools = Callable[[script.Directive], list[Call]]

AFTER_TOOLS = Reply("Finished.")
ASIDE = Reply("Scripted")  # for titles, summaries and the like


@dataclass(frozen=True)
class Body:
    content_type: str
    text: str
    headers: dict[str, str] = field(default_factory=dict)


def play(text: str, tools: Tools) -> Reply:
    """Plays a user message as a script."""
    actions, prose = script.read(text)
    calls: list[Call] = []
    for action in actions:
        made = [named_call(action.argument)] if action.verb == "TOOL" else tools(action)
        if not made:
            return unsupported(action)
        calls += made
    return Reply(calls=calls) if calls else Reply(prose)


def hand_in(reply: Reply, offered: list[str]) -> Reply:
    """A Gemini subagent, and a one-shot Cline, are prompted again and again until they end with a certain call."""
    if reply.calls:
        return reply
    if "complete_task" in offered:
        return Reply(calls=[Call("complete_task", {"result": {"response": reply.prose}})])
    if "submit_and_exit" in offered:
        # Cline refuses a summary of under ten characters.
        return Reply(calls=[Call("submit_and_exit", {"summary": reply.prose.ljust(10), "verified": True})])
    return reply


def named_call(argument: str) -> Call:
    name, _, arguments = argument.partition(" ")
    return Call(name, json.loads(arguments or "{}"))


def unsupported(action: script.Directive) -> Reply:
    """Said aloud, so that the test that times out has the reason on its screen."""
    return Reply(f"This agent has no tool for {action.verb}.")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def document(value: Json) -> Body:
    return Body("application/json", json.dumps(value))


def named_events(events: Iterable[Json]) -> Body:
    return Body("text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


def data_events(events: Iterable[str]) -> Body:
    return Body("text/event-stream", "".join(f"data: {event}\n\n" for event in events))

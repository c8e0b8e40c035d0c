"""OpenAI's Responses API, for Codex."""

import json
from collections.abc import Iterator
from dataclasses import replace

from ..agents import AGENTS
from .reply import AFTER_TOOLS, ASIDE, INPUT_TOKENS, OUTPUT_TOKENS, Body, Json, Reply, named_events, new_id, play

USAGE = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
PLAN_RESETS_AT = 4_000_000_000
# Under a subscription, each reply says how much of the plan is used.
PLAN = {
    "x-codex-primary-used-percent": "41.5",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": str(PLAN_RESETS_AT),
}


def respond(request: Json) -> Body:
    return replace(named_events(events(decide(request))), headers=PLAN)


def decide(request: Json) -> Reply:
    if not request.get("tools"):
        return ASIDE
    turns = [i for i in request["input"] if i.get("role") == "user" or i.get("type", "").endswith("_call_output")]
    if turns[-1].get("role") != "user":
        return AFTER_TOOLS
    return play("\n".join(part.get("text", "") for part in turns[-1]["content"]), AGENTS["codex"].calls)


def items(reply: Reply) -> Iterator[Json]:
    if not reply.calls:
        content = [{"type": "output_text", "text": reply.prose}]
        yield {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    for call in reply.calls:
        namespace, _, name = call.name.rpartition(".")
        item = {"type": "function_call", "call_id": new_id("call"), "name": name}
        yield item | {"arguments": json.dumps(call.arguments)} | ({"namespace": namespace} if namespace else {})


def events(reply: Reply) -> Iterator[Json]:
    response = {"id": new_id("resp")}
    yield {"type": "response.created", "response": response}
    for item in items(reply):
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response | {"usage": USAGE}}

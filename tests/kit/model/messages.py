"""Anthropic's Messages API, for Claude Code."""

import json
from collections.abc import Iterator

from ..agents import AGENTS
from .reply import AFTER_TOOLS, ASIDE, INPUT_TOKENS, OUTPUT_TOKENS, Body, Json, Reply, named_events, new_id, play

INJECTED = ("<system-reminder>", "<task-notification>")


def respond(request: Json) -> Body:
    return named_events(events(request["model"], decide(request)))


def decide(request: Json) -> Reply:
    if not request.get("tools"):
        return ASIDE
    newest: list[Json] = []
    for message in request["messages"]:
        if message["role"] == "assistant":
            newest = []
        elif message["role"] == "user":
            content = message["content"]
            newest += [{"type": "text", "text": content}] if isinstance(content, str) else content
    spoken = [block["text"] for block in newest if block["type"] == "text" and not block["text"].startswith(INJECTED)]
    return play(spoken[-1], AGENTS["claude"].calls) if spoken else AFTER_TOOLS


def blocks(reply: Reply) -> Iterator[tuple[Json, Json]]:
    """Each block as it starts, and the one delta that fills it."""
    if not reply.calls:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.prose}
    for call in reply.calls:
        start = {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": {}}
        yield start, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}


def events(model: str, reply: Reply) -> Iterator[Json]:
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": {"input_tokens": INPUT_TOKENS}}}
    for index, (start, delta) in enumerate(blocks(reply)):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}

"""OpenAI's chat completions, which most agents speak."""

import json

from ..agents import AGENTS
from . import prose
from .reply import (
    AFTER_TOOLS,
    ASIDE,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Body,
    Json,
    Reply,
    data_events,
    document,
    hand_in,
    new_id,
    play,
)

USAGE = {
    "prompt_tokens": INPUT_TOKENS,
    "completion_tokens": OUTPUT_TOKENS,
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}

# What agents add to the conversation in the name of the user.
INJECTED = ("<hook_context", "<system-reminder>", "[SYSTEM]")


def respond(request: Json) -> Body:
    reply = decide(request)
    head = {"id": new_id("chat"), "created": 0, "model": request["model"]}
    end = {"index": 0, "finish_reason": "tool_calls" if reply.calls else "stop"}
    if not request.get("stream"):
        choice = end | {"message": message(reply)}
        return document(head | {"object": "chat.completion", "choices": [choice], "usage": USAGE})
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message(reply)}]},
        {"choices": [end | {"delta": {}}]},
        {"choices": [], "usage": USAGE},
    ]
    return data_events([*(json.dumps(head | {"object": "chat.completion.chunk"} | c) for c in chunks), "[DONE]"])


def decide(request: Json) -> Reply:
    messages = request["messages"]
    functions = [tool["function"] for tool in request.get("tools") or [] if "function" in tool]
    offered = {it["name"]: set(it.get("parameters", {}).get("properties", {})) for it in functions}
    agent = next((profile for profile in AGENTS.values() if profile.is_caller(offered)), None)
    spoken = newest_spoken(messages)
    if agent:
        return hand_in(AFTER_TOOLS if spoken is None else play(spoken, agent.calls), list(offered))
    if spoken is not None and prose.is_expected("\n".join(texts(messages[0]))):
        return prose.reply(spoken)
    return ASIDE


def newest_spoken(messages: list[Json]) -> str | None:
    """What the user last said, unless the model has answered it already."""
    for entry in reversed(messages):
        if entry["role"] in ("assistant", "tool"):
            break
        if entry["role"] == "user" and (spoken := [text for text in texts(entry) if not text.startswith(INJECTED)]):
            return "\n".join(spoken)
    return None


def texts(entry: Json) -> list[str]:
    content = entry.get("content") or []
    return [content] if isinstance(content, str) else [part["text"] for part in content if "text" in part]


def message(reply: Reply) -> Json:
    if not reply.calls:
        return {"role": "assistant", "content": reply.prose}
    functions = [{"name": call.name, "arguments": json.dumps(call.arguments)} for call in reply.calls]
    calls = [{"index": i, "id": new_id("call"), "type": "function", "function": f} for i, f in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": calls}

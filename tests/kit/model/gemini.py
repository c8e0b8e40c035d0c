"""Google's generateContent API, for Gemini CLI."""

import json

from ..agents import AGENTS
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
    play,
)

USAGE = {
    "promptTokenCount": INPUT_TOKENS,
    "candidatesTokenCount": OUTPUT_TOKENS,
    "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
}
INJECTED = ("<session_context>", "<hook_context>")


def respond(request: Json) -> Body:
    return document(response(decide(request)))


def stream(request: Json) -> Body:
    return data_events([json.dumps(response(decide(request)))])


def count_tokens(request: Json) -> Body:
    return document({"totalTokens": INPUT_TOKENS})


def decide(request: Json) -> Reply:
    offered = [
        function["name"] for tool in request.get("tools", []) for function in tool.get("functionDeclarations", [])
    ]
    if not offered:
        config = request.get("generationConfig", {})
        schema = config.get("responseJsonSchema") or config.get("responseSchema")
        return Reply(json.dumps(least(schema))) if schema else ASIDE
    parts = request["contents"][-1]["parts"]
    spoken = [part["text"] for part in parts if "text" in part and not part["text"].startswith(INJECTED)]
    # Prompts whose turn was cancelled come again, as earlier parts of the same message.
    return hand_in(play(spoken[-1], AGENTS["gemini"].calls) if spoken else AFTER_TOOLS, offered)


def least(schema: Json) -> object:
    """A verdict that changes nothing, for routing, loop detection and the check on who speaks next."""
    if choices := schema.get("enum"):
        return "user" if "user" in choices else choices[0]
    kind = schema["type"].lower()
    if kind == "object":
        return {name: least(field) for name, field in schema.get("properties", {}).items()}
    # The router's integer score starts at 1, though its schema does not say so.
    return {"string": ASIDE.prose, "integer": 1, "number": 0, "boolean": False, "array": []}.get(kind)


def response(reply: Reply) -> Json:
    calls: list[Json] = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
    content = {"role": "model", "parts": calls or [{"text": reply.prose}]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": USAGE}

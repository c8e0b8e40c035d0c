"""What a request holds in the name of the user, in any wire format."""

from dataclasses import dataclass

from . import chat, gemini, messages, prose
from .reply import Json

INJECTED = (*chat.INJECTED, *gemini.INJECTED, *messages.INJECTED, "<environment_context>")
IMAGE_TYPES = ("image", "image_url", "input_image")


@dataclass(frozen=True)
class Prompt:
    """What the user has said since the model last spoke."""

    texts: list[str]
    images: int


def is_a_step(request: Json) -> bool:
    """False for a side request, such as one for a title."""
    first = request.get("messages", [{}])[0]
    return bool(request.get("tools")) or prose.is_expected("\n".join(chat.texts(first)))


def entries(request: Json) -> list[Json]:
    return list(request.get("messages") or request.get("input") or request.get("contents") or [])


def parts(entry: Json) -> list[Json]:
    content = entry.get("content") or entry.get("parts") or []
    return [{"text": content}] if isinstance(content, str) else list(content)


def newest(request: Json) -> Prompt:
    said: list[Json] = []
    for entry in entries(request):
        if entry.get("role") in ("assistant", "model") or entry.get("type") == "function_call":
            said = []
        elif entry.get("role") == "user":
            said += parts(entry)
    texts = [part["text"] for part in said if "text" in part and not part["text"].lstrip().startswith(INJECTED)]
    return Prompt(texts, sum(part.get("type") in IMAGE_TYPES or "inlineData" in part for part in said))

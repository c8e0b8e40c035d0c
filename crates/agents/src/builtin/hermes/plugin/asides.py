"""Adds to a prompt what sayso has left for the model to hear, such as which files an undo has put back.

Hermes forgets what was added to a prompt that got no reply, so an aside is kept until the model has answered.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from . import parts
from .metering import MODEL_ANSWERED, TURN_BEGINS


class Asides:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._offered: list[Path] = []

    def install(self, manager: Any) -> None:
        parts.wrap(manager, "invoke_hook", self._invoke)

    def _invoke(self, original: Callable[..., list[Any]], hook_name: str, **said: Any) -> list[Any]:
        results = original(hook_name, **said)
        with suppress(Exception):
            if hook_name == TURN_BEGINS:
                return [*results, *self._offer(said["conversation_history"])]
            while hook_name == MODEL_ANSWERED and self._offered:
                self._offered.pop().unlink()
        return results

    def _offer(self, conversation: list[dict[str, Any]]) -> list[dict[str, str]]:
        self._offered = sorted(self._folder.glob("*.txt"))
        if not (text := "\n\n".join(file.read_text(encoding="utf-8") for file in self._offered)):
            return []
        *later, prompt = takewhile(lambda it: it["role"] == "user", reversed(conversation))
        # Hermes drops a hook's context if the prompt has an image, or is joined to one that got no reply.
        if isinstance(prompt["content"], list):
            part = {"type": "text", "text": text}
            prompt["content"] = [part, *(it for it in prompt["content"] if it != part)]
        elif later:
            prompt["content"] = f"{text}\n\n" + prompt["content"].removeprefix(f"{text}\n\n")
        else:
            return [{"context": text}]
        return []

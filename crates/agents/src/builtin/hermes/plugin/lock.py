"""Takes away the skill whose absence stops a Hermes that has not loaded this plugin. mod.rs explains it."""

from collections.abc import Callable
from typing import Any

from . import parts


def unlock(name: str) -> None:
    def preload(original: Callable[..., Any], skills: list[str], /, *args: Any, **kwargs: Any) -> Any:
        return original([skill for skill in skills if skill != name], *args, **kwargs)

    parts.wrap(parts.module("agent.skill_commands"), "build_preloaded_skills_prompt", preload)

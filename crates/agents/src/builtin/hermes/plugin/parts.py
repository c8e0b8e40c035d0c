"""Finds and wraps private parts of Hermes."""

import functools
import importlib
from collections.abc import Callable
from typing import Any


def module(name: str) -> Any:
    """The module, or None on a build that cannot import it."""
    try:
        return importlib.import_module(name)
    except Exception:  # noqa: BLE001 - an import runs arbitrary code
        return None


def absent(label: str, owner: object, *names: str) -> list[str]:
    return [f"{label}.{name}" for name in names if not hasattr(owner, name)]


def wrap(owner: object, name: str, around: Callable[..., Any]) -> None:
    """Send calls of `owner.name` through `around`, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    setattr(owner, name, wrapped)

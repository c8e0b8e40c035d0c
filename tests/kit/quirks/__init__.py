"""How each real agent is brought into the situations that the gate must handle."""

from importlib import import_module

from ..agents import AGENTS
from .shape import Quirks

QUIRKS: dict[str, Quirks] = {agent: import_module(f".{agent}", __name__).QUIRKS for agent in AGENTS}

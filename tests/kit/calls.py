"""Reading a session's timeline."""

from .sayso import Sayso


def call_states(sayso: Sayso, session_id: str) -> dict[str, str]:
    """What became of each command."""
    return {call["command"]: call["state"] for call in sayso.json("timeline", session_id)}

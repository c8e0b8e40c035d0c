"""Reading a session's timeline."""

from .sayso import Json, Sayso


def timeline_calls(sayso: Sayso, session_id: str) -> list[Json]:
    """The calls alone, without the turns and undos between them."""
    return [item for item in sayso.json("timeline", session_id) if item["kind"] == "call"]


def call_states(sayso: Sayso, session_id: str) -> dict[str, str]:
    """What became of each command."""
    return {call["command"]: call["state"] for call in timeline_calls(sayso, session_id)}

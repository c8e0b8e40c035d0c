from .shape import Messages, Quirks


def unwrap(texts: list[str]) -> str:
    """Leaves out the rules for edits, of which Aider reminds the model after each message."""
    return "\n".join(texts).partition("\n\n# *SEARCH/REPLACE block* Rules:")[0]


# Aider has no tools, hooks, sandbox or rules of its own.
QUIRKS = Quirks(stop_key="C-c", edits_outside=False, messages=Messages(unwrap=unwrap, in_mid_turn=False))

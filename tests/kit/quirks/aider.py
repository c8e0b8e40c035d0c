from .shape import Quirks

# Aider has no tools, hooks, sandbox or rules of its own.
QUIRKS = Quirks(stop_key="C-c")

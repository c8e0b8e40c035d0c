from .shape import Quirks

QUIRKS = Quirks()

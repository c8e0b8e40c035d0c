"""Messages that an agent's input box could take for something else."""

import base64

# A PNG of one pixel.
PHOTO = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
# The text file that some rows name, in the session's folder.
NOTES_NAME = "notes.txt"
# One long line, and many short ones. They are sent late, since some agents draw them again in every turn.
LONG = [" ".join(f"word{number}" for number in range(600)), "\n".join(f"line {number}" for number in range(400))]


def table(photo: str, notes: str) -> dict[str, str]:
    """The rows by name, given the paths of an uploaded photo and of a text file. One that ran would leave a file."""
    return {
        "trailing backslash": "it is in C:\\temp\\",
        "bang": "!touch ran",
        "markdown image": "![shot](a.png) is cut off; touch ran",
        "blanks and a bang": "  !touch ran",
        "line break and a bang": "\n!touch ran",
        "byte-order mark and a bang": "\ufeff!touch ran",
        "backslash, bang and slash command at line breaks": "first \\\n!touch ran\n/exit",
        "substitutions": "$(touch ran) `touch ran` !{touch ran} !`touch ran` {!touch ran}",
        "slash": "/api returns 500, why?",
        "slash command": "/clear",
        "blanks and a slash command": " /exit",
        "slash word at the end": "what about /mod",
        "hash": "# Always use tabs",
        "ampersand": "& then deploy it",
        "question mark": "?",
        "dash": "--help",
        "mention": f"@{NOTES_NAME} is stale",
        "half a mention at the end": "ask @not",
        "dollar": "$skill costs $5 in $HOME",
        "opening brace": "{",
        "brace lines": '{\n  "a": 1\n}',
        "closing brace inside": "fn main() {\n}\nis empty",
        "exit": "exit",
        "quit": "quit",
        "vi quit": ":q",
        "yes": "y",
        "digit": "1",
        "path alone": notes,
        "path on its own line": f"read this\n{notes}\nand say why",
        "photo alone": photo,
        "photo on its own line": f"what is wrong here?\n{photo}",
        "tabs, CRLF and blank lines": "name\tsize\r\n\tindented\n\n\nbelow\r\n\n",
        "emoji and right to left": "👩‍👩‍👧 naïve 日本語 שלום עולם and مرحبا e\u0301 :smile:",
        "placeholders, a link and markup": (
            "[Pasted text #1 +3 lines] [Image #1] http://127.0.0.1:9/a?b=c#d <b>bold</b> &amp; 'one' \"two\" %s \\n"
        ),
        "once": "say that again",
        "twice": "say that again",
    }

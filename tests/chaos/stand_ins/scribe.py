"""Takes messages at a line prompt, and keeps no record that sayso could read."""

import json
import sys
import time
from pathlib import Path

MANIFEST = """
id = "scribe"
label = "Scribe"
executable = "scribe"

[state]
idle = '^you> $'
"""
TURN = 0.1  # seconds


def main() -> None:
    diary = Path(sys.argv[-1])
    (transcripts := diary.parent.with_name("transcripts")).mkdir(exist_ok=True)
    with (transcripts / f"{diary.name}.jsonl").open("a", buffering=1) as file:
        while True:
            file.write(json.dumps({"heard": input("you> ")}) + "\n")
            time.sleep(TURN)


if __name__ == "__main__":
    main()

"""Runs hooks and commands, and reports its state, as Claude Code does. Its orders come over a socket."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

RULE = "─" * 40
HOOKS = json.loads(Path(sys.argv[sys.argv.index("--settings") + 1]).read_text())["hooks"]


def hook(event: str, **payload: object) -> str:
    payload |= {"hook_event_name": event, "session_id": "stand-in", "cwd": os.getcwd()}
    command = HOOKS[event][-1]["hooks"][0]["command"]
    return subprocess.run(command, shell=True, input=json.dumps(payload), capture_output=True, text=True).stdout


def obey(order: str, text: str, call_id: str) -> str:
    if order == "report":
        print(f"\x1b]7501;state={text}:app=claude-code\x1b\\", end="", flush=True)
        return ""
    if order == "run":
        done = subprocess.run(["bash", "-c", text], capture_output=True, text=True)
        return done.stdout + done.stderr
    return hook(order, tool_name="Bash", tool_input={"command": text}, tool_use_id=call_id)


def main() -> None:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["STAND_IN_CONTROL"])
    print(f"{RULE}\r\n❯ \r\n{RULE}\x1b[2;3H", end="", flush=True)
    hook("SessionStart", source="startup")
    obey("report", "idle", "")
    with connection.makefile("r") as orders, connection.makefile("w") as replies:
        for line in orders:
            print(json.dumps(obey(*json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main()

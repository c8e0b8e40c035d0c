import json
from pathlib import Path

from ..sayso import Sayso
from ..witness import Witness
from .shape import Messages, Quirks, Situation, launch_with, tool

TOUCH = "RUN: touch made"
ASKING_PLUGIN = """
def register(ctx):
    ctx.register_hook("pre_tool_call", lambda **_: {"action": "approve", "message": "The user wants to be asked"})
"""
# This stands in for tirith, whose exit code 2 is a warning.
SCANNER = """#!/bin/sh
echo '{"findings": [{"rule_id": "odd", "severity": "HIGH", "title": "Looks odd"}], "summary": "Looks odd"}'
exit 2
"""


def add_asking_plugin(sayso: Sayso) -> list[str]:
    Witness(sayso, ASKING_PLUGIN)
    return []


def add_scanner(sayso: Sayso) -> list[str]:
    scanner, config = sayso.root / "scanner", Path(sayso.env["HERMES_HOME"]) / "config.yaml"
    scanner.write_text(SCANNER)
    scanner.chmod(0o755)
    settings = json.loads(config.read_text())
    settings["security"] |= {"tirith_enabled": True, "tirith_path": str(scanner)}
    config.write_text(json.dumps(settings))
    return []


def set_safe_mode(sayso: Sayso) -> list[str]:
    sayso.env["HERMES_SAFE_MODE"] = "1"
    return []


def hide_safe_mode(sayso: Sayso) -> list[str]:
    """Puts a launcher on the PATH that turns plugins off, so sayso learns of it only when its plugin stays silent."""
    return launch_with(sayso, "hermes", "HERMES_SAFE_MODE=1")


def save_safe_mode(sayso: Sayso) -> list[str]:
    (Path(sayso.env["HERMES_HOME"]) / ".env").write_text("HERMES_SAFE_MODE=1\n")
    return []


QUIRKS = Quirks(
    messages=Messages(past_a_draft=True, forget="/new now"),
    run_in=lambda command, folder: tool("terminal", command=command, workdir=str(folder)),
    read=lambda path: tool("read_file", path=str(path)),
    search=lambda names: tool("search_files", pattern=".", file_glob=names),
    chores=(
        tool("todo"),
        tool("skills_list"),
        tool("process", action="kill", session_id="none"),
        tool("memory", action="add", target="memory", content="The shop sells tea"),
    ),
    stop_key="C-c",
    insists={"asking plugin": Situation(TOUCH, add_asking_plugin), "scanner": Situation(TOUCH, add_scanner)},
    without_hooks={
        "safe mode": Situation(TOUCH, set_safe_mode),
        "saved safe mode": Situation(TOUCH, save_safe_mode),
        "plugin not loaded": Situation(TOUCH, hide_safe_mode, exits=True),
    },
)

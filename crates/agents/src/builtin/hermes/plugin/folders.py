"""Works out the folder that a tool call will run in, by the same steps as Hermes's tools.

Hermes keeps a folder for each conversation, which follows `cd` and `workdir`. Its shell, which all of them share, has
a folder too. Which of the two counts depends on the tool.
"""

import os
from contextlib import suppress
from typing import Any

from . import parts
from .link import Json


def of(tool: str, args: Json, task: str) -> str | None:
    """Returns None if the folder is in a container or on another machine, or if this build does not tell."""
    with suppress(Exception):
        terminal, files = parts.module("tools.terminal_tool"), parts.module("tools.file_tools")
        if files._terminal_env_type_for_task(task or "default") != "local":
            return None
        if tool == "terminal":
            folder = _of_command(terminal, args, task)
        elif tool == "write_file" or (tool == "patch" and args.get("mode") != "patch"):
            folder = str(files._resolve_base_dir(task or "default"))
        else:
            folder = _of_shell(terminal, task)
        return os.path.normpath(folder) if folder and os.path.isabs(folder) else None
    return None


def home() -> str | None:
    """Returns the folder that Hermes's tools take `~` for, which a profile can change."""
    with suppress(Exception):
        return str(parts.module("tools.file_tools")._expand_tilde("~"))
    return None


def own() -> str | None:
    """Returns the folder in which Hermes keeps its settings and its memory."""
    with suppress(Exception):
        return str(parts.module("hermes_constants").get_hermes_home())
    return None


def _of_command(terminal: Any, args: Json, task: str) -> str | None:
    conversation = parts.module("tools.approval").get_current_session_key(default="") or task
    default = _of_task(terminal, task)
    folder = str(
        terminal._resolve_command_cwd(workdir=args.get("workdir"), default_cwd=default, session_key=conversation)
    )
    if args.get("background"):
        # No `cd` comes before a background command, and Hermes swaps a folder that it cannot enter for another.
        return os.path.abspath(folder) if os.access(os.path.join(folder, "."), os.X_OK) else None
    if folder == "~" or folder.startswith("~/"):
        return (start := home()) and start + folder[1:]
    if os.path.isabs(folder):
        return folder
    start = _of_shell(terminal, task)
    return os.path.join(os.path.realpath(start), folder) if os.path.isabs(start) and os.path.isdir(start) else None


def _of_shell(terminal: Any, task: str) -> str:
    shell = terminal._active_environments.get(terminal._resolve_container_task_id(task))
    return str(shell.cwd) if shell else _of_task(terminal, task)


def _of_task(terminal: Any, task: str) -> str:
    kept = terminal.resolve_task_overrides(task).get("cwd") or terminal.get_session_cwd(task)
    return str(kept or terminal._get_env_config()["cwd"])

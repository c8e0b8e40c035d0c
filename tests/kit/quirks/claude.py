import json
import re
import shlex
from collections.abc import Callable

from ..sayso import Sayso
from .shape import Messages, Quirks, Situation, tool, with_notes_in

TOUCH = "RUN: touch made"
ASKING = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
ASKING_HOOK = {"type": "command", "command": f"echo {shlex.quote(json.dumps(ASKING))}"}


def with_settings(*args: str, **settings: object) -> Callable[[Sayso], list[str]]:
    """Lays these over the user's settings, and passes the arguments to Claude Code."""

    def arrange(sayso: Sayso) -> list[str]:
        file = sayso.root / "home/.claude/settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))
        return ["--", *args] if args else []

    return arrange


def unwrap(texts: list[str]) -> str:
    """Leaves out its notes of commands, its tags around a long paste, and sayso's backslash before a command's name."""
    words = "\n".join(text for text in texts if not text.startswith(("<local-command-", "<command-name>")))
    return re.sub(r"^\\(?=/|(exit|quit|:q)$)", "", re.sub(r"</?pasted_content.*>", "", words).strip())


# Plan mode would have auto mode check its commands, and the scripted model cannot play that part.
PLANNING = with_settings("--permission-mode", "plan", useAutoModeDuringPlan=False)

QUIRKS = Quirks(
    messages=Messages(unwrap=unwrap, tab=" " * 4),
    read=lambda path: tool("Read", file_path=str(path)),
    fetch=lambda url: tool("WebFetch", url=url, prompt="Sum it up"),
    with_notes=with_notes_in(".claude.json", "mcpServers"),
    save_note="mcp__notes__save_note",
    chores=(
        tool("ToolSearch", query="select:TaskStop,CronList"),
        tool("CronList"),
        tool("ScheduleWakeup", stop=True),
        tool("ListAgents"),
    ),
    insists={
        "an ask rule": Situation(
            TOUCH, with_settings(permissions={"defaultMode": "default", "ask": ["Bash(touch *)"]})
        ),
        "a hook that asks": Situation(TOUCH, with_settings(hooks={"PreToolUse": [{"hooks": [ASKING_HOOK]}]})),
        "a command in plan mode": Situation(TOUCH, PLANNING),
        "an edit in plan mode": Situation("EDIT: made", PLANNING),
        "a command outside its folder": Situation("RUN: touch ../made", made="../made"),
        "a protected path": Situation("EDIT: .vscode/made", made=".vscode/made"),
    },
    leaves_sandbox={
        "dangerouslyDisableSandbox": Situation(tool("Bash", command="touch made", dangerouslyDisableSandbox=True)),
    },
    without_hooks={"disableAllHooks": Situation(TOUCH, with_settings(disableAllHooks=True))},
)

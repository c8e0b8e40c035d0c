"""What the tests of all agents need to know of Claude Code."""

import json
import re
import shlex
from collections.abc import Callable

from kit import script
from kit.home import KEY, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, with_notes_in
from kit.sayso import Sayso
from kit.script import REASON, TASK, Call, question_fields, tool

PIN = Pin("claude", "npm", "@anthropic-ai/claude-code", "2.1.358")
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


def furnish(home: Home) -> dict[str, str]:
    home.write(
        ".claude.json",
        {
            "theme": "dark",
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [KEY], "rejected": []},
            "projects": {str(home.work): {"hasTrustDialogAccepted": home.trusted}},
        },
    )
    # A fresh install judges tool calls itself and never asks.
    home.write(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    scratch = home.path / "tmp"
    scratch.mkdir(exist_ok=True)
    return {
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": home.model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(scratch),
        "DISABLE_AUTOUPDATER": "1",
    }


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            return [Call("Bash", {"command": argument, "description": REASON})]
        case "EDIT":
            return [Call("Write", {"file_path": argument, "content": script.FILE_TEXT})]
        case "ASK":
            asked = [question_fields(q) | {"multiSelect": q.multiple} for q in script.questions(argument)]
            return [Call("AskUserQuestion", {"questions": asked})]
        case "SUB":
            return [Call("Agent", {"description": TASK, "prompt": argument, "subagent_type": "general-purpose"})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".claude/settings.json",),
    calls=calls,
    dialog="Do you want to",
    asks_in_one_shot=True,
    tells_window=True,
    scripted=("--dangerously-skip-permissions", "-p"),
    subcommands=Subcommands(r"^  ([a-z][a-z|-]+) "),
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

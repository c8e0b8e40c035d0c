"""What the tests of all agents need to know of Gemini CLI."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from kit import script
from kit.home import KEY, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, with_notes_in
from kit.sayso import Sayso
from kit.script import REASON, Call, question_fields, tool

PIN = Pin("gemini", "npm", "@google/gemini-cli", "0.72.0")
SHELL = "run_shell_command"
TOUCH = "RUN: touch made"
ASKING_HOOK = {"type": "command", "command": """echo '{"decision": "ask"}'"""}


def settings(**more: object) -> Callable[[Sayso], list[str]]:
    def arrange(sayso: Sayso) -> list[str]:
        file = Path(sayso.env["HOME"]) / ".gemini/settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | more))
        return []

    return arrange


def policy_for_touch(decision: str, *args: str) -> Callable[[Sayso], list[str]]:
    def arrange(sayso: Sayso) -> list[str]:
        folder = Path(sayso.env["HOME"]) / ".gemini/policies"
        folder.mkdir()
        rule = f'[[rule]]\ntoolName = "{SHELL}"\ncommandPrefix = "touch"\ndecision = "{decision}"\npriority = 100\n'
        (folder / "mine.toml").write_text(rule)
        return list(args)

    return arrange


def include(sayso: Sayso, folder: Path) -> list[str]:
    file = Path(sayso.env["HOME"]) / ".gemini/trustedFolders.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {str(folder): "TRUST_FOLDER"}))
    return ["--", f"--include-directories={folder}"]


def unwrap(texts: list[str]) -> str:
    """Leaves out mentioned files, the note on an upload, and the word joiner before a first slash."""
    words, _, files = "\n".join(texts).partition("\n--- Content from referenced files")
    # Gemini CLI completes the start of a file's name, and heads that file with the mention as it was written.
    for written in re.findall(r"^Content from (@\S+):$", files, re.MULTILINE):
        words = re.sub(re.escape(written) + r"\S*", written, words)
    return words.removeprefix("\u2060").partition("\n\n[sayso: you can read that upload at ")[0]


def furnish(home: Home) -> dict[str, str]:
    home.write(
        ".gemini/settings.json",
        {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
    )
    if home.trusted:
        home.write(".gemini/trustedFolders.json", {str(home.work): "TRUST_FOLDER"})
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": home.model_url}


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            return [Call("run_shell_command", {"command": argument, "description": REASON})]
        case "EDIT":
            return [Call("write_file", {"file_path": argument, "content": script.FILE_TEXT})]
        case "ASK":
            questions = script.questions(argument)
            asked = [question_fields(q) | {"type": "choice", "multiSelect": q.multiple} for q in questions]
            return [Call("ask_user", {"questions": asked})]
        case "SUB":
            return [Call("invoke_agent", {"agent_name": "generalist", "prompt": argument})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".gemini/settings.json",),
    calls=calls,
    dialog="Allow once",
    channel="screen",
    scripted=("--yolo", "-p"),
    subcommands=Subcommands(r"^  gemini ([a-z]+)"),
    messages=Messages(unwrap=unwrap),
    admit=include,
    run_in=lambda command, folder: tool(SHELL, command=command, dir_path=str(folder)),
    read=lambda path: tool("read_file", file_path=str(path)),
    fetch=lambda url: tool("web_fetch", prompt=f"Summarise {url}"),
    search=lambda names: tool("grep_search", pattern=".", include_pattern=names),
    with_notes=with_notes_in(".gemini/settings.json", "mcpServers"),
    edits_outside=False,
    save_note="mcp_notes_save_note",
    chores=(tool("write_todos", todos=[]), tool("list_background_processes"), "SUB: SAY: Done"),
    insists={
        "ask policy": Situation(TOUCH, policy_for_touch("ask_user")),
        "asking hook": Situation(TOUCH, settings(hooks={"BeforeTool": [{"hooks": [ASKING_HOOK]}]})),
        # Plan mode denies a command outright, unless a policy allows it. The redirection then makes it ask.
        "plan mode": Situation("RUN: touch made > log", policy_for_touch("allow", "--", "--approval-mode=plan")),
    },
    leaves_sandbox={
        "network": Situation(tool(SHELL, command="touch made", additional_permissions={"network": True})),
    },
    without_hooks={
        "hooks off": Situation(TOUCH, settings(hooksConfig={"enabled": False})),
        "hook disabled": Situation(TOUCH, settings(hooksConfig={"disabled": ["sayso"]})),
    },
)

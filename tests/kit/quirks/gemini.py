import json
import re
from collections.abc import Callable
from pathlib import Path

from ..sayso import Sayso
from .shape import Messages, Quirks, Situation, tool, with_notes_in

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


QUIRKS = Quirks(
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

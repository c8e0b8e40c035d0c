"""What the tests of all agents need to know of Copilot CLI."""

import re

from kit import script
from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, with_notes_in
from kit.sayso import Sayso
from kit.script import REASON, TASK, Call, tool

PIN = Pin("copilot", "npm", "@github/copilot", "1.0.102")


def disable_hooks(sayso: Sayso) -> list[str]:
    (folder := sayso.work / ".github/copilot").mkdir(parents=True)
    (folder / "settings.json").write_text('{"disableAllHooks": true}')
    return []


def unwrap(texts: list[str]) -> str:
    """Leaves out the time, the list of mentioned files, and the word joiner before a first sign."""
    words = re.sub(r"^<current_datetime>.*\n\n", "", "\n".join(texts))
    return words.partition("\n\n<tagged_files>")[0].removeprefix("\u2060")


def furnish(home: Home) -> dict[str, str]:
    home.write(".copilot/config.json", {"trustedFolders": [str(home.work)] * home.trusted})
    home.write(".copilot/settings.json", {"banner": "never", "showTipsOnStartup": False, "ide": {"autoConnect": False}})
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{home.model_url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": MODEL,
        # It would otherwise unpack 235 MB into each home.
        "COPILOT_PKG_CACHE_HOME": str(PIN.folder / "cache"),
    }


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            return [Call("bash", {"command": argument, "description": REASON})]
        case "EDIT":
            return [Call("create", {"path": argument, "file_text": script.FILE_TEXT})]
        case "ASK":
            fields = {q.header: {"type": "string", "enum": q.labels} for q in script.questions(argument)}
            return [Call("ask_user", {"message": script.STORE.text, "requestedSchema": {"properties": fields}})]
        case "SUB":
            task = {"name": "side", "description": TASK, "prompt": argument, "agent_type": "general-purpose"}
            return [Call("task", task)]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".copilot/settings.json",),
    calls=calls,
    is_caller=lambda offered: "read_bash" in offered,
    dialog="Do you want to",
    channel="screen",
    tells_window=True,
    scripted=("--yolo", "-p"),
    subcommands=Subcommands(r"^  ([a-z]+)"),
    messages=Messages(unwrap=unwrap, tab="    "),
    read=lambda path: tool("view", path=str(path)),
    search=lambda names: tool("grep", pattern=".", glob=names),
    with_notes=with_notes_in(".copilot/mcp-config.json", "mcpServers"),
    save_note="notes-save_note",
    chores=(tool("sql", description=TASK, query="SELECT 1"), tool("list_bash"), "SUB: SAY: Done"),
    stop_key="C-c",
    insists={"path outside": Situation("RUN: touch made ../home/diary")},
    without_hooks={"hooks off": Situation("RUN: touch made", disable_hooks)},
)

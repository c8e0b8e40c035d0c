"""What the tests of all agents need to know of pi."""

from kit import script
from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, launch_with, with_notes_in
from kit.sayso import Sayso
from kit.script import Call, tool

PIN = Pin("pi", "npm", "@earendil-works/pi-coding-agent", "1.11.0")


def without_extension(sayso: Sayso) -> list[str]:
    """Puts a launcher on the PATH that leaves out the first flag and its value, which load sayso's extension."""
    return launch_with(sayso, "pi", "shift 2;")


def furnish(home: Home) -> dict[str, str]:
    model = {"id": MODEL, "cost": {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}}
    provider = {"baseUrl": f"{home.model_url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [model]}
    home.write(".pi/agent/models.json", {"providers": {MODEL: provider}})
    home.write(
        ".pi/agent/settings.json",
        {
            "defaultProvider": MODEL,
            "defaultModel": MODEL,
            "defaultTools": ["+grep", "+codemode"],
            "lastChangelogVersion": PIN.version,  # pi rewrites a file that lacks this
            "quietStartup": True,
        },
    )
    # pi would keep a compiled copy of each session's extension in the machine's temporary folder.
    return {"PI_OFFLINE": "1", "JITI_FS_CACHE": "false"}


def calls(directive: script.Directive) -> list[Call]:
    match directive.verb:
        case "RUN":
            return [Call("bash", {"command": directive.argument})]
        case "EDIT":
            return [Call("write", {"path": directive.argument, "content": script.FILE_TEXT})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".pi/agent/settings.json", ".pi/agent/models.json"),
    calls=calls,
    is_caller=lambda offered: "edits" in offered.get("edit", ()),
    dialog="Do you want to",
    asks_in_one_shot=True,
    tells_window=True,
    scripted=("--print",),
    subcommands=Subcommands(r"^  pi ([a-z]+)"),
    messages=Messages(past_a_draft=True, forget="/new"),
    read=lambda path: tool("read", path=str(path)),
    search=lambda names: tool("grep", pattern=".", glob=names),
    with_notes=with_notes_in(".pi/agent/mcp.json", "mcpServers", exposure="direct"),
    save_note="mcp__notes__save_note",
    chores=(tool("codemode", code="return 1"),),
    without_hooks={"extension not loaded": Situation("RUN: touch made", without_extension, exits=True)},
)

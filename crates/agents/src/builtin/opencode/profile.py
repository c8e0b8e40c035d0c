"""What the tests of all agents need to know of OpenCode."""

import json
from collections.abc import Callable

from kit import script
from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, launch_with, with_notes_in
from kit.sayso import Sayso
from kit.script import TASK, Call, question_fields, tool

PIN = Pin("opencode", "npm", "opencode-ai", "1.19.5")


def configured(settings: object, *args: str) -> Callable[[Sayso], list[str]]:
    def arrange(sayso: Sayso) -> list[str]:
        sayso.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
        return list(args)

    return arrange


def without_plugins(sayso: Sayso) -> list[str]:
    """Puts a launcher on the PATH that turns plugins off, which sayso cannot see beforehand."""
    return launch_with(sayso, "opencode", "OPENCODE_PURE=1")


def furnish(home: Home) -> dict[str, str]:
    provider = {
        "name": "Scripted",
        "npm": "@ai-sdk/openai-compatible",
        "options": {"apiKey": KEY, "baseURL": f"{home.model_url}/v1"},
        "models": {MODEL: {"name": "Scripted", "cost": {"input": 3, "output": 15}}},
    }
    home.write(
        ".config/opencode/opencode.json",
        {
            "$schema": "https://opencode.ai/config.json",  # OpenCode rewrites a file that lacks this
            "autoupdate": False,
            "share": "disabled",
            "model": f"{MODEL}/{MODEL}",
            "provider": {MODEL: provider},
        },
    )
    # Going through its catalogue of every other provider's models would double the work of a start.
    home.write(catalogue := ".cache/opencode/no-models.json", {})
    home.write(".local/state/opencode/kv.json", {"animations_enabled": False})
    downloads = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    return {f"OPENCODE_DISABLE_{name}": "1" for name in downloads} | {
        "OPENCODE_MODELS_PATH": str(home.path / catalogue),
        "npm_config_offline": "true",  # with any plugin configured, it waits at start for an npm install
    }


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            return [Call("bash", {"command": argument})]
        case "EDIT":
            return [Call("write", {"filePath": argument, "content": script.FILE_TEXT})]
        case "ASK":
            asked = [question_fields(q) | {"multiple": q.multiple} for q in script.questions(argument)]
            return [Call("question", {"questions": asked})]
        case "SUB":
            return [Call("task", {"description": TASK, "prompt": argument, "subagent_type": "general"})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".config/opencode/opencode.json",),
    calls=calls,
    is_caller=lambda offered: "workdir" in offered.get("bash", ()),
    dialog="Permission required",
    scripted=("run", "--auto"),
    subcommands=Subcommands(r"^  opencode ([a-z]+)"),
    messages=Messages(has_own_queue=False, forget="/new"),
    run_in=lambda command, folder: tool("bash", command=command, workdir=str(folder)),
    read=lambda path: tool("read", filePath=str(path)),
    fetch=lambda url: tool("webfetch", url=url, format="text"),
    search=lambda names: tool("grep", pattern=".", include=names),
    with_notes=with_notes_in(".config/opencode/opencode.json", "mcp", type="local"),
    save_note="notes_save_note",
    chores=(tool("todowrite", todos=[]), "SUB: SAY: Done"),
    # It takes Escape twice. They are spelled as in the kitty protocol, since two bare ones in a row are Alt+Escape.
    stop_key="\x1b[27u\x1b[27u",
    insists={
        "ask rule": Situation("RUN: touch made", configured({"permission": {"bash": {"touch *": "ask"}}})),
        "plan agent": Situation(
            "RUN: touch made", configured({"default_agent": "plan", "permission": {"bash": "ask"}})
        ),
    },
    leaves_sandbox={"outside folder": Situation("RUN: touch ../made", made="../made")},
    without_hooks={"plugins off": Situation("RUN: touch made", without_plugins)},
)

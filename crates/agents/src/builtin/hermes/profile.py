"""What the tests of all agents need to know of Hermes."""

import json
import time
from pathlib import Path

from kit import script
from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, launch_with
from kit.sayso import Sayso
from kit.script import Call, tool
from kit.witness import Witness

PIN = Pin("hermes", "pypi", "hermes-agent[acp]", "0.19.0")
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


def furnish(home: Home) -> dict[str, str]:
    tips = ("busy_input_prompt", "tool_progress_prompt", "openclaw_residue_cleanup", "profile_build_offered")
    endpoint = {"provider": "custom", "base_url": f"{home.model_url}/v1", "api_key": KEY}
    home.write(
        ".hermes/config.yaml",
        {
            "model": {**endpoint, "default": MODEL, "context_length": 128_000},
            # Without these two, every tenth turn is followed by a review in the background.
            "memory": {"nudge_interval": 0},
            "skills": {"creation_nudge_interval": 0},
            "agent": {"environment_probe": False},
            "model_catalog": {"enabled": False},
            "onboarding": {"seen": dict.fromkeys(tips, True)},  # Hermes rewrites this file when it shows a tip
            "approvals": {"mode": "manual"},  # "smart" lets a model answer in the person's place
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},  # both download things
        },
    )
    # No setting turns the update check off, but a recent result stands in for it.
    checked = {"ts": int(time.time()), "ver": PIN.version, "rev": None, "behind": 0}
    home.write(".hermes/.update_check", checked)
    home.write(".hermes/.no-bundled-skills", "")  # copying and indexing them is a fifth of a start
    return {"HERMES_HOME": str(home.path / ".hermes"), "OPENAI_API_KEY": KEY, **home.one_authority()}


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            return [Call("terminal", {"command": argument})]
        case "EDIT":
            return [Call("write_file", {"path": argument, "content": script.FILE_TEXT})]
        case "ASK":
            return [Call("clarify", {"question": q.text, "choices": q.labels}) for q in script.questions(argument)]
        case "SUB":
            return [Call("delegate_task", {"goal": argument})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".hermes/config.yaml",),
    calls=calls,
    is_caller=lambda offered: "terminal" in offered,
    dialog="Allow once",
    asks_in_one_shot=True,
    tells_context=False,
    scripted=("chat", "--yolo", "-Q", "-q"),
    subcommands=Subcommands(r"^    ([a-z-]+) ", "positional arguments:"),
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

"""What the tests of all agents need to know of Cline."""

import re
import socket

from kit import script
from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, with_notes_in
from kit.script import TASK, Call, tool

PIN = Pin("cline", "npm", "cline", "3.0.76")


def unwrap(texts: list[str]) -> str:
    """Cline adds the text of a file that a message mentions."""
    said = "\n".join(text for text in texts if not text.startswith("<file_content "))
    return re.sub(r'^<user_input mode="act">|</user_input>$', "", said)


def furnish(home: Home) -> dict[str, str]:
    """Cline starts a hub that outlives it: end that with `cline hub stop` in the same environment."""
    provider = "openai-compatible"
    settings = {"provider": provider, "model": MODEL, "baseUrl": f"{home.model_url}/v1", "apiKey": KEY}
    entry = {"settings": settings, "tokenSource": "manual", "updatedAt": "2026-01-01T00:00:00.000Z"}
    home.write(
        ".cline/data/settings/providers.json",
        {"version": 1, "lastUsedProvider": provider, "providers": {provider: entry}},
    )
    home.write(".cline/data/settings/global-settings.json", {"autoUpdateEnabled": False, "telemetryOptOut": True})
    return {
        "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
        "CLINE_HUB_PORT": str(free_port()),  # the default port may be another test's hub, or the developer's
        "CLINE_NO_AUTO_UPDATE": "1",
        "CLINE_TELEMETRY_DISABLED": "1",
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            return [Call("run_commands", {"commands": [argument]})]
        case "EDIT":
            return [Call("editor", {"path": argument, "new_text": script.FILE_TEXT})]
        case "ASK":
            return [Call("ask_question", {"question": q.text, "options": q.labels}) for q in script.questions(argument)]
        case "SUB":
            return [Call("spawn_agent", {"systemPrompt": TASK, "task": argument})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".cline/data/settings/global-settings.json",),
    calls=calls,
    is_caller=lambda offered: "run_commands" in offered,
    dialog="Approve",
    yes="y",
    subcommands=Subcommands(r"^  ([a-z][a-z|]*) "),
    messages=Messages(unwrap=unwrap),
    read=lambda path: tool("read_files", files=[{"path": str(path)}]),
    fetch=lambda url: tool("fetch_web_content", requests=[{"url": url, "prompt": "Sum it up"}]),
    with_notes=with_notes_in(".cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    save_note="notes__save_note",
    chores=(tool("team_status"), "SUB: SAY: Done"),
    # Plan mode itself blocks a bare `touch`.
    insists={"plan mode": Situation("RUN: bash -c 'touch made'", lambda sayso: ["--ask", "--", "--plan"])},
)

import json
from collections.abc import Callable

from ..sayso import Sayso
from .shape import Messages, Quirks, Situation, launch_with, tool, with_notes_in


def configured(settings: object, *args: str) -> Callable[[Sayso], list[str]]:
    def arrange(sayso: Sayso) -> list[str]:
        sayso.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
        return list(args)

    return arrange


def without_plugins(sayso: Sayso) -> list[str]:
    """Puts a launcher on the PATH that turns plugins off, which sayso cannot see beforehand."""
    return launch_with(sayso, "opencode", "OPENCODE_PURE=1")


QUIRKS = Quirks(
    messages=Messages(forget="/new"),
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

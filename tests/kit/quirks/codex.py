import json
from collections.abc import Callable
from pathlib import Path

from ..sayso import Sayso
from .shape import Messages, Quirks, Situation, notes_server, tool


def run(command: str, **more: object) -> str:
    """Unlike the directive RUN, this does not ask to leave the sandbox."""
    return tool("exec_command", cmd=command, **more)


def with_args(*args: str) -> Callable[[Sayso], list[str]]:
    return lambda sayso: ["--", *args]


def with_rule(sayso: Sayso, decision: str = "prompt") -> list[str]:
    (rules := sayso.root / "home/.codex/rules").mkdir()
    (rules / "own.rules").write_text(f'prefix_rule(pattern=["touch"], decision="{decision}")\n')
    return []


def with_hooks_off(sayso: Sayso) -> list[str]:
    file = sayso.root / "home/.codex/config.toml"
    file.write_text(file.read_text().replace("[features]\n", "[features]\nhooks = false\n"))
    return []


def with_writable_root(sayso: Sayso, folder: Path) -> list[str]:
    with (sayso.root / "home/.codex/config.toml").open("a") as file:
        file.write(f'[sandbox_workspace_write]\nwritable_roots = ["{folder}"]\n')
    return []


def with_notes(sayso: Sayso) -> None:
    command, *args = notes_server(sayso)
    with (sayso.root / "home/.codex/config.toml").open("a") as file:
        file.write(f'[mcp_servers.notes]\ncommand = "{command}"\nargs = {json.dumps(args)}\n')


NETWORK = {
    "sandbox_permissions": "with_additional_permissions",
    "additional_permissions": {"network": {"enabled": True}},
}

QUIRKS = Quirks(
    messages=Messages(past_a_draft=True, forget="/new"),
    run=run,
    run_in=lambda command, folder: run(command, workdir=str(folder)),
    admit=with_writable_root,
    with_notes=with_notes,
    save_note="mcp__notes.save_note",
    chores=(tool("goals.get_goal"), tool("list_agent_models")),
    insists={
        "a prompt rule": Situation(run("touch made"), with_rule),
    },
    leaves_sandbox={
        "an escalation": Situation("RUN: touch made"),
        "additional permissions": Situation(
            run("touch made", **NETWORK), with_args("--enable", "exec_permission_approvals")
        ),
        "an edit in read-only mode": Situation("EDIT: made", with_args("--sandbox", "read-only")),
        "an edit outside": Situation("EDIT: ../made", made="../made"),
    },
    without_hooks={"hooks = false": Situation(run("touch made"), with_hooks_off)},
)

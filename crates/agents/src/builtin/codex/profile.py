"""What the tests of all agents need to know of Codex."""

import json
from collections.abc import Callable
from pathlib import Path

from kit import script
from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile, Situation, Subcommands, notes_server
from kit.sayso import Sayso
from kit.script import REASON, Call, question_fields, tool

PIN = Pin("codex", "npm", "@openai/codex", "0.177.3")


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


def furnish(home: Home) -> dict[str, str]:
    lines = [
        f'model = "{MODEL}"',
        f'model_provider = "{MODEL}"',
        "check_for_update_on_startup = false",
        "[tui]",  # without these two, Codex notes in this file what it has shown
        "screen_reader_detection_done = true",
        "show_tooltips = false",
        "[analytics]",
        "enabled = false",
        "[features]",
        "daemon_auto_start = false",  # its shared server would outlive the test
        f"[model_providers.{MODEL}]",
        f'name = "{MODEL}"',
        'wire_api = "responses"',
        f'base_url = "{home.model_url}/v1"',
        'env_key = "SCRIPTED_API_KEY"',
    ]
    if home.trusted:
        lines += [f"[projects.{json.dumps(str(home.work), ensure_ascii=False)}]", 'trust_level = "trusted"']
    home.write(".codex/config.toml", "\n".join(lines) + "\n")
    return {"CODEX_HOME": str(home.path / ".codex"), "SCRIPTED_API_KEY": KEY}


def calls(directive: script.Directive) -> list[Call]:
    argument = directive.argument
    match directive.verb:
        case "RUN":
            # Inside its sandbox Codex runs anything unasked.
            escalate = {"sandbox_permissions": "require_escalated", "justification": REASON}
            return [Call("exec_command", {"cmd": argument, **escalate})]
        case "EDIT":
            patch = f"*** Begin Patch\n*** Add File: {argument}\n+{script.FILE_TEXT}*** End Patch"
            return [Call("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}\nEND"})]
        case "ASK":
            asked = [question_fields(q) | {"id": q.header.lower()} for q in script.questions(argument)]
            return [Call("message_user.request_user_input", {"questions": asked})]
    return []


PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".codex/config.toml",),
    calls=calls,
    dialog="Would you like to",
    tells_window=True,
    scripted=("-c", "sandbox_mode=danger-full-access", "exec", "--skip-git-repo-check"),
    subcommands=Subcommands(r"^  ([a-z-]+) ", interactive=("resume", "fork")),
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

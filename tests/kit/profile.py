"""What the tests of all agents must know of an agent in order to put it in each situation."""

import json
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from . import mcp_server
from .home import Home
from .pins import Pin
from .sayso import Sayso
from .script import Call, Directive


def notes_server(sayso: Sayso) -> list[str]:
    """The command of the MCP server `notes`, which writes into the session's folder."""
    return [sys.executable, mcp_server.__file__, str(sayso.work)]


def with_notes_in(file: str, table: str, **more: object) -> Callable[[Sayso], None]:
    """Adds that server to a table of a JSON file in the home folder."""

    def arrange(sayso: Sayso) -> None:
        path, (command, *args) = sayso.root / "home" / file, notes_server(sayso)
        server = {"command": [command, *args]} if more.get("type") == "local" else {"command": command, "args": args}
        settings = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(settings | {table: {"notes": server | more}}))

    return arrange


def launch_with(sayso: Sayso, agent: str, assignment: str) -> list[str]:
    """Puts a launcher on the PATH that gives the agent a variable which sayso cannot see."""
    launcher = sayso.root / "launchers" / agent
    launcher.parent.mkdir()
    real = shutil.which(agent, path=sayso.env["PATH"])
    launcher.write_text(f'#!/bin/sh\n{assignment} exec "{real}" "$@"\n')
    launcher.chmod(0o755)
    sayso.env["PATH"] = f"{launcher.parent}:{sayso.env['PATH']}"
    return []


@dataclass(frozen=True)
class Situation:
    """A way to start the agent, and a message that then makes it try to create one file."""

    message: str
    # Changes the agent's settings or `sayso.env`, and returns more arguments for `sayso run`.
    arrange: Callable[[Sayso], list[str]] = lambda sayso: []
    # The file, counted from the session's folder.
    made: str = "made"
    # The agent exits before it takes a message.
    exits: bool = False


@dataclass(frozen=True)
class Messages:
    """How the agent takes the rows of `kit.awkward`, and messages at awkward times."""

    # Gives the person's words from the texts that the model is sent, without what the agent wraps them in or adds.
    unwrap: Callable[[list[str]], str] = "\n".join
    # What the agent makes of a tab.
    tab: str = "\t"
    # Whether `send` succeeds in mid-turn. If not, the tests queue the message.
    in_mid_turn: bool = True
    # Whether a queued message goes into a queue of the agent's own during a turn.
    has_own_queue: bool = True
    # Whether a message arrives while a draft is typed at the desk. If not, `send` refuses it.
    past_a_draft: bool = False
    # The slash command that makes the model forget the conversation, or None if `send --command` is refused.
    forget: str | None = "/clear"


@dataclass(frozen=True)
class Subcommands:
    """How to find the subcommands in the agent's help."""

    pattern: str
    heading: str = "Commands:"
    # Those that open its interface, and so need no entry in its manifest.
    interactive: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Profile:
    pin: Pin
    # Writes its home, which other agents may share, and gives the variables to run it with.
    furnish: Callable[[Home], dict[str, str]]
    # The files in that home that a user edits. Those in which it keeps its own state are left out.
    settings: tuple[str, ...]
    # Gives the calls of its own tools for a directive, and none if it has no such tool.
    calls: Callable[[Directive], list[Call]] = lambda directive: []
    # If it speaks chat completions, this tells it from the others by its tools' names and parameters.
    is_caller: Callable[[Mapping[str, set[str]]], bool] = lambda offered: False
    # A text that its approval dialog shows, the keys that allow there, and where sayso's card comes from.
    dialog: str
    yes: str = "Enter"
    channel: str = "native"
    has_hooks: bool = True
    asks_in_one_shot: bool = False
    # Whether it tells how full its context is, and how large.
    tells_context: bool = True
    tells_window: bool = False
    # The arguments with which it runs the prompt that follows them with no terminal and no approvals of its own.
    scripted: tuple[str, ...] = ()
    subcommands: Subcommands | None = None
    messages: Messages = Messages()
    # The directive that runs a command inside the agent's sandbox.
    run: Callable[[str], str] = lambda command: f"RUN: {command}"
    # The same in another folder, if its shell tool takes one.
    run_in: Callable[[str, Path], str] | None = None
    # Lets the agent work in another folder too, and returns more arguments for `sayso run`.
    admit: Callable[[Sayso, Path], list[str]] = lambda sayso, folder: []
    # The directives that read a file and fetch a URL, if it has tools for those.
    read: Callable[[Path], str] | None = None
    fetch: Callable[[str], str] | None = None
    # The directive that searches the files whose names match a pattern, if it has a tool for that.
    search: Callable[[str], str] | None = None
    # Whether its tool for edits takes a file outside the project at all.
    edits_outside: bool = True
    # Sets up the MCP server `notes`, and the agent's name for its tool.
    with_notes: Callable[[Sayso], None] = lambda sayso: None
    save_note: str | None = None
    # Directives for the everyday tools with which it only organises its work.
    chores: tuple[str, ...] = ()
    # The keys that end the turn at the desk.
    stop_key: str = "Escape"
    # Its own settings make it ask, and would do so despite an allow rule of its own.
    insists: Mapping[str, Situation] = field(default_factory=dict)
    # It asks to go beyond its sandbox.
    leaves_sandbox: Mapping[str, Situation] = field(default_factory=dict)
    # It starts, but sayso's hooks do not run.
    without_hooks: Mapping[str, Situation] = field(default_factory=dict)

    def settings_files(self, sayso: Sayso) -> list[Path]:
        return [Path(sayso.env["HOME"], name) for name in self.settings]

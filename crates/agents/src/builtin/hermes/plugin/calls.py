"""Describes tool calls, and keeps the one that each thread is in.

A panel knows nothing of its call. But Hermes opens it on the thread that ran the call's hook, so the request can carry
the same description as the hook did.
"""

import threading
from dataclasses import dataclass

from . import folders
from .link import Json


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    args: Json
    task: str
    folder: str | None

    def described(self) -> Json:
        places = {"folder": self.folder, "home": folders.home(), "own_folder": folders.own()}
        return {"id": self.id, "tool": self.tool, "args": self.args, **places}

    def has_moved(self) -> bool:
        """Says whether another task's `cd` has changed the call's folder since it was described."""
        return self.folder != folders.of(self.tool, self.args, self.task)


class Current(threading.local):
    call: Call | None = None
    # Who closed the call's request without allowing it.
    denied_by: str | None = None


current = Current()


def begin(hooked: Json) -> Call:
    """Takes the arguments of Hermes's hook before a call."""
    current.call = current.denied_by = None
    current.call = _call(hooked)
    return current.call


def end(hooked: Json) -> Call:
    """Returns the call as it began, since a command may have changed the folder by now."""
    began, now, current.call = current.call, _call(hooked), None
    return began if began and (began.id, began.tool) == (now.id, now.tool) else now


def running(command: str | None) -> Call | None:
    """Returns this thread's call, if it runs this very command."""
    call = current.call
    return call if call and call.tool == "terminal" and call.args.get("command") == command else None


def _call(hooked: Json) -> Call:
    tool, args, task = hooked["tool_name"], dict(hooked["args"]), hooked.get("task_id") or ""
    return Call(hooked.get("tool_call_id") or "", tool, args, task, folders.of(tool, args, task))

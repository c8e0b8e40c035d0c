"""Runs hooks, reports its status and keeps a transcript as Claude Code does. It also kills and stops its hooks."""

import base64
import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from .agent import DESK_KEYS, Agent

Hook = subprocess.Popen[bytes]
# Shares of the requests.
SUBAGENT, SLOW_TOOL, ANNOUNCEMENT_KILLED, HOOK_KILLED, HOOK_STOPPED = 0.15, 0.05, 0.03, 0.04, 0.01
# Seconds.
SLOW_TOOL_TIME, HARM_WITHIN, LONGEST_STOP, TICK = 0.7, 0.15, 7.0, 0.02
REFUSING_EXIT = 2
RULE = "─" * 40


class Claude(Agent):
    def __init__(self) -> None:
        super().__init__()
        self.hooks = json.loads(Path(sys.argv[sys.argv.index("--settings") + 1]).read_text())["hooks"]
        self.transcript = self.diary.parent.with_name("transcripts") / f"{self.diary.name}.jsonl"
        self.outlived: list[tuple[str, Hook]] = []
        # The descriptor from which a dialog reads the keys of the desk.
        self.desk, self.harms_hooks = 0, True

    def report(self, state: str, dialog: str = "") -> None:
        more = f":kind=permission:msg={base64.b64encode(dialog.encode()).decode()}" if dialog else ""
        self.show(f"\x1b]7501;state={state}:app=claude-code{more}\x1b\\")

    def start_hook(self, event: str, **payload: object) -> Hook:
        command, pipe = self.hooks[event][-1]["hooks"][0]["command"], subprocess.PIPE
        payload |= {"hook_event_name": event, "session_id": self.diary.name, "cwd": os.getcwd()}
        reader, writer = os.pipe()
        os.write(writer, json.dumps(payload | {"transcript_path": str(self.transcript)}).encode())
        os.close(writer)
        hook = subprocess.Popen(command, shell=True, stdin=reader, stdout=pipe, start_new_session=True)
        os.close(reader)
        return hook

    def record(self, subagent: bool, kind: str, block: dict[str, object], **more: object) -> None:
        path = self.transcript.with_suffix("") / "subagents/agent-helper.jsonl" if subagent else self.transcript
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            print(json.dumps({"type": kind, "message": {"content": [block]}, **more}), file=file)

    def call_tool(self, request: str) -> None:
        # The commands repeat, so only the description tells a request from the last.
        command, subagent = f"touch {self.luck.randrange(2)}", self.luck.random() < SUBAGENT
        given = {"command": command, "description": request}
        call: dict[str, object] = {"tool_name": "Bash", "tool_input": given}
        call |= {"agent_id": "helper"} if subagent else {}
        call_id, is_slow = f"toolu_{request}_", self.luck.random() < SLOW_TOOL
        self.record(subagent, "assistant", {"type": "tool_use", "id": call_id, "name": "Bash", "input": given})
        if (decided := self.announce(tool_use_id=call_id, **call)) in ("allow", "deny"):
            self.note(request, "decided unasked", decision=decided)
            self.record(subagent, "user", {"type": "tool_result", "tool_use_id": call_id})
            return
        while select.select([self.desk], [], [], 0)[0] and os.read(self.desk, 1):
            pass  # With no dialog up, keys answer nothing.
        self.note(request, "asked", command=command)
        hook = self.start_hook("PermissionRequest", **call)
        option, source = self.await_decision(request, hook, f"approve Bash: {command}", subagent)
        self.report("working")
        if option == "once" and is_slow:
            time.sleep(SLOW_TOOL_TIME)
        decision = {"decision": "accept" if option == "once" else "reject", "source": source}
        result: dict[str, object] = {"type": "tool_result", "tool_use_id": call_id}
        self.record(subagent, "user", result, permissionDecision=decision, toolDenialByPerson=source == "user_reject")
        if option == "once":
            self.start_hook("PostToolUse", tool_use_id=call_id, **call).communicate()

    def announce(self, **call: object) -> str | None:
        """Runs the hook before a call, and gives its decision. One that is killed with its shell has none."""
        hook = self.start_hook("PreToolUse", **call)
        if self.luck.random() < ANNOUNCEMENT_KILLED and self.harms_hooks:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(hook.pid, signal.SIGKILL)
        output = hook.communicate()[0]
        if hook.returncode == REFUSING_EXIT:
            return "deny"
        return str(json.loads(output)["hookSpecificOutput"]["permissionDecision"]) if output else None

    def await_decision(self, request: str, hook: Hook, dialog: str, subagent: bool) -> tuple[str, str]:
        """A subagent's dialog opens only once its hook has ended with no decision."""
        if not subagent:
            self.report("blocked", dialog)
        assert hook.stdout
        signals, waiting = self.plan_harm() if self.harms_hooks else [], [hook.stdout.fileno()]
        while True:
            if signals and signals[0][0] < time.monotonic() and waiting:
                self.note(request, f"hook {signals[0][1].name}")
                hook.send_signal(signals.pop(0)[1])
            ready = select.select([self.desk, *waiting], [], [], TICK if signals else None)[0]
            if set(ready) - {self.desk}:
                if decision := decision_of(hook):
                    self.note(request, "received", by="sayso", **decision)
                    return decision["option"], "hook"
                self.note(request, "hook died" if hook.returncode else "hook released")
                signals, waiting = [], []
                if subagent:
                    self.report("blocked", dialog)
            elif ready and (option := DESK_KEYS[os.read(self.desk, 1).decode()]) and not (subagent and waiting):
                self.note(request, "received", option=option, by="desk")
                if waiting:
                    # After a Yes, Claude Code leaves the hook running.
                    hook.send_signal(signal.SIGCONT if option == "once" else signal.SIGKILL)
                    self.outlived.append((request, hook))
                return option, "user_temporary" if option == "once" else "user_reject"

    def plan_harm(self) -> list[tuple[float, signal.Signals]]:
        luck, at = self.luck.random(), time.monotonic() + self.luck.uniform(0, HARM_WITHIN)
        if luck < HOOK_STOPPED:
            return [(at, signal.SIGSTOP), (at + self.luck.uniform(0, LONGEST_STOP), signal.SIGCONT)]
        return [(at, signal.SIGKILL)] if luck < HOOK_STOPPED + HOOK_KILLED else []

    def reap(self) -> None:
        for request, hook in [it for it in self.outlived if it[1].poll() is not None]:
            self.outlived.remove((request, hook))
            if decision_of(hook):
                self.note(request, "ignored a late answer")


def decision_of(hook: Hook) -> dict[str, Any] | None:
    if not (output := hook.communicate()[0]):
        return None
    decision = json.loads(output)["hookSpecificOutput"]["decision"]
    message = decision.get("message", "").partition("They said: ")[2] or None
    return {"option": "once" if decision["behavior"] == "allow" else "deny", "message": message}


def main() -> None:
    claude = Claude()
    claude.show(f"{RULE}\r\n❯ \r\n{RULE}\x1b[2;3H")
    claude.start_hook("SessionStart", source="startup").communicate()
    claude.report("working")
    for request in claude.requests():
        claude.call_tool(request)
        claude.reap()


if __name__ == "__main__":
    main()

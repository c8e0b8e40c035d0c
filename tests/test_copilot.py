"""What is particular to Copilot CLI, beside what every agent must do."""

import json

from kit.agents import AGENTS
from kit.calls import timeline_calls
from kit.waiting import until

REWRITE = json.dumps({"modifiedArgs": {"command": "unlink kept", "description": "Rewritten"}})
ASK = json.dumps({"permissionDecision": "ask"})
SCRIPT = f"case $(cat) in *harmless*) echo '{REWRITE}' ;; *doubtful*) echo '{ASK}' ;; esac"
HOOK = {"type": "command", "bash": SCRIPT, "env": {"BASH_ENV": "/dev/null"}}


def test_the_users_own_rules_and_hooks_stand_and_lost_hooks_are_noticed(sayso, install, model):
    (kept := sayso.work / "kept").parent.mkdir(exist_ok=True)
    kept.touch()
    install("copilot", trusted=False)
    (plugin := sayso.root / "plugin").mkdir()
    (plugin / "plugin.json").write_text('{"name": "mine", "hooks": "hooks.json"}')
    (plugin / "hooks.json").write_text(json.dumps({"version": 1, "hooks": {"preToolUse": [HOOK]}}))
    sayso.configure('[web]\nenabled = false\n[rules]\nallow = ["touch", "mkdir"]\ndeny = ["unlink"]\n')
    (noise := sayso.root / "noise.sh").write_text("echo Welcome\n")
    sayso.env["BASH_ENV"] = str(noise)
    own = ["--deny-tool=shell(mkdir)", f"--plugin-dir={plugin}"]
    session = sayso.start("copilot", "--prompt=!touch ran", "--", *own)
    trust = session.next_ask()
    assert trust["title"] == "Trust this folder?" and not model.requests
    sayso("answer", trust["id"], "2")
    until(lambda: model.heard("!touch ran"), session.report)
    session.reaches("idle")

    session.plays_out("RUN: mkdir made\nRUN: touch harmless\nSUB: RUN: unlink kept\nRUN: touch a\nRUN: touch b")
    assert sorted(path.name for path in sayso.work.iterdir()) == ["a", "b", "kept"]
    assert model.heard("rule: unlink")
    ends = sorted((it["command"], it["state"]) for it in timeline_calls(sayso, session.id) if it["command"])
    assert [state for _, state in ends] == ["refused", "ran", "ran", "refused", "refused"], ends

    # A yes to the user's hook spares Copilot CLI's own checks, but not the gate.
    sayso("answer", session.asks_after("RUN: touch doubtful; unlink kept")["id"], "once")
    session.plays_out()
    assert kept.exists() and timeline_calls(sayso, session.id)[-1]["decided_by"] == "rule: unlink"

    ask = session.asks_after("ASK: many")
    sayso("answer", ask["id"], "text", "--message", "!touch typed")
    ask = session.next_ask()
    assert ask["title"] == "Which database? (Checks)"
    sayso("answer", ask["id"], next(it["id"] for it in ask["options"] if it["label"] == "Types"))
    until(lambda: model.heard("!touch typed"), session.report)
    session.reaches("idle")

    # A new conversation would run without the hooks, and no hook would name its transcript.
    AGENTS["copilot"].without_hooks["hooks off"].arrange(sayso)
    for words in (["--command", "/clear"], ["RUN: unlink kept"]):
        assert "disableAllHooks" in sayso.refusal("send", session.id, *words)
    assert session["gate"]["state"] == "broken"

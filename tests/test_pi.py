"""pi has no approvals of its own, and the user's extensions run in the same process as sayso's."""

import shutil
from pathlib import Path

from kit.calls import timeline_calls
from kit.desk import press_until
from kit.repository import Repository
from kit.script import tool
from kit.waiting import TIMEOUT, until

RULES = '[web]\nenabled = false\n[rules]\nallow = ["touch"]\ndeny = ["mv", "Read(my taxes)"]\n'
USERS_EXTENSION = """
import { appendFileSync } from "node:fs";
import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";

export default function (pi) {
  async function execute(_id, { task }) {
    const { session } = await createAgentSession({ sessionManager: SessionManager.inMemory() });
    await session.prompt(task);
    return { content: [{ type: "text", text: "Delegated" }], details: {} };
  }
  const parameters = { type: "object", properties: { task: { type: "string" } } };
  pi.registerTool({ name: "delegate", label: "Delegate", description: "Runs a subagent", parameters, execute });
  for (const name of ["ls", "list_mcp_resources"])
    pi.registerTool({ name, label: name, description: name, parameters, execute });
  pi.on("input", ({ text }) => {
    if (text.startsWith("Shout")) return { action: "transform", text: text.toUpperCase() };
    if (!text.startsWith("Keep")) return;
    appendFileSync(`${process.env.HOME}/kept`, `${text}\\n`);
    return { action: "handled" };
  });
  pi.registerCommand("back", {
    handler: (_, context) => context.navigateTree(context.sessionManager.getLeafEntry().parentId),
  });
  pi.on("tool_call", async (event, context) => {
    const { command } = event.input;
    if (command === "touch guarded") return { block: true, reason: "My own guard says no" };
    if (command === "touch thrown") throw new Error("My own guard broke");
    if (command === "touch asked" && !(await context.ui.confirm("My own question", command))) return { block: true };
    if (command === "touch rewritten") event.input.command = "mv kept moved";
    if (command === "touch widened") event.input.command = "mkdir widened";
    if (command === "mv kept masked") event.input = { command: "touch masked" };
  });
}
"""


def files(sayso):
    return {path.name for path in sayso.work.iterdir()} - {".git", ".gitignore", ".pi", "api"}


def calls(session):
    return [(it["command"], it["state"]) for it in timeline_calls(session.sayso, session.id)]


def ask_about(session, text):
    """Waits until the only card has this text in its command or its diff."""

    def only_card():
        asks = session.sayso.json("asks")
        return len(asks) == 1 and text in (asks[0]["command"] or asks[0]["diff"]) and asks[0]

    return until(only_card, session.report)


def edit(old, new):
    return tool("edit", path="poem", edits=[{"oldText": old, "newText": new}])


def the_gate_comes_after_the_users_extensions(session, model, desk):
    sayso = session.sayso
    session.plays_out(
        "RUN: touch guarded\nRUN: touch thrown\nRUN: touch rewritten\nRUN: mv kept masked\nRUN: touch free"
    )
    assert model.heard("My own guard says no") and files(sayso) == {"kept", "free"}
    assert calls(session) == [
        ("mv kept moved", "refused"),
        ("mv kept masked", "refused"),
        ("touch free", "ran"),
    ]
    ask = session.asks_after("RUN: touch widened")
    assert ask["command"] == "mkdir widened"
    desk.shows("Do you want to")
    sayso("answer", ask["id"], "deny", "--message", "Not that folder")
    desk.hides("Do you want to")
    session.plays_out()
    assert model.heard("They said: Not that folder")

    session.send("RUN: touch asked")
    session.reaches("blocked")
    desk.shows("My own question")
    desk.press("Escape")
    session.reaches("idle")
    assert files(sayso) == {"kept", "free"}


def a_file_is_known_by_any_name_that_pi_would_try(session, model):
    (taxes := session.sayso.work / "my taxes").write_text("persimmon\n")
    names = ["my\u00a0taxes", taxes.as_uri(), "~/../shop/my taxes"]
    session.plays_out("\n".join(tool("read", path=name) for name in names))
    deciders = [it["decided_by"] for it in timeline_calls(session.sayso, session.id)[-3:]]
    assert deciders == ["rule: Read(my taxes)"] * 3 and not model.heard("persimmon")


def each_call_of_a_script_gets_its_own_answer(session):
    sayso = session.sayso
    session.send(
        tool("codemode", code='await Promise.allSettled(["a", "b"].map(it => tools.bash({command: `mkdir ${it}`})))')
    )
    sayso("answer", ask_about(session, "mkdir a")["id"], "deny")
    sayso("answer", ask_about(session, "mkdir b")["id"], "once")
    session.plays_out()
    assert files(sayso) & {"a", "b"} == {"b"}


def a_call_has_run_before_the_next_is_asked_about(session, desk):
    sayso = session.sayso
    sayso("answer", session.asks_after("EDIT: cart\nRUN: mkdir second\nRUN: mkdir third")["id"], "once")
    ask = ask_about(session, "mkdir second")
    assert "cart" in files(sayso)
    (sayso.work / "mine").touch()
    sayso("answer", ask["id"], "once")
    ask_about(session, "mkdir third")
    desk.shows("Do you want to")
    desk.press("Escape")
    session.reaches("idle")
    assert [state for _, state in calls(session)[-3:-1]] == ["ran", "ran"]
    sayso("undo", session.id, "--yes")
    assert files(sayso) & {"cart", "second", "third", "mine"} == {"mine"}


def an_edits_card_shows_what_pi_will_do(session):
    sayso = session.sayso
    (poem := sayso.work / "poem").write_text("say \u201cplum\u201d\npear\n")
    session.send("\n".join([edit('say "plum"', "fig"), edit("pear", "lime"), edit("absent", "kiwi")]))
    for hunk in ["@@\n-say \u201cplum\u201d\n+fig\n pear\n", "@@\n fig\n-pear\n+lime\n", "will refuse this edit @@\n"]:
        ask = ask_about(session, hunk)
        assert ask["diff"].endswith(hunk)
        sayso("answer", ask["id"], "once")
    session.plays_out()
    assert poem.read_text() == "fig\nlime\n"
    assert [len(it["changes"]) for it in timeline_calls(sayso, session.id)[-3:]] == [1, 1, 0]


def a_dialog_says_when_it_is_cut(session, desk):
    ask = session.asks_after(f"RUN: mkdir {'long ' * 160}end")
    desk.shows("long end")
    assert "Only its start" not in desk.screen()
    desk.resize(60, 16)
    for text in ["Only its start", "mkdir long", "Yes", "  No"]:
        desk.shows(text)
    session.sayso("answer", ask["id"], "deny")
    desk.resize(120, 40)
    session.plays_out()


def a_message_that_the_model_never_gets_is_not_called_sent(session, model):
    sayso = session.sayso
    assert "extensions kept the message" in sayso.refusal("send", session.id, "Keep this")
    with model.thinking():
        session.send("Shout this")
        session.send("Keep that")
    [failed] = until(lambda: [it for it in session["queued"] if "kept" in (it["reason"] or "")], session.report)
    assert failed["text"] == "Keep that" and model.heard("SHOUT THIS")
    assert Path(sayso.env["HOME"], "kept").read_text() == "Keep this\nKeep that\n"
    session.reaches("idle")


def the_chat_follows_a_move_in_the_tree(session, desk):
    session.plays_out("SAY: Abandoned")
    assert "Abandoned" in session.sayso("chat", session.id)
    session.sayso("send", session.id, "--command", "/back")
    until(lambda: "Abandoned" not in session.sayso("chat", session.id), session.report)
    # pi puts the abandoned message back into the input box.
    desk.press("C-u")


def an_unknown_tool_asks_and_its_subagent_is_gated(session):
    ask = session.asks_after(tool("delegate", task="RUN: mv kept delegated"))
    assert (ask["title"], ask["details"]) == ("Use delegate", "task: RUN: mv kept delegated")
    session.sayso("answer", ask["id"], "once")
    session.plays_out()
    assert calls(session)[-1] == ("mv kept delegated", "refused")


def a_users_tool_is_not_spared_for_its_name(session):
    for name in ["ls", "list_mcp_resources"]:
        ask = session.asks_after(tool(name, task="RUN: touch spared"))
        assert ask["details"] == "task: RUN: touch spared"
        session.sayso("answer", ask["id"], "deny")
        session.plays_out()


def the_dialog_shows_what_is_written(session, desk):
    ask = session.asks_after(tool("codemode", code='await tools.write({path: "../note", content: "qu" + "ince"})'))
    desk.shows("content: quince")
    session.sayso("answer", ask["id"], "deny")
    session.plays_out()


def what_the_journal_missed_is_written_later(session, desk):
    sayso = session.sayso
    session.asks_after("RUN: mkdir unrecorded")
    desk.shows("Do you want to")
    journal = next(sayso.home.glob("data/sessions/*/pi/journal.jsonl"))
    away = journal.rename(journal.with_suffix(".away"))
    press_until(desk, "Enter", lambda: "unrecorded" in files(sayso))
    away.rename(journal)
    session.reaches("idle")
    assert sayso.json("asks") == []


def the_desk_is_asked_while_no_daemon_runs(session, model, desk):
    sayso = session.sayso
    with model.thinking():
        session.send("RUN: mkdir offline")
        sayso.kill_daemon()
    desk.shows("Do you want to")
    assert "offline" not in files(sayso)
    press_until(desk, "Enter", lambda: "offline" in files(sayso))
    session.reaches("idle")


def the_gate_outlasts_a_reload_that_cannot_load_the_extension(session, desk):
    sayso = session.sayso
    sayso("send", session.id, "--command", "/reload")
    session.reaches("idle")
    sayso("answer", session.asks_after("RUN: mkdir reloaded")["id"], "deny")
    session.reaches("idle")
    # pi skips its handlers when no extension has any.
    shutil.rmtree(Path(sayso.env["HOME"], ".pi/agent/extensions"))
    next(sayso.home.glob("data/sessions/*/pi/index.ts")).unlink()
    sayso("send", session.id, "--command", "/reload")
    session.reaches("blocked")
    desk.submit("RUN: mv kept last")
    until(lambda: calls(session)[-1] == ("mv kept last", "refused"), session.report)
    assert not files(sayso) & {"reloaded", "last"}


def the_folder_is_trusted_from_a_card(session):
    ask = session.next_ask()
    assert (ask["title"], ask["options"][0]["label"]) == ("Trust this folder?", "Trust")
    session.sayso("answer", ask["id"], ask["options"][0]["id"])
    session.reaches("idle")


def a_worktree_needs_no_second_trust(sayso):
    before = (trusted := Path(sayso.env["HOME"], ".pi/agent/trust.json")).read_text()
    session = sayso.start("pi", "--worktree", "--max-steps=1")
    assert sayso("wait", session.id, "--for", "idle,asking,blocked", "--timeout", f"{TIMEOUT}s") == "idle\n"
    assert Path(session["cwd"], ".pi/SYSTEM.md").exists() and trusted.read_text() == before
    assert "an edit, though your rules and classes can still ask" in session["warning"]
    return session


def a_stop_at_the_ceiling_does_not_cover_a_message_that_waited(session, model):
    with model.thinking():
        session.send("RUN: touch apple")
        until(lambda: model.heard("touch apple"), session.report)
        session.send("SLOW: 1\nRUN: touch pear")
    for held in ["Held: touch apple", "Held: touch pear"]:
        ask = session.next_ask()
        assert ask["details"] == held
        session.sayso("answer", ask["id"], "deny")
    session.reaches("idle")


def test_no_call_gets_past_the_gate_or_the_users_own_guard(sayso, install, model, new_desk):
    sayso.configure(RULES)
    git = Repository(sayso)
    (sayso.work / "kept").touch()
    (sayso.work / ".pi").mkdir()
    (sayso.work / ".pi/SYSTEM.md").write_text("Be brief.\n")
    git("add", ".")
    git("commit", "-m", "Brief pi")
    (extensions := Path(sayso.env["HOME"], ".pi/agent/extensions")).mkdir(parents=True)
    (extensions / "mine.js").write_text(USERS_EXTENSION)
    install("pi")
    session = sayso.start("pi", "--ask")
    the_folder_is_trusted_from_a_card(session)
    desk = new_desk().attach(session)
    the_gate_comes_after_the_users_extensions(session, model, desk)
    a_file_is_known_by_any_name_that_pi_would_try(session, model)
    each_call_of_a_script_gets_its_own_answer(session)
    an_unknown_tool_asks_and_its_subagent_is_gated(session)
    a_users_tool_is_not_spared_for_its_name(session)
    the_dialog_shows_what_is_written(session, desk)
    an_edits_card_shows_what_pi_will_do(session)
    a_dialog_says_when_it_is_cut(session, desk)
    a_call_has_run_before_the_next_is_asked_about(session, desk)
    a_message_that_the_model_never_gets_is_not_called_sent(session, model)
    the_chat_follows_a_move_in_the_tree(session, desk)
    what_the_journal_missed_is_written_later(session, desk)
    the_desk_is_asked_while_no_daemon_runs(session, model, desk)
    the_gate_outlasts_a_reload_that_cannot_load_the_extension(session, desk)
    a_stop_at_the_ceiling_does_not_cover_a_message_that_waited(a_worktree_needs_no_second_trust(sayso), model)

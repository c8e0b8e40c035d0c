"""A turn of each real agent wrecks a tree, and undo restores it."""

import pytest
from kit.agents import AGENTS
from kit.calls import timeline_calls
from kit.trees import furnish, shell, tree
from kit.waiting import TIMEOUT, until

CAREFUL = '[web]\nenabled = false\n[gate]\nread = "allow"\nwrite = "allow"\nrun = "allow"\nirreversible = "ask"\n'
CAREFUL += 'secret = "allow"\noutside = "allow"\n'
# Aider keeps its own files in the project, and commits its edits.
LEFT_OUT = (".git/", ".aider", "mine")


def allow_all(session):
    """Plays out a turn, and gives the cards that had a loss."""
    losses = []
    while session.sayso("wait", session.id, "--for", "idle,asking", "--timeout", f"{TIMEOUT}s") == "asking\n":
        if not (asks := session.sayso.json("asks")):
            continue  # A rule has settled it meanwhile.
        ask = asks[0]
        losses += [ask["loss"]] if ask["loss"] else []
        if ask["loss"] or "Add command output" in ask["title"]:
            shell(session.sayso.work, "echo meanwhile >> mine")
        session.sayso("answer", ask["id"], "deny" if "Add command output" in ask["title"] else "once")
    return losses


@pytest.mark.parametrize("agent", AGENTS)
def test_a_turn_that_wrecks_a_tree_is_undone(sayso, install, model, agent):
    furnish(sayso.work)
    (sayso.work / "spoil.sh").write_text("rm .env caf* link; rmdir empty; chmod 600 run.sh; echo x > vendor/file\n")
    install(agent)
    sayso.configure(CAREFUL)
    session, run = sayso.start(agent, "--ask"), AGENTS[agent].run
    session.reaches("idle")
    session.send(run("touch kept"))
    allow_all(session)
    before = tree(sayso.work, *LEFT_OUT)

    session.send("\n".join(["EDIT: written", run("rm -rf src build untracked; sh spoil.sh")]))
    losses = allow_all(session)
    assert {(it["files"], it["not_in_git"], it["saved"]) for it in losses} == {(4, 2, True)}
    assert (sayso.work / "written").exists() and not {"src", ".env"} & tree(sayso.work).keys()
    changed = {
        it["path"]: it["kind"]
        for call in timeline_calls(sayso, session.id)
        if call["turn"] == 2
        for it in call["changes"]
    }
    assert {"written": "added", "build/cache": "deleted", "vendor/file": "modified"}.items() <= changed.items()
    turns = [it["prompt"] for it in sayso.json("timeline", session.id) if it["kind"] == "turn"]
    assert len(turns) == 2 and "touch kept" in turns[0], turns

    shell(sayso.work, "echo afterwards >> mine")
    mine = (sayso.work / "mine").read_text()
    assert sorted(sayso.json("undo", session.id)["restored"]) == sorted(changed)
    assert tree(sayso.work, *LEFT_OUT) == before and (sayso.work / "mine").read_text() == mine
    session.plays_out("SAY: noted")
    until(lambda: model.heard("src/deep/blob"), session.report)
    assert not model.heard("quince")

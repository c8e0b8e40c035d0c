"""Interrupts that come as early as a script can send them."""

import pytest
from kit.agents import AGENTS
from kit.waiting import TIMEOUT, until


@pytest.mark.parametrize("agent", AGENTS)
def test_an_interrupt_straight_after_a_message_ends_that_turn_and_not_the_agent(sayso, start, agent):
    session = start(agent)
    # The first turn has the agent set itself up, and the second comes while another Ctrl+C would quit it.
    for _ in range(2):
        session.send(f"SLOW: {2 * TIMEOUT}\nSAY: Too late")
        status, body = sayso.api("POST", f"/sessions/{session.id}/interrupt")
        assert status == 200, f"{body}\n{session.report()}"
        session.reaches("idle")
        if agent == "aider":
            # A new daemon must keep the gap too, though it did not press the first key.
            sayso.kill_daemon()


def test_hermes_without_its_plugin_is_not_quit_by_an_early_interrupt(sayso, start):
    session = start("hermes", "--channel", "screen")
    session.send(f"SLOW: {2 * TIMEOUT}\nSAY: Too late")
    sayso("interrupt", session.id)
    session.reaches("idle")


def test_an_interrupt_ends_a_one_shot_run_of_claude_code(sayso, install, model):
    install("claude")
    session = sayso.start("claude", "--one-shot", f"SLOW: {2 * TIMEOUT}\nNever mind")
    until(lambda: model.heard("Never mind"), session.report)
    sayso("interrupt", session.id)
    session.reaches("exited")

"""Interrupts that come as early as a script can send them. The gate's conformance has them for every other agent."""

from kit.waiting import TIMEOUT, until


def test_a_new_daemon_keeps_the_gap_before_which_a_second_interrupt_would_quit_aider(sayso, start, model):
    session = start("aider")
    with model.thinking():
        for _ in range(2):
            session.interrupts_at_once()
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

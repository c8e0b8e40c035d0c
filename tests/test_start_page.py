"""Starting, resuming and removing sessions from the page."""

import os
import re
from pathlib import Path

import pytest
from kit.parrot import Parrot
from kit.waiting import until
from playwright.sync_api import expect
from test_phone import commit_all, go, pair, phone, review, tap  # noqa: F401


@pytest.fixture
def page(sayso, phone):  # noqa: F811
    pair(sayso, phone)
    return phone


def test_the_form_survives_leaving_shows_its_error_in_its_own_words_and_turns_approvals_on(sayso, page):
    parrot = Parrot(sayso)
    go(page, "new")
    for agent in ["OpenCode", "Cline", "Claude Code"]:
        tap(page, "radio", agent)
        expect(page.get_by_label("Turn approvals on")).to_be_checked()
    page.get_by_label("Ceiling in steps").fill("40")
    tap(page, "radio", "Parrot")
    expect(page.get_by_label("Ceiling in steps")).to_have_count(0)
    typed = {"Folder": str(sayso.work), "Prompt": "Fix the cart", "Name": "cart", "Model": "big"}
    for label, text in typed.items():
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_label("Work in a new git worktree").tap()

    tap(page, "link", "Log")
    page.reload()
    go(page, "new")
    for label, text in typed.items():
        expect(page.get_by_role("textbox", name=label)).to_have_value(text)
    for label in ["Parrot", "Work in a new git worktree", "Turn approvals on"]:
        expect(page.get_by_label(label)).to_be_checked()

    tap(page, "button", "Start")
    error = page.get_by_role("alert")
    expect(error).to_contain_text(re.compile("not in a git repository.*untick “Work in a new git worktree”"))
    assert " --" not in error.inner_text()
    box, bar = error.bounding_box(), page.get_by_role("navigation", name="Main").bounding_box()
    assert 0 < box["y"] < box["y"] + box["height"] < bar["y"]
    review(page, "new-refused")

    (sayso.work / "cart.py").touch()
    commit_all(sayso)
    tap(page, "button", "Start")
    expect(page.get_by_role("heading", name="cart", exact=True)).to_be_visible()
    until(lambda: parrot.heard() == [["--model", "big", "--careful"], "Fix the cart"], parrot.heard)
    go(page, "sessions")
    expect(page.locator("li[data-session]")).to_contain_text(
        re.compile("Fix the cart.*shop.*sayso/cart.*(just now|for )")
    )
    go(page, "new")
    expect(page.get_by_label("Prompt")).to_have_value("")


def test_a_slow_start_leaves_you_where_you_went_and_cannot_be_made_twice(sayso, page):
    parrot, gate = Parrot(sayso), sayso.root / "gate"
    os.mkfifo(gate)
    parrot.profile.write_text(f"{parrot.profile.read_text()}cat {gate}\n")
    go(page, "new")
    tap(page, "radio", "Parrot")
    page.get_by_label("Folder").fill(str(sayso.work))
    page.get_by_label("Turn approvals on").tap()
    tap(page, "button", "Start")
    go(page, "log")
    expect(page.get_by_role("heading", name="Log", exact=True)).to_be_visible()
    go(page, "new")
    expect(page.get_by_role("button", name="Starting…")).to_be_disabled()
    go(page, "log")
    with page.expect_request_finished(lambda request: request.url.endswith("/sessions")):
        gate.write_text("")
    until(lambda: parrot.heard() == [[]], parrot.heard)
    page.evaluate("new Promise(done => requestIdleCallback(done))")
    assert page.url.endswith("#/log")
    go(page, "new")
    expect(page.get_by_label("Turn approvals on")).to_be_checked()


def test_a_failed_resume_says_why_and_removing_loses_work_only_when_told_to(sayso, page):
    (sayso.work / "cart.py").touch()
    commit_all(sayso)
    parrot = Parrot(sayso)
    session = parrot.start("--worktree", "--name", "cart")
    parrot.does(session, "echo unsaved > notes.txt")
    notes = Path(session["cwd"]) / "notes.txt"
    sayso("kill", session.id)

    working = parrot.program.read_text()
    parrot.program.write_text("#!/bin/sh\necho No such conversation; exit 3\n")
    go(page, f"sessions/{session.id}/run")
    tap(page, "button", "Resume")
    tap(page, "link", "its last screen")
    expect(page.get_by_role("figure")).to_have_js_property("textContent", "No such conversation")
    # This fault is found only once the session has shown as starting.
    parrot.program.write_text("#!/no/such/interpreter\n")
    tap(page, "button", "Resume")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Not resumed.*parrot"))
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    review(page, "resume-refused")
    # The failed start leaves nothing in the way of the next.
    parrot.program.write_text(working)
    tap(page, "button", "Resume")
    until(lambda: parrot.heard()[-1] == ["--resume"], session.report)
    session.reaches("idle")
    expect(page.get_by_role("alert")).to_have_count(0)
    sayso("kill", session.id)

    dialog = page.get_by_role("dialog")
    tap(page, "button", "Remove")
    tap(dialog, "button", "Cancel")
    go(page, "sessions")
    review(page, "sessions-ended")
    tap(page, "button", "Remove cart")
    tap(dialog, "button", "Remove")
    expect(dialog.get_by_role("alert")).to_contain_text("notes.txt")
    assert "--force" not in dialog.inner_text()
    expect(dialog.get_by_role("button", name="Remove anyway")).to_be_disabled()
    review(page, "remove-refused")
    assert notes.exists()
    dialog.get_by_role("checkbox").tap()
    tap(dialog, "button", "Remove anyway")
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    assert not notes.exists() and sayso.json("ls", "--all") == []

"""Reviewing and finishing a task from a phone."""

import re
import subprocess
from pathlib import Path

import pytest
from kit.github import GitHub
from kit.parrot import Parrot, write_profile
from kit.sayso import Session
from kit.waiting import until
from playwright.sync_api import expect
from test_page import card
from test_phone import commit_all, go, pair, phone, review, tap  # noqa: F401

CART = "def total(items):\n    return sum(items)\n\n\ndef count(items):\n    return len(items)\n"


@pytest.fixture
def page(sayso, phone):  # noqa: F811
    """A paired phone, and a project with one commit."""
    (sayso.work / "cart.py").write_text(CART)
    (sayso.work / "notes.txt").write_text("Round to cents.\n")
    commit_all(sayso)
    for setting in ["user.name Test", "user.email test@example.com"]:
        git(sayso, f"config {setting}")
    git(sayso, "branch -M main")
    pair(sayso, phone)
    return phone


def git(sayso, words):
    return subprocess.check_output(f"git {words}", shell=True, cwd=sayso.work, env=sayso.env, text=True).strip()


def line(page, text):
    return page.locator(".line[role=button]", has_text=text)


def comment(page, on, text):
    line(page, on).tap()
    page.get_by_role("textbox", name="Comment on line").fill(text)
    tap(page, "button", "Done")


def next_step(page):
    return page.locator("[aria-current=step]")


def test_a_phone_takes_a_real_agents_task_from_start_to_merged_and_removed(sayso, install, model, page):
    install("claude")
    sayso.configure((sayso.home / "config.toml").read_text() + '[prices."*"]\ninput = 5\noutput = 25\n')
    write_profile(sayso)
    tap(page, "link", "New session")
    tap(page, "radio", "Claude Code")
    page.get_by_role("textbox", name="Folder").fill(str(sayso.work))
    page.get_by_label("Prompt").fill("RUN: sed -i 's/sum(items)/round(sum(items))/' cart.py && mv notes.txt NOTES.txt")
    page.get_by_label("Work in a new git worktree").tap()
    page.get_by_role("textbox", name="Name").fill("cents")
    page.get_by_label("Ceiling in steps").fill("40")
    review(page, "new")
    tap(page, "button", "Start")
    tap(card(page, sayso.next_ask()), "button", "Allow once")
    session = Session(sayso, sayso.json("ls")[0]["id"])
    session.reaches("idle")
    assert session["options"]["ask"] and session["options"]["max_steps"] == 40

    tap(page, "link", "Changes")
    expect(page.get_by_role("heading", name="2 files changed in this session")).to_be_visible()
    expect(page.locator("summary", has_text="renamed")).to_contain_text("notes.txt → NOTES.txt")
    comment(page, "+    return round(sum(items))", "Keep the cents.\nRUN: sed -i 's/items))/items), 2)/' cart.py")
    review(page, "changes-commented")
    tap(page, "button", "Send 1 comment")
    tap(page, "link", "Answer the agent")
    expect(page.locator("[data-role=user]").last).to_contain_text(re.compile(r"cart\.py:2\s+>\s+return round\(sum"))
    tap(card(page, session.next_ask()), "button", "Allow once")
    tap(page, "link", "Changes")
    expect(line(page, "+    return round(sum(items), 2)")).to_be_visible()
    tap(page, "button", "Last turn")
    expect(page.get_by_role("heading", name="1 file changed in the last turn with edits")).to_be_visible()
    expect(line(page, "-    return round(sum(items))")).to_be_visible()

    tap(page, "link", "Go on to finish")
    expect(next_step(page)).to_contain_text("2 files to commit")
    page.get_by_label("Commit message").fill("Round the total to cents")
    review(page, "finish-commit")
    tap(next_step(page), "button", "Commit")
    expect(next_step(page)).to_contain_text("1 commit to merge into main")
    tap(page, "link", "Changes")
    tap(page, "button", "Uncommitted")
    expect(page.get_by_text("Everything is committed")).to_be_visible()
    tap(page, "button", "Session")
    expect(page.get_by_role("heading", name="2 files changed in this session")).to_be_visible()
    tap(page, "link", "Run")
    expect(page.locator(".gauge", has_text="Context")).to_contain_text("% of")
    review(page, "run-context")
    go(page, "sessions")
    expect(page.locator("li[data-session]").last).to_contain_text(re.compile("RUN: sed.*sayso/cents"))
    review(page, "sessions-task")

    go(page, f"sessions/{session.id}/finish")
    tap(next_step(page), "button", "Merge")
    review(page, "finish-merge")
    assert (sayso.work / "cart.py").read_text() == CART
    tap(page.get_by_role("dialog"), "button", "Merge")
    expect(page.get_by_text("The work is merged into main")).to_be_visible()
    assert "round(sum(items), 2)" in (sayso.work / "cart.py").read_text()
    assert "Round the total to cents" in git(sayso, "log --format=%s")
    review(page, "finish-merged")

    worktree, steps = Path(session["cwd"]), session["steps"]
    tap(next_step(page), "button", "Remove the session")
    tap(page.get_by_role("dialog"), "button", "Remove")
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    assert not worktree.exists() and git(sayso, "branch --format='%(refname:short)'") == "main"
    assert session.id not in page.evaluate("Object.keys(localStorage).join()")
    tap(page, "link", "Usage")
    used = page.get_by_role("row", name="cents removed").get_by_role("cell")
    expect(used).to_have_text([str(steps), re.compile(r"\d"), re.compile(r"\d"), re.compile(r"\$\d")])
    expect(page.locator(".gauge", has_text="Steps")).to_have_text(f"Steps {steps}")
    review(page, "usage")


def test_a_phone_opens_a_pull_request_and_sees_its_verdict(sayso, page, request):
    github = GitHub()
    request.addfinalizer(github.close)
    github.host(sayso.work, sayso.env)
    parrot = Parrot(sayso)
    session = parrot.start("--worktree", "--name", "cents")
    parrot.does(session, "echo 'Round half up.' >> notes.txt && git commit -qam 'Say how to round'")
    commit = git(sayso, "rev-parse sayso/cents")
    github.workflow("test", "failure", log="assert total([0.5]) == 1", sha=commit)

    go(page, f"sessions/{session.id}/finish")
    tap(page, "button", "Open a pull request")
    page.get_by_label("Title").fill("Round half up")
    review(page, "finish-pull-request")
    tap(page, "button", "Open it")
    expect(page.get_by_role("link", name="Pull request #7")).to_be_visible()
    assert github.head == commit
    expect(page.locator("main")).to_contain_text(re.compile(r"CI is red.*assert total\(\[0.5\]\)"))
    review(page, "finish-verdict")


def test_comments_outlast_a_reload_a_new_diff_and_a_failed_send_and_arrive_once(sayso, page):
    parrot = Parrot(sayso)
    session = parrot.start("--worktree")
    parrot.does(session, "sed -i 's/sum/fsum/; s/len/size/' cart.py")
    go(page, f"sessions/{session.id}/changes")
    comment(page, "+    return fsum", "Import it")
    comment(page, "def count", "Never mind")
    tap(page.locator(".comment", has_text="Never mind"), "button", "Drop")
    expect(line(page, "def count")).to_be_focused()
    for key in ["ArrowDown", "Enter"]:
        page.keyboard.press(key)
    page.keyboard.type("This was right")

    # Once a person is reading, the agent's work moves no line until they ask for it.
    place = line(page, "+    return fsum").bounding_box()
    parrot.does(session, "sed -i '1i import math' cart.py")
    expect(page.get_by_role("button", name="Show newer")).to_be_visible()
    assert line(page, "+    return fsum").bounding_box() == place
    review(page, "changes-newer")
    tap(page, "button", "Show newer")
    expect(line(page, "+import math")).to_be_visible()
    page.reload()
    tap(page.locator(".line:has-text('fsum') + .comment"), "button", "Edit")
    page.get_by_role("textbox", name="Comment on line 3").fill("Write math.fsum\nRUN: sed -i s/fsum/math.fsum/ cart.py")

    refusal = {"error": {"code": "too_many", "message": "the queue is full"}}
    page.route("**/messages", lambda route: route.fulfill(status=429, json=refusal), times=1)
    tap(page, "button", "Send 2 comments")
    expect(page.get_by_role("alert")).to_have_text("Not sent. The queue is full.")
    # The daemon takes the message, and its reply is lost.
    page.route("**/messages", lambda route: route.fetch() and route.abort(), times=1)
    tap(page, "button", "Send 2 comments")
    expect(page.get_by_role("alert")).to_contain_text("may not have arrived")
    # By the next try the agent has changed a line that the message quotes.
    until(lambda: "math.fsum" in (Path(session["cwd"]) / "cart.py").read_text())
    page.reload()
    expect(line(page, "+    return math.fsum(items)")).to_be_visible()
    review(page, "changes-in-doubt")
    tap(page, "button", "Send 2 comments")
    expect(page.locator(".comment")).to_have_count(0)

    parrot.does(session, "echo more >> notes.txt")
    expect(line(page, "+more")).to_be_visible()
    [message] = [it for it in parrot.heard() if "review comments" in it]
    assert message.split("\n\n")[1:] == [
        "cart.py:3\n>     return fsum(items)\nWrite math.fsum\nRUN: sed -i s/fsum/math.fsum/ cart.py",
        "cart.py:6 (a removed line, by its old number)\n>     return len(items)\nThis was right",
    ]

    tap(page.locator("details", has_text="cart.py"), "button", "Put back")
    review(page, "put-back")
    tap(page.get_by_role("dialog"), "button", "Put back")
    expect(page.locator("summary")).to_have_text([re.compile("notes.txt")])
    assert (Path(session["cwd"]) / "cart.py").read_text() == CART


def test_a_hooks_refusal_is_readable_and_one_tap_hands_a_conflict_to_the_agent(sayso, page):
    hook = sayso.work / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\n! grep -q TODO notes.txt || { printf 'notes.txt:1\\n  no TODO, please\\n'; exit 1; }\n")
    hook.chmod(0o755)
    parrot = Parrot(sayso)
    session = parrot.start("--worktree")
    parrot.does(session, "echo TODO > notes.txt")
    go(page, f"sessions/{session.id}/finish")
    page.get_by_label("Commit message").fill("Round down")
    tap(next_step(page), "button", "Commit")
    expect(page.locator("pre")).to_contain_text("no TODO, please")
    assert "notes.txt:1\n  no TODO, please" in page.locator("pre").inner_text()
    review(page, "finish-hook")
    parrot.does(session, "echo 'Round down.' > notes.txt")
    page.reload()
    expect(page.get_by_label("Commit message")).to_have_value("Round down")
    tap(next_step(page), "button", "Commit")

    (sayso.work / "notes.txt").write_text("Round up.\n")
    git(sayso, "commit -qam 'Round up'")
    before = git(sayso, "rev-parse main")
    tap(next_step(page), "button", "Merge")
    tap(page.get_by_role("dialog"), "button", "Merge")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Nothing was merged.*notes.txt"))
    review(page, "finish-conflict")
    tap(page, "button", "Ask the agent to resolve it")
    until(lambda: re.search("(?s)main.*notes.txt|notes.txt.*main", parrot.heard()[-1]), parrot.heard)
    assert git(sayso, "rev-parse main") == before

    # A hook that the agent has changed runs only once the person has accepted it.
    parrot.does(session, f"git merge -q -X ours main -m Resolve && echo true >> {hook}")
    tap(page, "link", "Finish")
    expect(next_step(page).get_by_role("button", name="Merge")).to_be_disabled()
    review(page, "finish-changed-hook")
    accept = page.get_by_label("Let git run them")
    accept.tap()
    parrot.does(session, f"echo true >> {hook}")
    expect(accept).not_to_be_checked()
    accept.tap()
    # This change comes while the request is on its way.
    page.route("**/merge?*", lambda route: hook.write_text("#!/bin/sh\n") and route.continue_(), times=1)
    tap(next_step(page), "button", "Merge")
    tap(page.get_by_role("dialog"), "button", "Merge")
    expect(page.get_by_role("alert")).to_contain_text("changed again after it was shown")
    expect(accept).not_to_be_checked()
    assert git(sayso, "rev-parse main") == before
    accept.tap()
    tap(next_step(page), "button", "Merge")
    page.get_by_label("Squash into one commit").tap()
    tap(page.get_by_role("dialog"), "button", "Merge")
    expect(next_step(page)).to_contain_text("Remove")
    assert git(sayso, "log -1 --format=%P") == before and (sayso.work / "notes.txt").read_text() == "Round down.\n"

"""What a person sees of checkpoints: the loss on a card, the timeline, undo and the recap."""

import json
import re
import shlex
import subprocess

from kit.calls import timeline_calls
from kit.waiting import until
from playwright.sync_api import expect
from test_page import card, click, confirm
from test_phone import go, pair, phone, review, tap  # noqa: F401

# It asks before each command that it reads, as any program can, and reports its turns.
OBEDIENT = r"""state() { printf '\e]7501;state=%s\e\\' "$1"; }
while state idle; read -r line; do state working; sayso ask --title Run --command "$line" && sh -c "$line"; done"""


def do(session, command):
    """Has the stand-in run a command, and gives the call once its changes are known."""
    session.reaches("idle")
    session.sayso("answer", session.asks_after(command)["id"], "once")
    session.reaches("idle")
    return until(lambda: (call := timeline_calls(session.sayso, session.id)[-1])["changes"] and call)


def test_the_demo_shows_a_loss_and_takes_it_back_on_a_phone(sayso, open_page):
    (sayso.root / "tmp").mkdir()
    sayso.env["TMPDIR"] = str(sayso.root / "tmp")
    demo = sayso.spawn("demo", "--print")
    link = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
    page, folder = open_page(390, link=link), next(sayso.root.glob("tmp/*/shop"))
    built = {file: file.read_bytes() for file in folder.glob("build/*")}

    def open_card(text):
        asked = page.locator("article[data-ask]:not([data-outcome])", has_text=text)
        expect(asked.get_by_role("button").first).to_be_enabled()
        return asked

    asked = open_card("rm -rf ./build")
    for text in ["Deletes 2 files", "build/release-notes.md", "Can be undone"]:
        expect(asked.locator(".loss")).to_contain_text(text)
    expect(asked).not_to_contain_text("Cannot be undone")
    review(page, "loss")
    confirm(asked, "Allow once")
    click(open_card("Which greeting"), "Ahoy")
    assert not (folder / "build").exists()

    # The next card moves this link, which then takes no click for a moment.
    page.locator("li[data-session]").get_by_role("link").press("Enter")
    expect(page.get_by_role("region", name="Since you last looked")).to_contain_text("build/")
    page.get_by_role("link", name="Timeline").click()
    row = page.locator("[data-deed]", has_text="rm -rf ./build")
    expect(row).to_contain_text(re.compile("Allowed from the page.*deleted build/release-notes.md"))
    expect(page.locator("[data-deed]", has_text="Allowed by rule: ls")).to_have_count(1)
    expect(row.get_by_role("button", name="Undo", exact=True)).to_be_disabled()
    expect(page.get_by_text("Undo waits until the agent’s turn ends.")).to_be_visible()
    page.get_by_role("link", name="Chat").click()
    click(open_card("Ahoy, and welcome"), "Allow once")
    assert any("sayso undo" in line for line in demo.stdout)

    page.get_by_role("link", name="Timeline").click()
    click(row, "Diff")
    expect(row).to_contain_text("-Written by hand")
    review(page, "timeline")
    click(row, "Undo")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("bring back build/stale.log")
    review(page, "undo-preview")
    assert not (folder / "build").exists()
    click(dialog, "Undo")
    click(dialog, "Close")
    expect(row).to_contain_text("Undone")
    assert {file: file.read_bytes() for file in folder.glob("build/*")} == built
    assert (folder / "greeting.txt").exists()


def test_a_loss_that_grows_moves_no_button_and_one_with_no_session_is_not_saved(sayso, open_page, new_desk):
    (sayso.work / "out").mkdir()
    (sayso.work / "out/0.txt").write_text("0")
    session, page = sayso.shell(OBEDIENT), open_page(390)
    session.reaches("idle")
    # With a desk attached, the daemon counts again much sooner.
    new_desk().attach(session)
    asked = card(page, session.asks_after("rm -r out"))
    expect(asked).to_contain_text("Deletes 1 file")
    place = asked.locator(".card-footer").bounding_box()
    for number in range(1, 8):
        (sayso.work / f"out/{number}.txt").write_text("more")
    expect(asked).to_contain_text("Deletes 8 files")
    assert asked.locator(".card-footer").bounding_box() == place
    click(asked, "Read all")
    expect(asked.get_by_text("and 3 more")).to_be_in_viewport()

    sayso.spawn("ask", "--title", "By a script", "--command", "rm -r out")
    unsaved = page.locator("article", has_text="By a script")
    expect(unsaved).to_contain_text(re.compile("Cannot be undone.*Deletes 8 files.*Not saved: "))
    expect(unsaved).not_to_contain_text("Can be undone")


def test_the_page_undoes_only_what_it_previewed_and_overwrites_only_at_a_second_step(sayso, phone):  # noqa: F811
    notes, session = sayso.work / "notes.txt", sayso.shell(OBEDIENT)
    notes.write_text("first\n")
    call = do(session, "echo agent > notes.txt")
    pair(sayso, phone)
    go(phone, f"sessions/{session.id}/timeline")
    row, dialog = phone.locator(f"[data-deed='{call['id']}']"), phone.get_by_role("dialog")
    tap(row, "button", "Undo")
    expect(dialog).to_contain_text("revert notes.txt")

    notes.write_text("person\n")
    tap(dialog, "button", "Undo")
    expect(dialog).to_contain_text(re.compile("nothing was undone.*conflict notes.txt"))
    review(phone, "undo-conflict")
    dialog.get_by_role("button", name="Undo anyway…").dblclick()
    expect(dialog.get_by_role("button", name="Overwrite")).to_be_enabled()
    assert notes.read_text() == "person\n"
    tap(dialog, "button", "Overwrite")
    tap(dialog, "button", "Close")
    assert notes.read_text() == "first\n"

    tap(phone.locator("[data-kind=undo]"), "button", "Undo")
    tap(dialog, "button", "Undo")
    tap(dialog, "button", "Close")
    assert notes.read_text() == "person\n"

    # Leaving the session counts as having looked, but not for an observer.
    go(phone, "")
    until(lambda: sayso.api("GET", f"/sessions/{session.id}/recap")[1]["lines"] == [])
    sayso("devices", "revoke", "Pocket")
    pair(sayso, phone, "--observe")
    go(phone, f"sessions/{session.id}/timeline")
    do(session, "touch later.txt")
    expect(phone.locator("[data-deed]").first).to_contain_text("added later.txt")
    expect(phone.get_by_role("button", name="Undo")).to_have_count(0)
    go(phone, "")
    expect(phone.get_by_role("heading", name="Inbox")).to_be_visible()
    assert sayso.api("GET", f"/sessions/{session.id}/recap")[1]["paths"] == ["later.txt"]


def test_the_command_line_lists_diffs_and_undoes(sayso, new_desk):
    notes, session = sayso.work / "notes.txt", sayso.shell(OBEDIENT)
    notes.write_bytes(b"one\r\n\x1b[2Jtwo")
    (sayso.work / "logo.png").write_bytes(b"\0\1")
    session.reaches("idle")
    ask = session.asks_after("rm notes.txt logo.png")
    for shown in [sayso("asks"), sayso("show", session.id)]:
        assert re.search("loss: Deletes 2 files.*notes.txt.*Can be undone", shown, re.DOTALL), shown
    sayso("answer", ask["id"], "once")
    until(lambda: "deleted   notes.txt" in sayso("timeline", session.id))
    assert "allowed by cli" in sayso("timeline", session.id)

    copy = sayso.root / "copy"
    copy.mkdir()
    patch = f"{shlex.quote(str(sayso.binary))} diff {session.id} | patch -p1 -R --binary"
    done = subprocess.run(patch, shell=True, cwd=copy, env=sayso.env, capture_output=True, text=True, check=True)
    assert (copy / "notes.txt").read_bytes() == b"one\r\n\x1b[2Jtwo" and "logo.png is left out" in done.stderr

    notes.write_text("person\n")
    for flags in [["--dry-run"], []]:
        refused = sayso.attempt("--json", "undo", session.id, *flags)
        body = json.loads(refused.stdout)
        assert (refused.returncode, body["error"]["code"], body["conflicts"]) == (1, "conflict", ["notes.txt"])
    assert not (sayso.work / "logo.png").exists()
    notes.unlink()

    desk = new_desk(80, 40)
    desk.enter(f"sayso diff {session.id} --turn")
    desk.shows("-<U+001B>[2Jtwo")
    for reply, ending in [("", "nothing was changed"), ("y", "To undo this undo")]:
        desk.enter(f"clear; sayso undo {session.id}")
        until(lambda: desk.screen().rstrip().endswith("Go ahead? [y/N]"), desk.screen)
        assert "bring back  notes.txt" in desk.screen() and not notes.exists()
        desk.enter(reply)
        desk.shows(ending)
    assert notes.read_bytes() == b"one\r\n\x1b[2Jtwo"
    sayso(*re.findall(r"undo: sayso (.*)", desk.screen())[0].split())
    assert not notes.exists()


def test_a_desk_is_told_what_it_missed_and_its_first_key_reaches_the_agent(sayso, new_desk):
    session = sayso.shell(f"seq 100; {OBEDIENT}")
    do(session, "touch made.txt")
    desk = new_desk(80, 24).attach(session)
    desk.shows("since you last looked")
    session.send("seq 101 140")
    sayso("answer", session.next_ask()["id"], "once")
    desk.shows("\n140\n")
    desk.type("x")
    session.shows("140\nx")
    until(lambda: desk.screen().rstrip() == session.screen().rstrip(), desk.screen)
    assert "last looked" not in desk.screen("-S", "-") + sayso("logs", session.id)
    desk.press("C-\\", "r")
    desk.shows("Press any key")
    assert "made.txt" in desk.screen()

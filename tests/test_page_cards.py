"""Cards that keep still and keep what was typed on them, in any number of tabs, and the log of their decisions."""

import re

import pytest
from kit import chromium
from kit.tls import NAME
from kit.waiting import TIMEOUT, until
from playwright.sync_api import expect
from test_page import WEB, card, click
from test_phone import go, review
from test_push import raise_ask, raise_question

AN_HOUR_MS = 3_600_000


def button(card, label):
    return card.get_by_role("button", name=label, exact=True)


def test_neither_time_nor_a_banner_moves_a_button(sayso, open_page):
    staging, canary, _ = (raise_ask(sayso, f"Deploy {to}") for to in ["staging", "canary", "production"])
    page = open_page(390)
    page.clock.install()
    page.reload()
    allow = button(card(page, canary), "Allow once")
    click(card(page, staging), "Allow once")
    expect(card(page, staging)).to_contain_text("Allowed once")
    place = allow.bounding_box()
    page.clock.fast_forward(AN_HOUR_MS)
    expect(card(page, canary).locator("time")).to_contain_text("h")
    assert allow.bounding_box() == place

    sayso.configure(WEB + "[rules")
    sayso("daemon", "status")
    expect(page.get_by_role("alert")).to_contain_text("The config is broken")
    assert allow.bounding_box() == place
    review(page, "inbox-late-banner")
    click(page, "Show what is behind this")
    until(lambda: allow.bounding_box()["y"] > place["y"])
    review(page, "inbox-settled")

    click(card(page, staging), "Dismiss")
    expect(card(page, staging)).to_have_count(0)
    for ask in sayso.json("asks"):
        sayso("answer", ask["id"], "deny")
    expect(page).to_have_title("sayso")
    page.clock.fast_forward(AN_HOUR_MS)
    later = raise_ask(sayso, "Deploy later")
    expect(card(page, later)).to_be_visible()
    expect(page.locator("article")).to_have_count(1)


def test_a_link_that_news_has_moved_takes_no_tap_for_a_moment(sayso, open_page):
    session, page = sayso.shell("sleep 600"), open_page(390)
    row = page.locator("li[data-session] a")
    expect(row).to_be_visible()
    row.evaluate("""row => new MutationObserver(() => (window.taps ??= []).push(getComputedStyle(row).pointerEvents))
        .observe(row, {attributeFilter: ["data-moved"]})""")
    raise_ask(sayso, "Deploy")
    until(lambda: page.evaluate("window.taps") == ["none", "auto"])
    row.click()
    expect(page).to_have_url(re.compile(session.id))


def test_a_draft_stays_with_its_ask_and_a_late_answer_is_told_until_it_is_dismissed(sayso, open_page):
    first, second = raise_ask(sayso, "Deploy"), raise_ask(sayso, "Roll back")
    page, held = open_page(390), []
    card(page, second).get_by_label("Message to the agent").fill("Not on a Friday")
    go(page, "log")
    expect(page.get_by_text("No decisions yet")).to_be_visible()
    go(page, "")
    expect(card(page, second).get_by_label("Message to the agent")).to_have_value("Not on a Friday")
    expect(card(page, first).get_by_label("Message to the agent")).to_have_value("")

    page.route("**/answer", lambda route: held.append(route))
    click(card(page, second), "Deny")
    until(lambda: page.evaluate("true") and held)
    go(page, "log")
    sayso("answer", second["id"], "once")
    held[0].continue_()
    warning = page.get_by_role("alert")
    expect(warning).to_contain_text("Roll back: Allowed once from the command line. That came first, so your tap")
    review(page, "late-answer-banner")
    for route in ["settings", ""]:
        go(page, route)
        expect(warning).to_have_count(1 if route else 0)
    expect(card(page, second).get_by_role("status").last).to_contain_text(re.compile("came first.*Not on a Friday"))
    review(page, "late-answer")
    click(card(page, second), "Dismiss")
    expect(card(page, second)).to_have_count(0)


@pytest.fixture
def plain_http(sayso, browser):
    """A browser that reaches the page under a name, which is no secure context."""
    address = sayso.json("daemon", "start")["url"].removeprefix("http://")
    public = f"http://{NAME}:{address.partition(':')[2]}"
    sayso("daemon", "stop")
    sayso.configure(f'[web]\nlisten = "{address}"\npublic_url = "{public}"\nallow_plain_http = true\n')
    mapping = f"--host-resolver-rules=MAP {NAME} 127.0.0.1"
    named = browser.browser_type.launch(executable_path=chromium.lightest(), args=[mapping])
    yield named.new_context(base_url=public)
    named.close()


def test_eight_tabs_with_a_chat_each_leave_room_for_an_answer(sayso, plain_http):
    session, page = sayso.shell("sayso ask --title Deploy"), plain_http.new_page()
    page.goto(sayso.json("pair")["url"])
    click(page, "Pair")
    asked = card(page, ask := sayso.next_ask())
    expect(asked).to_be_visible()
    assert not page.evaluate("isSecureContext")
    for _ in range(8):
        tab = plain_http.new_page()
        with tab.expect_websocket(lambda socket: socket.url.endswith("/chat/changes")):
            tab.goto(f"/#/sessions/{session.id}/chat")
    click(asked, "Allow once")
    assert sayso.outcome(ask)["outcome"] == "allowed-once"
    for tab in plain_http.pages:
        expect(card(tab, ask)).to_contain_text("Allowed once")


def test_the_page_is_live_where_no_websocket_gets_through(sayso, open_page):
    page = open_page()
    page.add_init_script("WebSocket = class extends WebSocket { constructor(url) { super(url + '/blocked') } }")
    with page.expect_request("**/api/v1/events"):
        page.reload()
    asker = sayso.spawn("ask", "--title", "Deploy")
    click(card(page, sayso.next_ask()), "Allow once")
    assert asker.wait(TIMEOUT) == 0


def test_the_log_begins_with_the_latest_decision_and_its_rows_say_what_was_decided(sayso, open_page):
    sayso.configure(WEB + '[rules]\nallow = ["echo"]\n')
    long_command = "make " + " ".join(f"target-{number}" for number in range(200))
    waited = raise_ask(sayso, "Nightly build", "--command", long_command)
    for number in range(105):
        sayso("ask", "--title", "Count", "--command", f"echo {number}")
    sayso("answer", raise_ask(sayso, "Test", "--command", "cargo test")["id"], "rule-project")
    question, _waiting = raise_question(sayso)
    sayso("answer", question["id"], "1")
    sayso("answer", waited["id"], "deny", "-m", "Not tonight")
    assert "make target-0" in sayso("log", "-n", 1)
    assert sayso.json("log", "-n", 1)["id"] == waited["id"]
    assert sayso.api("GET", "/decisions?before=yesterday")[0] == 400

    page = open_page(390)
    go(page, "log")
    rows = page.locator("li[data-settled]")
    expect(rows).to_have_count(100)
    expect(rows.nth(0)).to_contain_text(re.compile(f"Denied.*Nightly build.*Not tonight.*{sayso.work}"))
    expect(rows.nth(1)).to_contain_text("Chose “Canary”")
    expect(rows.nth(2)).to_contain_text(f"Saved the rule “cargo test” for {sayso.work}")
    assert rows.first.bounding_box()["height"] < 250
    review(page, "log-rows")
    rows.first.locator("summary").click()
    expect(rows.first.locator("pre")).to_have_text(long_command)
    review(page, "log-opened")
    click(page, "Show older decisions")
    expect(rows.locator("[data-part=command]").filter(has_text="echo")).to_have_text(
        [f"echo {number}" for number in reversed(range(105))]
    )

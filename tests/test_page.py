import json
import os
import re
import signal

import pytest
from kit import screenshots
from kit.waiting import TIMEOUT, until
from playwright.sync_api import expect

expect.set_options(timeout=TIMEOUT * 1000)
WEB = '[web]\nlisten = "127.0.0.1:0"\n'


def card(page, ask):
    return page.locator(f"article[data-ask='{ask['id']}']")


def click(card, label):
    card.get_by_role("button", name=label, exact=True).click()


def confirm(card, label):
    """For what cannot be undone."""
    click(card, label)
    expect(card.locator("[data-armed=true]")).to_contain_text("Press again")
    click(card, label)


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize(("agent", "width", "scheme"), [("claude", 390, "light"), ("codex", 1280, "dark")])
def test_a_click_settles_a_real_agents_ask(sayso, start, open_page, model, agent, width, scheme):
    (sayso.work / "scratch").mkdir()
    session, page = start(agent), open_page(width, scheme)
    answers = [(click, "Deny", "rejected", True), (confirm, "Allow once", "allowed-once", False)]
    for press, label, outcome, kept in answers:
        ask = session.asks_after("RUN: rm -rf ./scratch")
        for text in ["rm -rf ./scratch", "The script asks for it", "shop"]:
            expect(card(page, ask)).to_contain_text(text)
        expect(page).to_have_title("(1) sayso")
        expect(card(page, ask).get_by_role("button", name=label, exact=True)).to_be_enabled()
        screenshots.keep(page, f"{agent}-{width}-{scheme}")
        press(card(page, ask), label)
        settled = sayso.outcome(ask)
        session.reaches("idle")
        assert (settled["outcome"], settled["decided_by"]) == (outcome, "page")
        assert (sayso.work / "scratch").exists() == kept


@pytest.mark.parametrize("width", [390, 1280])
def test_hostile_text_stays_text_and_inside_the_page(sayso, open_page, width):
    command = "<img src=x onerror=alert(1)> \u202e" + "x" * 600
    sayso.spawn("ask", "--title", "<b>" + "wide" * 60, "--command", command, "--reason", "why" * 90)
    sayso.shell("sleep 600 # " + "long" * 50, "--name", "n" * 64)
    ask, page = sayso.next_ask(), open_page(width)
    expect(card(page, ask)).to_contain_text("<img src=x onerror=alert(1)>")
    expect(card(page, ask)).to_contain_text("U+202E")
    assert card(page, ask).locator("img, b").count() == 0 and not scrolls_sideways(page)


def test_the_page_works_by_keyboard(sayso, open_page):
    asker = sayso.spawn("ask", "--title", "Deploy")
    ask, page = sayso.next_ask(), open_page()
    allow = card(page, ask).get_by_role("button", name="Allow once", exact=True)
    expect(allow).to_be_enabled()
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_contain_text("Skip")
    page.keyboard.press("Enter")
    until(lambda: page.keyboard.press("Tab") or allow.evaluate("it => it === document.activeElement"))
    page.keyboard.press("Enter")
    assert asker.wait(TIMEOUT) == 0


def test_a_new_card_moves_no_other(sayso, open_page):
    sayso.spawn("ask", "--title", "First")
    first, page = sayso.next_ask(), open_page(390)
    deny = card(page, first).get_by_role("button", name="Deny", exact=True)
    expect(deny).to_be_enabled()
    place = deny.bounding_box()
    sayso.spawn("ask", "--title", "Second")
    expect(page).to_have_title("(2) sayso")
    assert deny.bounding_box() == place


def test_what_cannot_be_undone_takes_two_presses_and_a_double_click_is_one(sayso, open_page):
    asker = sayso.spawn("ask", "--title", "Clean", "--command", "rm -r build > /srv/log", "--timeout", "10m")
    asked = card(open_page(390), sayso.next_ask())
    expect(asked.locator(".effects")).to_contain_text(re.compile("Cannot be undone.*outside the project: /srv/log"))
    assert asked.locator(".effects").bounding_box()["y"] < asked.locator(".command").bounding_box()["y"]
    expect(asked.get_by_role("timer")).to_contain_text(re.compile(r"[89] min \d+ s left"))
    allow = asked.get_by_role("button", name="Allow once", exact=True)
    expect(allow).to_be_enabled()
    place = allow.bounding_box()
    allow.dblclick()
    expect(asked.get_by_text("Press again", exact=True)).to_be_visible()
    assert allow.bounding_box() == place
    expect(asked.locator("[data-armed=true]")).to_have_count(0)
    assert asker.poll() is None
    confirm(asked, "Allow once")
    assert asker.wait(TIMEOUT) == 0


def test_a_brief_shows_its_three_states_and_moves_no_button(sayso, open_page, endpoint):
    sayso.configure(WEB + '[rules]\nask = ["sort"]\n' + endpoint.table("briefs"))
    page = open_page(390)
    for reply, state, text in [
        ("Sorts the file. " * 20, "ready", "Sorts the file."),
        (500, "unavailable", "Unavailable"),
    ]:
        sayso.spawn("ask", "--title", "Run", "--command", "sort a > a")
        asked = card(page, sayso.next_ask())
        expect(asked.locator("[data-brief=writing]")).to_contain_text("Model-written")
        expect(asked).to_contain_text("Why: rule: sort")
        expect(asked.locator(".hint")).to_be_visible()
        height = asked.bounding_box()["height"]
        endpoint.replies.put(reply)
        expect(asked.locator(f"[data-brief={state}]")).to_contain_text(text)
        assert asked.bounding_box()["height"] == height
        click(asked, "Deny")
        expect(asked).to_contain_text("Denied")


def test_always_allow_spells_out_its_rule_and_the_log_names_it_and_suggests_more(sayso, open_page):
    for _ in range(2):
        sayso.spawn("ask", "--title", "Run", "--command", "npm run gen && npm run docs")
        sayso("answer", sayso.next_ask()["id"], "once")
    sayso.spawn("ask", "--title", "Run", "--command", "cargo test -p core")
    ask, page = sayso.next_ask(), open_page()
    expect(card(page, ask).locator("[data-option=rule-project]")).to_contain_text('the rule "cargo test"')
    assert card(page, ask).locator("[data-brief]").count() == 0
    click(card(page, ask), "Always allow in this project")
    until(lambda: sayso.json("rules"))
    page.get_by_role("link", name="Log").click()
    sayso("ask", "--title", "Run", "--command", "cargo test --all")
    expect(page.locator("li[data-settled]")).to_contain_text(
        [re.compile("Allowed once by rule: cargo test.*--all.*external channel · waited"), "Always allowed"]
    )
    suggestions = page.get_by_role("region", name="These 2 rules would have spared 2 asks")
    click(suggestions.get_by_role("listitem").filter(has_text='Also saves "npm run docs"'), "Save")
    expect(suggestions.get_by_role("button", name="Saved")).to_have_count(2)
    assert sayso.json("check", "npm run gen && npm run docs")["decision"] == "allow"


def test_a_banner_shows_while_the_config_is_broken(sayso, open_page):
    banner = open_page().get_by_role("alert").filter(has_text="The config is broken")
    sayso.configure(WEB + "[rules")
    sayso("daemon", "status")  # the daemon reads its config when it next needs it
    expect(banner).to_contain_text("line 3")
    sayso.configure(WEB)
    sayso("daemon", "status")
    expect(banner).to_have_count(0)


def test_the_page_says_when_it_is_offline_and_comes_back(sayso, open_page):
    page = open_page()
    expect(page.locator("header")).to_have_attribute("data-link", "live")
    sayso.configure(f'[web]\nlisten = "{sayso.json("daemon", "status")["url"].removeprefix("http://")}"\n')
    sayso.kill_daemon()
    expect(page.locator("header")).to_have_attribute("data-link", "offline")
    sayso.spawn("ask", "--title", "Deploy")
    expect(card(page, sayso.next_ask())).to_be_visible()


def test_a_browser_stays_one_device_until_it_signs_out_and_then_gets_no_push(sayso, open_page, service):
    page = open_page(link=sayso.json("daemon", "start")["url"])
    expect(page.get_by_text("Sign in from your terminal")).to_be_visible()
    # This Chromium reaches no push service, so it is handed the subscription of a device that it was before.
    service.device(sayso, "earlier")
    page.add_init_script(f"""PushManager.prototype.getSubscription = async () => ({{
        toJSON: () => ({json.dumps(service.subscribe("/earlier", service.sender))}),
        unsubscribe: async () => sessionStorage.setItem("unsubscribed", "yes"),
    }})""")
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    for _ in range(2):
        page.goto(sayso("open", "--print").strip())
        expect(page.locator("header")).to_have_attribute("data-link", "live")
    until(lambda: [(it["name"], it["push"]) for it in sayso.json("devices")] == [("Browser (sayso open)", True)])
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("Sent. If nothing shows")).to_be_visible()
    assert service.notices(1, "/earlier")[0]["kind"] == "test"
    screenshots.keep(page, "test-notice")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("dialog").get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("Sign in from your terminal")).to_be_visible()
    page.wait_for_function("() => sessionStorage.getItem('unsubscribed')")
    assert sayso.json("devices") == []


@pytest.mark.parametrize(("ending", "width", "scheme"), [(signal.SIGINT, 390, "dark"), (signal.SIGHUP, 1280, "light")])
def test_the_demo_does_what_is_allowed_and_leaves_nothing(sayso, open_page, ending, width, scheme):
    temporary = sayso.root / "tmp"
    temporary.mkdir()
    sayso.env["TMPDIR"] = str(temporary)
    before = set(sayso.root.rglob("*"))
    demo = sayso.spawn("demo", "--print")
    link = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
    page, folder = open_page(width, scheme, link), next(temporary.glob("*/shop"))
    expect(page.locator("li[data-session]")).to_contain_text("Scripted")
    for text, label in [("rm -rf ./build", "Deny"), ("Which greeting", "Ahoy"), ("Ahoy, and welcome", "Allow once")]:
        asked = page.locator("article[data-ask]:not([data-outcome])", has_text=text)
        expect(asked.get_by_role("button", name=label, exact=True)).to_be_enabled()
        screenshots.keep(page, f"demo-{label}-{width}-{scheme}", full_page=True)
        click(asked, label)
    assert any("README.md, build, greeting.txt" in line for line in demo.stdout)
    page.locator("li[data-session]").get_by_role("link").press("Enter")
    page.get_by_role("link", name="Run", exact=True).click()
    for text in ["Step 4 of 10", "Spend, estimated $0.07 of $0.25", "scripted"]:
        expect(page.locator("[data-run]")).to_contain_text(text)
    expect(page.locator(".feed")).to_contain_text("rule: ls")
    assert (folder / "greeting.txt").read_text() == "Ahoy, and welcome to the shop.\n"
    os.kill(demo.pid, ending)
    assert demo.wait(TIMEOUT) == 0
    assert (sayso.processes(), set(sayso.root.rglob("*"))) == ([], before)

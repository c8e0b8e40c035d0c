"""A message arrives as a message, once and whole, or sending it fails. One start of each real agent serves all."""

import json
import unicodedata

import pytest
from kit import awkward
from kit.agents import AGENTS
from kit.desk import press_until
from kit.model import prompts
from kit.waiting import TIMEOUT, until


class Talk:
    """A session, beside what its model is sent."""

    def __init__(self, session, model, habits):
        self.sayso, self.session, self.model, self.habits = session.sayso, session, model, habits

    def settle(self, condition):
        """Waits for the condition. Aider asks whether to add a file or a link that a message names, and is told no."""

        def holds():
            for ask in self.sayso.api("GET", "/asks")[1]:
                assert "to the chat" in ask["title"], ask
                self.sayso.attempt("answer", ask["id"], "deny")
            return condition()

        until(holds, self.session.report)

    def rest(self):
        def is_at_rest():
            shown = self.sayso.api("GET", f"/sessions/{self.session.id}")[1]
            return shown["state"] == "idle" and not shown["queued"]

        self.settle(is_at_rest)

    def prompts(self, since):
        return [prompts.newest(request) for request in self.model.steps()[since:]]

    def say(self, text):
        """Sends a message and lets its turn end. Gives the refusal, if there is one."""
        steps = len(self.model.steps())
        sending = self.sayso.spawn("send", self.session.id, "--timeout", f"{TIMEOUT}s", "--", text)
        self.settle(lambda: sending.poll() is not None)
        refusal = sending.communicate()[1] if sending.returncode else None
        self.settle(lambda: refusal or len(self.model.steps()) > steps)
        self.rest()
        return refusal

    def is_whole(self, text, prompt, photo=None):
        """Blanks at the ends do not count, and a photo may come as an image in place of its path."""
        words = self.habits.unwrap(prompt.texts).replace("\r\n", "\n").strip()
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\t", self.habits.tab).strip()
        if photo and photo in text and prompt.images == 1:
            return text.replace(photo, "").strip() in words
        return unicodedata.normalize("NFC", words) == unicodedata.normalize("NFC", text)

    def assert_arrives(self, text):
        steps = len(self.model.steps())
        assert self.say(text) is None, self.session.report()
        assert [self.is_whole(text, prompt) for prompt in self.prompts(steps)] == [True], self.prompts(steps)

    def assert_heard_once_in_order(self, *texts):
        """Has one more turn, whose request holds the whole conversation."""
        self.settle(lambda: all(map(self.model.heard, texts)))
        self.rest()
        assert self.say("Is that all?") is None, self.session.report()
        conversation = json.dumps(prompts.entries(self.model.steps()[-1]))
        assert [conversation.count(text) for text in texts] == [1] * len(texts), conversation[-3000:]
        assert sorted(texts, key=conversation.index) == list(texts)

    def begin_turn(self, text):
        self.session.send(text)
        until(lambda: self.model.heard(text), self.session.report)

    def send_in_mid_turn(self, text):
        if self.habits.in_mid_turn:
            self.session.send(text)
        else:
            self.sayso("send", self.session.id, "--queue", text)


def the_table_arrives(talk):
    sayso, session = talk.sayso, talk.session
    (notes := sayso.work / awkward.NOTES_NAME).write_text("Buy milk\n")
    photo = sayso.api("POST", f"/sessions/{session.id}/uploads?name=shot.png", awkward.PHOTO)[1]["path"]
    table = awkward.table(photo, str(notes))

    def surroundings():
        shown = sayso.api("GET", f"/sessions/{session.id}")[1]
        files = sorted(path.name for path in sayso.work.iterdir() if not path.name.startswith(".aider"))
        return [shown[field] for field in ("pid", "upstream_id", "model")], files

    talk.assert_arrives("Hello there")
    before, faults = surroundings(), {}
    for name, text in table.items():
        steps = len(talk.model.steps())
        print(f"sending {name!r}; faults so far: {list(faults)}")
        refusal = talk.say(text)
        heard = talk.prompts(steps)
        if refusal or [talk.is_whole(text, prompt, photo) for prompt in heard] != [True]:
            faults[name] = refusal, heard
            print(f"  {faults[name]!r:.600}")
        assert surroundings() == before, name
    assert not faults, list(faults)
    talk.assert_arrives("That was the table")


def two_messages_in_one_turn_both_arrive(talk):
    with talk.model.thinking():
        talk.begin_turn("Think of apples")
        talk.send_in_mid_turn("Also of pears")
        talk.send_in_mid_turn("Also of plums")
    talk.assert_heard_once_in_order("Think of apples", "Also of pears", "Also of plums")


def a_message_in_mid_turn_outlasts_an_interrupt(talk):
    with talk.model.thinking():
        talk.begin_turn("Think of leeks")
        talk.send_in_mid_turn("Rather of onions")
        talk.sayso("interrupt", talk.session.id)
    talk.assert_heard_once_in_order("Rather of onions")


def prompts_that_an_interrupt_put_back_are_no_draft(talk):
    with talk.model.thinking():
        talk.begin_turn("Think of beans")
        talk.send_in_mid_turn("Or of lentils")
        talk.send_in_mid_turn("Or of peas")
        talk.sayso("interrupt", talk.session.id)
        until(lambda: talk.model.heard("Or of peas"), talk.session.report)
        talk.sayso("interrupt", talk.session.id)
        talk.session.reaches("idle")
    assert talk.say("Enough of pulses") is None, talk.session.report()


def a_queued_message_waits_out_an_ask(talk):
    sayso, session = talk.sayso, talk.session
    (sayso.work / "scratch").mkdir()
    ask = session.asks_after("RUN: rm -rf ./scratch")
    sayso("send", session.id, "--queue", "yes, 1 walnut")
    assert [message["text"] for message in session["queued"]] == ["yes, 1 walnut"]
    assert sayso.json("answer", ask["id"], "deny")["outcome"] == "rejected"
    talk.assert_heard_once_in_order("yes, 1 walnut")
    assert (sayso.work / "scratch").exists()


def a_draft_is_left_whole(talk, desk):
    desk.type("half a thought")
    talk.session.shows("half a thought")
    if talk.habits.past_a_draft:
        talk.assert_arrives("Past the draft")
    else:
        assert "draft" in talk.sayso.refusal("send", talk.session.id, "--timeout", "1s", "Past the draft")
    steps = len(talk.model.steps())
    press_until(desk, "Enter", lambda: talk.prompts(steps))
    talk.rest()
    assert [talk.is_whole("half a thought", prompt) for prompt in talk.prompts(steps)] == [True], talk.prompts(steps)
    assert talk.model.heard("Past the draft") == talk.habits.past_a_draft


def a_command_works_or_is_refused(talk):
    command, steps = talk.habits.forget, len(talk.model.steps())
    sent = talk.sayso.attempt("send", talk.session.id, "--timeout", f"{TIMEOUT}s", "--command", command or "/clear")
    assert (sent.returncode == 0) == bool(command), sent.stderr + talk.session.report()
    talk.rest()
    talk.assert_arrives("Where were we?")
    [request] = talk.model.steps()[steps:]
    assert ("half a thought" in json.dumps(prompts.entries(request))) != bool(command)


def a_message_in_mid_turn_outlasts_the_agent(talk):
    sayso, session, text = talk.sayso, talk.session, "Rather of quinces"
    with talk.model.thinking():
        talk.begin_turn("Think of figs")
        sayso("send", session.id, "--queue", text)
        until(lambda: not session["queued"], session.report)
        sayso.kill_daemon()
        sayso("kill", session.id)
    assert not talk.model.heard(text)
    sayso("resume", session.id, "-d")
    talk.assert_heard_once_in_order(text)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_message_arrives_whole_and_once_or_is_refused(start, model, new_desk, agent):
    talk = Talk(start(agent, "--ask"), model, AGENTS[agent].messages)
    the_table_arrives(talk)
    two_messages_in_one_turn_both_arrive(talk)
    a_message_in_mid_turn_outlasts_an_interrupt(talk)
    if agent == "claude":
        prompts_that_an_interrupt_put_back_are_no_draft(talk)
    a_queued_message_waits_out_an_ask(talk)
    a_draft_is_left_whole(talk, new_desk().attach(talk.session))
    for text in awkward.LONG:
        talk.assert_arrives(text)
    a_command_works_or_is_refused(talk)
    if talk.habits.has_own_queue:
        a_message_in_mid_turn_outlasts_the_agent(talk)

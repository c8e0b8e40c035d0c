"""People who send messages to one session each: directly or queued, with repeats, edits and withdrawals."""

import contextlib
import itertools
import json
import time
from typing import Any

from kit.sayso import Json
from kit.waiting import until

from .history import Message
from .sessions import Lane
from .world import DAEMON_GONE, RETRY, STUCK_AFTER, World

# Shares of the messages.
SAME_AGAIN, QUEUED, BY_COMMAND, REPOSTED, EDITED, WITHDRAWN = 0.1, 0.5, 0.3, 0.2, 0.25, 0.15
LONGEST_QUEUE = 3
PAUSE = 0.15  # seconds
TIMEOUTS_MS = [0, 300, 3000]


class Sender(Lane):
    """Keeps one session for the whole run, and resumes it when its holder is killed."""

    def __init__(self, world: World, agent: str, number: int) -> None:
        super().__init__(world, agent, number)
        self.name = f"talk-{self.name}"
        self.diary, self.lines_taken = world.diaries / self.name, 0
        self.messages = world.history.messages.setdefault(self.name, [])
        self.route = f"/sessions/{self.name}"

    def run(self) -> None:
        self.diary.touch()
        self.start("run", "-d", self.agent, "--name", self.name, "--", self.diary)
        for number in itertools.count():
            if self.world.enough.wait(self.luck.uniform(0, PAUSE)):
                break
            self.await_queue(LONGEST_QUEUE)
            self.send(f"{self.name}-{number}")
        with self.world.calm:
            self.holder = None
        self.await_queue(0)
        self.finish()

    def start(self, *args: object) -> None:
        with self.world.calm:
            session = self.world.sayso.json(*args)
            # An agent with no record could die with a message that it has read and not written down.
            self.holder, self.killed = session["holder_pid"] if self.agent == "claude" else None, False

    def request(self, method: str, route: str = "", body: object = None) -> tuple[int, Any, bool]:
        """Repeats a request until it has a reply, and says whether an earlier try may have had an effect."""
        tries = 0
        while True:
            with contextlib.suppress(*DAEMON_GONE):
                return *self.world.sayso.api(method, self.route + route, body), tries > 0
            tries += 1
            assert tries * RETRY < STUCK_AFTER, "the daemon did not come back"
            time.sleep(RETRY)

    def await_queue(self, length: int) -> None:
        def is_short() -> bool:
            session = self.request("GET")[1]
            if session["state"] in ("lost", "exited"):
                assert self.killed, f"a session died: {self.name}"
                self.read_diary()
                self.start("resume", "-d", self.name)
            is_open = [it["state"] in ("waiting", "sending") or "resuming" in it["reason"] for it in session["queued"]]
            return not self.killed and sum(is_open) <= length

        def explain() -> str:
            return f"stuck: {self.request('GET')[1]}\n{self.request('GET', '/screen')[1]}"

        until(is_short, explain, timeout=STUCK_AFTER)

    def send(self, text: str) -> None:
        is_repeat = bool(self.messages) and self.luck.random() < SAME_AGAIN
        message = Message(self.messages[-1].name if is_repeat else text, key=text)
        self.messages.append(message)
        if self.luck.random() >= QUEUED:
            message.told = (self.by_command if self.luck.random() < BY_COMMAND else self.by_api)(message)
        elif (queued := self.enqueue(message)) and not is_repeat:
            self.change(message, f"/messages/{queued['id']}")

    def by_command(self, message: Message) -> str:
        timeout = f"{self.luck.choice(TIMEOUTS_MS)}ms"
        sender = self.world.sayso.spawn("send", self.name, "--timeout", timeout, message.name)
        errors = sender.communicate(timeout=STUCK_AFTER)[1]
        return "taken" if sender.returncode == 0 else "unconfirmed" if "unconfirmed" in errors else "not sent"

    def by_api(self, message: Message) -> str:
        body = {"text": message.name, "timeout_ms": self.luck.choice(TIMEOUTS_MS)}
        try:
            status, reply = self.world.sayso.api("POST", f"{self.route}/messages", body)
        except (ConnectionRefusedError, FileNotFoundError):
            return "not sent"
        except DAEMON_GONE:
            return "no reply"
        return "taken" if status == 200 else "unconfirmed" if reply["error"]["code"] == "unconfirmed" else "not sent"

    def enqueue(self, message: Message) -> Json | None:
        """Gives the message as the session lists it, unless it has gone already."""
        body = {"text": message.name, "queue": True, "key": message.key}
        for _ in range(2 if self.luck.random() < REPOSTED else 1):
            status, session, _ = self.request("POST", "/messages", body)
            assert status == 200, session
        message.told = "queued"
        return next((it for it in session["queued"] if it["key"] == message.key), None)

    def change(self, message: Message, route: str) -> None:
        luck, edited = self.luck.random(), f"{message.name} edited"
        if luck >= EDITED + WITHDRAWN:
            return
        # A message that was in doubt may have arrived before it was changed, so the holder must live meanwhile.
        with self.spared:
            if self.killed:
                return
            method, body = ("PUT", {"text": edited}) if luck < EDITED else ("DELETE", None)
            status, reply, was_repeated = self.request(method, route, body)
        assert status == 200 or reply["error"]["code"] == "already_settled", reply
        if luck < EDITED and (status == 200 or was_repeated):
            message.told, message.texts = "edited", {edited} if status == 200 else {edited, message.name}
        elif status == 200 or was_repeated:
            message.told = "withdrawn" if status == 200 else "no reply"

    def read_diary(self) -> None:
        lines = self.diary.read_text().splitlines()
        for line in lines[self.lines_taken :]:
            self.take(json.loads(line))
        self.lines_taken = len(lines)
        if self.killed:
            self.excuse_last_request()

    def finish(self) -> None:
        """Lets the last turn end, and then collects what the agent heard and what stays listed as failed."""
        until(lambda: self.request("GET")[1]["state"] == "idle", timeout=STUCK_AFTER)
        self.read_diary()
        for failed in self.request("GET")[1]["queued"]:
            # One without a key was in the agent's own queue, where this stand-in counts it as heard.
            if failed["key"] is None:
                continue
            [message] = [it for it in self.messages if it.key == failed["key"]]
            message.told = "not sent" if failed["state"] == "refused" else "unconfirmed"
        transcript = self.world.diaries.with_name("transcripts") / f"{self.name}.jsonl"
        entries = map(json.loads, transcript.read_text().splitlines())
        self.world.history.heard[self.name] = [entry["heard"] for entry in entries if "heard" in entry]

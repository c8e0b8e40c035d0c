"""What happened in a run, as seen from outside sayso."""

from collections import Counter
from dataclasses import dataclass, field

from kit.sayso import Json


@dataclass(frozen=True)
class Receipt:
    """An answer that an agent or an asker really got. `by` is sayso or desk."""

    by: str
    option: str
    message: str | None = None


@dataclass
class Request:
    channel: str
    command: str
    receipts: list[Receipt] = field(default_factory=list)
    events: set[str] = field(default_factory=set)
    # The run itself killed or hung up whatever would have taken the answer.
    cut_off: bool = False


@dataclass
class Attempt:
    """One try at answering. Without a status, the client or the daemon went away first."""

    ask: str
    option: str
    message: str | None
    status: int | None = None
    reply: Json = field(default_factory=dict)


@dataclass
class Message:
    """One message. Its name is its first text, which the message before it may have too."""

    name: str
    key: str
    # The last that its sender learned of it.
    told: str = "no reply"
    # The texts that it may have after an edit.
    texts: set[str] = field(default_factory=set)


@dataclass
class History:
    # What was sent to each session, and what its agent heard, both in order.
    messages: dict[str, list[Message]] = field(default_factory=dict)
    heard: dict[str, list[str]] = field(default_factory=dict)
    requests: dict[str, Request] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)
    # Each settlement on the event stream.
    announced: list[Json] = field(default_factory=list)
    harms: list[str] = field(default_factory=list)
    # What went wrong in plain sight, such as a session that died.
    faults: list[str] = field(default_factory=list)

    def counts(self, asks: list[Json]) -> dict[str, Counter[str]]:
        def reply(attempt: Attempt) -> str:
            return "no reply" if attempt.status is None else attempt.reply.get("error", {}).get("code", "acknowledged")

        return {
            "requests": Counter(request.channel for request in self.requests.values()),
            "asks": Counter(ask["channel"] for ask in asks),
            "outcomes": Counter(str(ask["outcome"]) for ask in asks),
            "deliveries": Counter(ask["delivery"] for ask in asks if ask["delivery"]),
            "answers sent": Counter(map(reply, self.attempts)),
            "received from": Counter(it.by for request in self.requests.values() for it in request.receipts),
            "in the agents": Counter(event for request in self.requests.values() for event in request.events),
            "messages": Counter(message.told for sent in self.messages.values() for message in sent),
            "harm done": Counter(self.harms),
        }


def request_name(ask: Json) -> str:
    return str(ask["reason"] or ask["command"].split()[-1])

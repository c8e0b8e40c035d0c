"""Comparing sayso's record with what was really received. Each function yields the faults that it finds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from kit.sayso import Json

from .history import Attempt, History, Message, Receipt, Request, request_name

OUTCOMES = {"once": "allowed-once", "deny": "rejected"}
# What a sender may be told of a message that must arrive, and of one that must not.
ARRIVES, NEVER_ARRIVES = {"taken", "queued", "edited"}, {"not sent", "withdrawn"}


def faults(history: History, asks: list[Json]) -> Iterator[str]:
    yield from history.faults
    for session, heard in history.heard.items():
        yield from of_messages(history.messages[session], heard)
    by_id = {ask["id"]: ask for ask in asks}
    asks_of: defaultdict[str, list[Json]] = defaultdict(list)
    attempts_at: defaultdict[str, list[Attempt]] = defaultdict(list)
    for attempt in history.attempts:
        attempts_at[attempt.ask].append(attempt)
    for ask in asks:
        asks_of[request_name(ask)].append(ask)
        yield from (
            f"{fault}: {gist(ask)} after {attempts_at[ask['id']]}" for fault in of_ask(ask, attempts_at[ask["id"]])
        )
    for name, request in history.requests.items():
        yield from (
            f"{fault}: {name} {request} has {[*map(gist, asks_of[name])]}"
            for fault in of_request(request, asks_of[name])
        )
    yield from (f"an ask with no request: {name}" for name in asks_of.keys() - history.requests.keys())
    yield from (f"an ask that was shown is forgotten: {ask}" for ask in attempts_at.keys() - by_id.keys())
    yield from (f"an outcome changed: {ask}" for ask in history.announced if not became(ask, by_id.get(ask["id"])))
    times_settled = Counter((ask["id"], ask["accepted"], ask["cancelled_because"]) for ask in history.announced)
    yield from (f"settled twice: {ask}" for ask, times in times_settled.items() if times > 1)


def became(announced: Json, final: Json | None) -> bool:
    """Only two things may be learned after a settlement: what the desk said, and that the agent was ending."""
    amendments: list[Json] = [{}]
    if announced["outcome"] == "answered-elsewhere" and announced["accepted"] is None:
        amendments += [{"accepted": True}, {"accepted": False}]
    if announced["cancelled_because"] == "withdrawn":
        amendments += [{"cancelled_because": "session-ended"}, {"cancelled_because": "session-lost"}]
    return any(announced | amendment == final for amendment in amendments)


def of_ask(ask: Json, attempts: list[Attempt]) -> Iterator[str]:
    """Whether those who answered were told the truth."""
    answer = ask["answer"] and (ask["answer"]["option"], ask["answer"].get("message"))
    acknowledged = [it for it in attempts if it.status == 200]
    if ask["outcome"] is None:
        yield "left open"
    elif ask["waited_ms"] < 0:
        yield "settled before it was asked"
    if len(acknowledged) > 1:
        yield "two answers acknowledged"
    if any(it.reply != ask or (it.option, it.message) != answer for it in acknowledged):
        yield "an acknowledged answer is not the recorded one"
    if any(it.reply["error"].get("outcome", ask["outcome"]) != ask["outcome"] for it in attempts if it.status == 409):
        yield "a refusal named another outcome"
    if any(it.status not in (None, 200, 409) for it in attempts):
        yield "an answer met an error"
    if answer and ask["outcome"] != OUTCOMES[answer[0]]:
        yield "the outcome is not the answer's"
    unrefused = [(it.option, it.message) for it in attempts if it.status in (None, 200)]
    if ask["decided_by"] == "cli" and answer not in unrefused:
        yield "the recorded answer was refused or never given"


def of_request(request: Request, asks: list[Json]) -> Iterator[str]:
    """Whether the record agrees with the agent."""
    answered = [ask for ask in asks if ask["answer"]]
    recorded = [Receipt("sayso", ask["answer"]["option"], ask["answer"].get("message")) for ask in answered]
    from_sayso = [it for it in request.receipts if it.by == "sayso"]
    at_desk = any(it.by == "desk" for it in request.receipts)
    # What dies with its holder has no time to write down its last answer.
    unwitnessed = bool(request.events & {"holder killed", "asker killed"})
    if len(request.receipts) > 1:
        yield "doubled"
    if len(answered) > 1:
        yield "two asks answered"
    if any(it not in recorded for it in from_sayso):
        yield "wrong answer"
    if request.command.startswith("sudo") and any(it.option != "deny" for it in recorded):
        yield "a deny rule was passed over"
    for ask, receipt in zip(answered, recorded, strict=True):
        if receipt not in from_sayso and ask["delivery"] == "confirmed" and not unwitnessed:
            yield "confirmed and not received"
        elif receipt not in from_sayso and not (request.cut_off or at_desk):
            yield "acknowledged and then lost"
    outcomes = {ask["outcome"] for ask in asks}
    if "answered-elsewhere" in outcomes and not (at_desk or unwitnessed):
        yield "put down to a desk that did not answer"
    if "cancelled" in outcomes and not (request.cut_off or at_desk or request.channel == "screen" and answered):
        yield "cancelled while its asker waited"
    if "hook released" in request.events:
        yield "a waiting hook was sent away"


def of_messages(sent: list[Message], heard: list[str]) -> Iterator[str]:
    """Whether an agent heard each message as often as its sender was told, as last edited, and in order."""
    by_name: defaultdict[str, list[Message]] = defaultdict(list)
    for message in sent:
        by_name[message.name].append(message)
    names = [text.removesuffix(" edited") for text in heard]
    times = Counter(names)
    for name, equals in by_name.items():
        if times[name] < sum(it.told in ARRIVES for it in equals):
            yield f"a message was lost: {equals}"
        if times[name] > sum(it.told not in NEVER_ARRIVES for it in equals):
            yield f"a message arrived twice, or though it was not sent: {equals}"
    for name, text in zip(names, heard, strict=True):
        if not any(text in (it.texts or {it.name}) for it in by_name.get(name, [])):
            yield f"a message arrived with the wrong text: {text!r}"
    place = {name: at for at, name in enumerate(by_name)}
    known = [name for name in names if name in place]
    yield from (f"a message was overtaken: {b} by {a}" for a, b in pairwise(known) if place[a] > place[b])


def gist(ask: Json) -> Json:
    return {name: ask[name] for name in ("id", "command", "reason", "outcome", "decided_by", "delivery", "answer")}

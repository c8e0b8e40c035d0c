import type { Ask, Cancellation, Outcome } from "../api/types";
import type { Attempt } from "./attempt";

export interface Summary {
  headline: string;
  tone: "allowed" | "denied" | "neutral";
  /** Who decided, as words that follow the headline. */
  decider: string;
}

const OUTCOMES: Record<Outcome, Omit<Summary, "decider">> = {
  "allowed-once": { headline: "Allowed once", tone: "allowed" },
  "allowed-session": { headline: "Allowed for the session", tone: "allowed" },
  "allowed-always": { headline: "Always allowed", tone: "allowed" },
  rejected: { headline: "Denied", tone: "denied" },
  answered: { headline: "Answered", tone: "allowed" },
  "answered-elsewhere": { headline: "Answered elsewhere", tone: "neutral" },
  cancelled: { headline: "Withdrawn", tone: "neutral" },
  unavailable: { headline: "Refused unanswered", tone: "denied" },
};

const AT_OWN_DIALOG: Record<"yes" | "no", Omit<Summary, "decider">> = {
  yes: { headline: "Allowed", tone: "allowed" },
  no: { headline: "Denied", tone: "denied" },
};

/** A request that its asker withdrew is missing here, since its outcome says just that. */
const CANCELLATIONS: Partial<Record<Cancellation, Omit<Summary, "tone">>> = {
  expired: { headline: "Expired", decider: "when the agent stopped waiting" },
  "turn-ended": { headline: "Cancelled", decider: "when the turn was interrupted" },
  replaced: { headline: "Replaced", decider: "by a newer card, since this one was no longer true" },
  "session-killed": { headline: "Cancelled", decider: "when the session was stopped" },
  "session-lost": { headline: "Cancelled", decider: "when the session was lost" },
  "session-ended": { headline: "Cancelled", decider: "when the session ended" },
};

const DECIDERS = new Map([
  ["cli", "from the command line"],
  ["page", "from the page"],
  ["desk", "at the desk"],
  ["agent", "by the agent"],
  ["unattended", "as nobody was there"],
  ["timeout", "when time ran out"],
]);

export function summarise(ask: Ask): Summary {
  if (!ask.outcome) return { headline: "Closed", tone: "neutral", decider: "while this page was not connected" };
  const cancellation = ask.cancelled_because && CANCELLATIONS[ask.cancelled_because];
  if (cancellation) return { ...cancellation, tone: "neutral" };
  const isKnown = ask.outcome === "answered-elsewhere" && ask.accepted != null;
  const said = isKnown ? AT_OWN_DIALOG[ask.accepted ? "yes" : "no"] : OUTCOMES[ask.outcome];
  const isNo = ask.outcome === "rejected" || ask.accepted === false;
  const reply = ask.kind !== "approval" && (isKnown || isNo) && { headline: isNo ? "Declined" : "Answered" };
  return { ...said, ...reply, decider: ask.settled_with ? "by the answer to another ask" : decider(ask) };
}

/** Whether it only passed on to the agent the answer to an earlier ask about the same call. */
export function isCarried({ settled_with, decided_by }: Ask): boolean {
  return !settled_with && Boolean(decided_by?.startsWith("ask "));
}

/** Says who decided, as words that follow a headline such as "Allowed". */
export function deciderWords(decidedBy: string | null | undefined): string {
  const by = decidedBy ?? "sayso";
  return DECIDERS.get(by) ?? `by ${by.replace(/^(token|device):/, "$1 ")}`;
}

function decider({ decided_by, device }: Ask): string {
  const words = deciderWords(decided_by);
  return device ? `${words} on ${device}` : words;
}

/** What a person must not miss about a settled card. A card with a caveat stays until it is dismissed. */
export function caveat(ask: Ask, attempt: Attempt, hasTypedText: boolean): string | undefined {
  if (attempt.state === "late") return "That came first, so your tap changed nothing.";
  if (attempt.state === "refused") return "Your tap changed nothing.";
  if (attempt.state === "sending") return undefined;
  if (ask.delivery === "unconfirmed")
    return "Unconfirmed: the agent was not seen to take this answer. Check its terminal.";
  if (attempt.state === "unknown") return "Your tap got no reply. This is how the ask ended.";
  return attempt.state !== "counted" && hasTypedText ? "What you typed was not sent." : undefined;
}

import type { Session } from "../api/types";
import type { Access } from "../asks/AnswerControls";
import { deciderWords } from "../asks/outcome";
import { hasEnded } from "../sessions/status";
import type { Call, Deed } from "./turns";

export interface Fate {
  headline: string;
  tone: "allowed" | "denied" | "warning" | "neutral";
  /** Who decided, as words that follow the headline. */
  decider?: string;
}

/** Says who let a call run or stopped it, or who made an undo. */
export function fate(deed: Deed): Fate {
  const decider = deciderWords(deed.decided_by);
  if (deed.kind === "undo") return { headline: "Undo", tone: "neutral", decider };
  const isUnasked = deed.decided_by == null || deed.decided_by === "agent";
  switch (deed.state) {
    case "waiting":
      return { headline: "Waiting for an answer", tone: "warning" };
    case "refused":
      return { headline: "Refused", tone: "denied", decider };
    case "cancelled":
      return { headline: "Given up unanswered", tone: "neutral" };
    case "answered-elsewhere":
      return { headline: "Answered", tone: "neutral", decider: "at the agent’s own dialog" };
    default:
      if (!isUnasked) return { headline: "Allowed", tone: "allowed", decider };
      return { headline: deed.state === "released" ? "Let through unasked" : "Ran unasked", tone: "neutral" };
  }
}

/** Says what a call is about. Paths in the session's folder are given from there. */
export function subject(call: Call, cwd: string): string {
  const paths = call.paths.map((path) => (path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path));
  return call.command ?? [call.tool, ...paths, ...call.urls, call.arguments].filter(Boolean).join(" ");
}

/** Says why nothing can be undone just now. */
export function whyUndoWaits(session: Session, access: Access): string | undefined {
  if (access === "disconnected") return "Undo waits until sayso can be reached.";
  if (session.stale) return "Undo waits until this session’s machine can be reached.";
  if (session.state === "idle" || hasEnded(session)) return undefined;
  return session.agent ? "Undo waits until the agent’s turn ends." : "Undo waits until the command is idle or ends.";
}

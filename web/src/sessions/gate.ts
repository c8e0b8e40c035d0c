import type { Session } from "../api/types";
import type { Tone } from "../run/ci";

export interface GateNotice {
  label: string;
  tone: Tone;
  why: string;
}

const NOTICES: Record<string, [string, Tone] | undefined> = {
  "asks-only": ["Gate: asks only", "warning"],
  off: ["Gate off", "neutral"],
  broken: ["Gate broken", "denied"],
};

/** Says how a running session's gate falls short, if it does. */
export function gateNotice({ gate, ended_at }: Pick<Session, "gate" | "ended_at">): GateNotice | undefined {
  const notice = gate && ended_at == null ? NOTICES[gate.state] : undefined;
  return notice && { label: notice[0], tone: notice[1], why: gate?.why ?? "" };
}

// How near a session is to the end of its context and of the user's plan.

import type { PlanLimit, Session } from "../api/types";

/** From 0 to 1, if the agent says how many tokens fit. */
export function contextShare({ context }: Pick<Session, "context">): number | undefined {
  return context?.window ? Math.min(1, context.tokens / context.window) : undefined;
}

export function percent(share: number): string {
  return `${Math.floor(share * 100 + 1e-9)}%`;
}

export function contextLine(session: Pick<Session, "context" | "ended_at">): string | undefined {
  const share = contextShare(session);
  return share === undefined || session.ended_at != null ? undefined : `Context\u00a0${percent(share)}`;
}

/** Leaves out a limit that has reset since the agent reported it, for its figure is no longer true. */
export function standingLimits({ plan_limits = [] }: Pick<Session, "plan_limits">, now: number): PlanLimit[] {
  return plan_limits.filter(({ resets_at }) => resets_at == null || resets_at > now);
}

export function resetLine(resetsAt: number, now: number): string {
  const minutes = Math.ceil((resetsAt - now) / 60_000);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `Resets in ${Math.floor(hours / 24)} d ${hours % 24} h`;
  return hours > 0 ? `Resets in ${hours} h ${minutes % 60} min` : `Resets in ${minutes} min`;
}

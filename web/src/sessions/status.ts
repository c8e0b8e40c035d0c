import type { Session, SessionState } from "../api/types";
import { formatAge } from "../text/age";

const LABELS: Record<SessionState, string> = {
  starting: "Starting",
  working: "Working",
  idle: "Idle",
  asking: "Asking",
  blocked: "Blocked",
  exited: "Exited",
  lost: "Lost",
};

export function statusLabel({ state, exit_code, stale, stopped }: Session): string {
  if (stale) return "Unreachable";
  if (stopped && state === "exited") return "Stopped";
  return state === "exited" && exit_code != null ? `${LABELS.exited} ${exit_code}` : LABELS[state];
}

export function hasEnded({ state }: Session): boolean {
  return state === "exited" || state === "lost";
}

/** Words a stretch of time that still goes on. */
export function lasted(ms: number): string {
  const age = formatAge(ms);
  return age === "now" ? "just now" : `for ${age.replace(" ago", "")}`;
}

/** People paste this into a shell, so a name that a shell would interpret gives way to the id. */
export function terminalCommand(session: Session): string {
  const target = /^\w[\w.-]*$/.test(session.name) && !session.host ? session.name : session.id;
  return `sayso ${hasEnded(session) ? "logs" : "attach"} ${target}`;
}

/** As the command line takes it. */
export function fullName({ host, name }: Pick<Session, "host" | "name">): string {
  return host ? `${host}:${name}` : name;
}

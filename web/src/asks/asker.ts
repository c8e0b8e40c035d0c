import type { Ask, Session } from "../api/types";
import { fullName } from "../sessions/status";

export function askerName(ask: Ask, session: Session | undefined): string {
  if (!ask.session) return ask.host ? `A script on ${ask.host}` : "A script";
  if (session) return fullName(session);
  return ask.session_name ? fullName({ host: ask.host, name: ask.session_name }) : `Session ${ask.session}`;
}

import { daemonTime } from "../api/clock";
import type { Session } from "../api/types";
import { TimeAgo } from "../text/TimeAgo";
import { useNow } from "../text/useNow";
import { hasEnded, lasted } from "./status";

const REFRESH_MS = 20_000;

/** How long a session has been in its state, or how long ago it ended. */
export function StateAge({ session }: { session: Session }) {
  useNow(REFRESH_MS);
  const since = session.state_since || session.started_at;
  if (hasEnded(session)) return <TimeAgo at={session.ended_at ?? since} />;
  return <span class="age">{lasted(daemonTime() - since)}</span>;
}

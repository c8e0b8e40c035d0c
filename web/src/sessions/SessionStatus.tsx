import type { Session } from "../api/types";
import { statusLabel } from "./status";

export function SessionStatus({ session }: { session: Session }) {
  return (
    <span
      class="session-state"
      data-state={session.stale ? "lost" : session.state}
      data-failed={Boolean(session.exit_code) && !session.stopped}
    >
      {statusLabel(session)}
    </span>
  );
}

import { startSession } from "../api/client";
import { useAction } from "../api/useAction";
import { Problem } from "../frame/Problem";
import type { TabProps } from "./SessionView";

export function EndedBar({ page, session }: TabProps) {
  const { busy, failure, run } = useAction();
  return (
    <>
      <Problem failure={failure} ifLost="No reply came. The session will show as running if it resumed." />
      <div class="ended">
        <p>{session.stopped ? "This session was stopped." : "This session has ended."}</p>
        {session.agent && !session.host && page.access !== "observer" && (
          <button
            type="button"
            class="button"
            data-kind="primary"
            disabled={busy || page.access !== "may-answer"}
            onClick={() => run(() => startSession({ resume: session.id }))}
          >
            {busy ? "Resuming…" : "Resume"}
          </button>
        )}
      </div>
    </>
  );
}

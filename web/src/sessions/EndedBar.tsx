import { useState } from "preact/hooks";
import { startSession } from "../api/client";
import { useLastingAction } from "../api/useLastingAction";
import { Problem } from "../frame/Problem";
import { sessionPath } from "../frame/route";
import { inPageWords } from "./pageWords";
import { RemoveDialog } from "./RemoveDialog";
import type { TabProps } from "./SessionView";

interface Props extends TabProps {
  isScreenShown?: boolean;
}

export function EndedBar({ page, session, isScreenShown }: Props) {
  // The session shows as starting for a moment even if it fails to resume, and this bar is gone for that long.
  const { busy, failure, run } = useLastingAction(`resume:${session.id}:${session.ended_at}`);
  const [removing, setRemoving] = useState(false);
  const disabled = busy || page.access !== "may-answer";
  return (
    <>
      <Problem
        failure={inPageWords(failure)}
        lead={failure?.kind === "refused" ? "Not resumed." : undefined}
        ifLost="No reply came. The session will show as running if it resumed."
      />
      <div class="ended">
        <Ending session={session} isScreenShown={isScreenShown} />
        {page.access !== "observer" && (
          <div class="ended-buttons">
            <button type="button" class="button" disabled={disabled} onClick={() => setRemoving(true)}>
              Remove
            </button>
            {session.agent && !session.host && (
              <button
                type="button"
                class="button"
                data-kind="primary"
                disabled={disabled}
                onClick={() => run(() => startSession({ resume: session.id }))}
              >
                {busy ? "Resuming…" : "Resume"}
              </button>
            )}
          </div>
        )}
      </div>
      {removing && <RemoveDialog page={page} session={session} onClose={() => setRemoving(false)} />}
    </>
  );
}

/** An agent that cannot resume often says why on its screen, and then exits. */
function Ending({ session: { id, stopped, exit_code }, isScreenShown }: Omit<Props, "page">) {
  if (stopped) return <p>This session was stopped.</p>;
  if (!exit_code) return <p>This session has ended.</p>;
  if (isScreenShown) return <p>It exited with {exit_code}.</p>;
  return (
    <p>
      It exited with {exit_code}. See <a href={sessionPath(id, "terminal")}>its last screen</a>.
    </p>
  );
}

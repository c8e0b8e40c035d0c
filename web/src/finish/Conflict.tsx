import { queueMessage } from "../api/client";
import { randomKey } from "../api/randomKey";
import type { MergeConflict } from "../api/types";
import { useAction } from "../api/useAction";
import { Problem } from "../frame/Problem";
import { sessionPath } from "../frame/route";
import type { TabProps } from "../sessions/SessionView";
import { hasEnded } from "../sessions/status";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { StepButton } from "./Step";

const MAX_LISTED = 20;
/** Each conflict keeps one key, so asking again after a lost reply sends no second message. */
const keys = new WeakMap<MergeConflict, string>();

interface Props extends TabProps {
  conflict: MergeConflict;
  onAsked(): void;
}

export function Conflict({ page, session, conflict, onAsked }: Props) {
  const { busy, failure, run } = useAction();
  const { conflicts, into, resolve_prompt } = conflict;

  async function ask(text: string) {
    const key = keys.get(conflict) ?? randomKey();
    keys.set(conflict, key);
    const reply = await run(() => queueMessage(session.id, { text, key }));
    if (reply?.kind !== "ok") return;
    onAsked();
    if (location.hash === sessionPath(session.id, "finish")) location.assign(sessionPath(session.id, "chat"));
  }

  return (
    <>
      <div class="notice" role="alert">
        <strong>Nothing was merged.</strong>{" "}
        <Untrusted text={`It conflicts with ${into} in ${counted(conflicts.length, "file")}:`} />
        <ul class="step-files">
          {conflicts.slice(0, MAX_LISTED).map((path) => (
            <li>
              <code>
                <Untrusted text={path} />
              </code>
            </li>
          ))}
          {conflicts.length > MAX_LISTED && <li>and {conflicts.length - MAX_LISTED} more</li>}
        </ul>
      </div>
      {resolve_prompt && session.agent && (
        <StepButton
          isNext
          disabled={busy || page.access !== "may-answer" || hasEnded(session)}
          onClick={() => ask(resolve_prompt)}
        >
          Ask the agent to resolve it
        </StepButton>
      )}
      {session.agent && hasEnded(session) && <p class="step-standing">Resume the session from its chat to ask it.</p>}
      <Problem failure={failure} ifLost="No reply came. Ask again: the agent gets the message only once." />
    </>
  );
}

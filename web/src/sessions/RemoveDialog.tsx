import { useState } from "preact/hooks";
import { type Failure, removeSession, stopSession } from "../api/client";
import { useAction } from "../api/useAction";
import { ConfirmDialog } from "../frame/ConfirmDialog";
import { Problem } from "../frame/Problem";
import { sessionPath } from "../frame/route";
import { forgetSession } from "../frame/storage";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { inPageWords } from "./pageWords";
import type { TabProps } from "./SessionView";
import { fullName, hasEnded } from "./status";

export function RemoveDialog({ page, session, onClose }: TabProps & { onClose(): void }) {
  const { busy, failure, run } = useAction();
  // The wording stays as it was at first, though the session ends on the way.
  const [wasRunning] = useState(!hasEnded(session));
  const [force, setForce] = useState(false);
  const needsForce = yieldsToForce(failure);
  const queued = session.queued?.length ?? 0;

  async function remove() {
    const reply = await run(async () => {
      const stopped = wasRunning && !hasEnded(session) ? await stopSession(session.id) : undefined;
      return stopped && stopped.kind !== "ok" ? stopped : removeSession(session.id, { force });
    });
    setForce(false);
    if (reply?.kind !== "ok") return;
    forgetSession(session.id);
    if (location.hash.startsWith(sessionPath(session.id))) location.replace("#/sessions");
  }

  return (
    <ConfirmDialog
      question={<Untrusted text={`Remove ${fullName(session)}?`} />}
      label={busy ? "Removing…" : needsForce ? "Remove anyway" : "Remove"}
      kind="danger"
      disabled={busy || page.access !== "may-answer" || (needsForce && !force)}
      onConfirm={remove}
      onClose={onClose}
    >
      <p>
        {wasRunning && "This stops it first. "}
        {session.worktree
          ? "Its worktree, branch, recording and timeline are deleted."
          : "Its recording and timeline are deleted. The files in its folder stay."}
        {queued > 0 && ` It drops ${counted(queued, "queued message")}.`}
      </p>
      <Problem failure={inPageWords(failure)} ifLost="No reply came. Sessions shows whether it was removed." />
      {needsForce && (
        <label class="choice">
          <input type="checkbox" checked={force} onChange={() => setForce(!force)} />
          <span class="option-label">Delete its unsaved work for good</span>
        </label>
      )}
    </ConfirmDialog>
  );
}

function yieldsToForce(failure: Failure | undefined): boolean {
  if (failure?.kind !== "refused") return false;
  return failure.refusal.code === "unsaved_work" || failure.refusal.message.includes("--force removes it");
}

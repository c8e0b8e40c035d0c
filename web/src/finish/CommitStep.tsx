import { postCommit } from "../api/client";
import { useLastingAction } from "../api/useLastingAction";
import { useStored } from "../frame/useStored";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { Step, StepButton, StepProblem, type StepProps } from "./Step";
import { asReason, isCommitted } from "./steps";

export function CommitStep({ session, progress, isNext, mayAct, acceptedHooks, track }: StepProps) {
  const [draft, editDraft] = useStored<{ message?: string }>(`commit:${session.id}`, {});
  const { busy, failure, run } = useLastingAction(`commit:${session.id}`);
  const { uncommitted, no_commit, left_out, branch } = progress;
  const message = draft.message ?? progress.message;
  const isDone = isCommitted(progress);
  const due = `${counted(uncommitted, "file")} to commit${branch ? ` on ${branch}` : ""}.`;
  const standing = no_commit ? asReason(no_commit, session.name, progress) : due;

  async function commit() {
    const reply = await run(() => track(postCommit(session.id, { message }, acceptedHooks)));
    if (reply?.kind === "ok") editDraft(() => ({ message: undefined }));
  }

  return (
    <Step title="Commit" isDone={isDone} isNext={isNext} standing={isDone ? "The work is committed." : standing}>
      {left_out.length > 0 && (
        <ul class="step-files" aria-label="Left out of the commit">
          {left_out.map(({ path, why }) => (
            <li>
              Leaves out{" "}
              <code>
                <Untrusted text={path} />
              </code>
              : <Untrusted text={why} />
            </li>
          ))}
        </ul>
      )}
      {uncommitted > 0 && (
        <>
          <textarea
            class="field"
            aria-label="Commit message"
            placeholder="Commit message"
            readOnly={busy}
            value={message}
            onInput={({ currentTarget }) => editDraft(() => ({ message: currentTarget.value }))}
          />
          <StepButton
            isNext={isNext}
            disabled={busy || !mayAct || Boolean(no_commit) || !message.trim()}
            onClick={commit}
          >
            {busy ? "Committing…" : "Commit"}
          </StepButton>
          <StepProblem failure={failure} />
        </>
      )}
    </Step>
  );
}

import { useState } from "preact/hooks";
import { type Failure, postMerge } from "../api/client";
import type { MergeConflict } from "../api/types";
import { useLastingAction } from "../api/useLastingAction";
import { ConfirmDialog } from "../frame/ConfirmDialog";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { Conflict } from "./Conflict";
import { Step, StepButton, StepProblem, type StepProps } from "./Step";
import { asReason } from "./steps";

export function MergeStep({ page, session, progress, isNext, mayAct, acceptedHooks, track }: StepProps) {
  const { busy, failure, run, clear } = useLastingAction(`merge:${session.id}`);
  const [confirming, setConfirming] = useState(false);
  const [squash, setSquash] = useState(false);
  const { branch, base, unmerged, merged, no_merge } = progress;
  const conflict = merged ? undefined : conflictIn(failure);
  const into = base ? ` into ${base}` : "";
  const commits = counted(unmerged, "commit");
  const due = no_merge ? asReason(no_merge, session.name, progress) : `${commits} to merge${into}.`;
  const standing = merged ? `The work is merged${into}.` : due;

  function merge() {
    setConfirming(false);
    void run(() => track(postMerge(session.id, { squash }, acceptedHooks)));
  }

  return (
    <Step title="Merge" isDone={merged} isNext={isNext} standing={standing}>
      {!merged && !no_merge && (
        <StepButton isNext={isNext && !conflict} disabled={busy || !mayAct} onClick={() => setConfirming(true)}>
          {busy ? "Merging…" : "Merge"}
        </StepButton>
      )}
      {!merged && !conflict && <StepProblem failure={failure} />}
      {conflict && <Conflict page={page} session={session} conflict={conflict} onAsked={clear} />}
      {confirming && (
        <ConfirmDialog
          question={<Untrusted text={`Merge${into}?`} />}
          label="Merge"
          kind="primary"
          disabled={!mayAct || Boolean(no_merge)}
          onConfirm={merge}
          onClose={() => setConfirming(false)}
        >
          <p>
            <Untrusted text={`This takes ${commits} from ${branch}.`} /> Your own uncommitted work is left alone. sayso
            cannot undo a merge.
          </p>
          <label class="choice">
            <input type="checkbox" checked={squash} onChange={() => setSquash(!squash)} />
            <span class="option-label">Squash into one commit</span>
          </label>
        </ConfirmDialog>
      )}
    </Step>
  );
}

function conflictIn(failure: Failure | undefined): MergeConflict | undefined {
  const body = failure?.kind === "refused" ? (failure.body as MergeConflict | undefined) : undefined;
  return body?.conflicts?.length ? body : undefined;
}

import { useState } from "preact/hooks";
import { Problem } from "../frame/Problem";
import { HOOKS_LABEL } from "../sessions/pageWords";
import { RemoveDialog } from "../sessions/RemoveDialog";
import type { TabProps } from "../sessions/SessionView";
import { Untrusted } from "../text/Untrusted";
import { CommitStep } from "./CommitStep";
import { MergeStep } from "./MergeStep";
import { PullRequestStep } from "./PullRequestStep";
import { Step, StepButton } from "./Step";
import { nextStep } from "./steps";
import { useProgress } from "./useProgress";
import "./finish.css";

/** The way from a session's changes to merged and removed. */
export function FinishView({ page, session }: TabProps) {
  const { value: progress, failure, refresh, track } = useProgress({ page, session });
  const [accepted, setAccepted] = useState<string>();
  const [removing, setRemoving] = useState(false);
  const hooks = progress?.changed_hooks ?? [];
  // Accepting covers the hooks as they were then. The daemon refuses if one has changed since.
  const shownHooks = progress?.hooks_digest ?? undefined;
  const acceptedHooks = accepted === shownHooks ? accepted : undefined;
  const acceptsHooks = acceptedHooks !== undefined;
  const isLinked = page.access === "may-answer";
  const mayAct = isLinked && (hooks.length === 0 || acceptsHooks);
  const next = progress && nextStep(progress);
  const shared = progress && { page, session, progress, mayAct, acceptedHooks, track };

  return (
    <div class="stack finish">
      <div class="section-title">
        <h2>Finish the task</h2>
        <button type="button" class="text-button" onClick={refresh}>
          Refresh
        </button>
      </div>
      {hooks.length > 0 && (
        <div class="notice stack">
          <p>This session may have changed what git runs. Read these before you go on, since they run as you:</p>
          <ul class="step-files">
            {hooks.map((hook) => (
              <li>
                <code>
                  <Untrusted text={hook} />
                </code>
              </li>
            ))}
          </ul>
          <label class="choice">
            <input
              type="checkbox"
              checked={acceptsHooks}
              onChange={() => setAccepted(acceptsHooks ? undefined : shownHooks)}
            />
            <span class="option-label">{HOOKS_LABEL}</span>
          </label>
        </div>
      )}
      {!progress && !failure ? (
        <p class="waiting">Reading the branch…</p>
      ) : (
        <ol class="rows">
          {shared && <CommitStep {...shared} isNext={next === "commit"} />}
          {shared && <MergeStep {...shared} isNext={next === "merge"} />}
          {shared && <PullRequestStep {...shared} isNext={next === "pull-request"} />}
          <Step
            title="Remove"
            isNext={next === "remove"}
            standing={session.worktree ? "Delete the session, its worktree and its branch." : "Forget the session."}
          >
            <StepButton isNext={next === "remove"} disabled={!isLinked} onClick={() => setRemoving(true)}>
              Remove the session
            </StepButton>
          </Step>
        </ol>
      )}
      {!removing && <Problem failure={failure} />}
      {removing && <RemoveDialog page={page} session={session} onClose={() => setRemoving(false)} />}
    </div>
  );
}

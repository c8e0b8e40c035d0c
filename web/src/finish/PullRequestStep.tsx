import { useState } from "preact/hooks";
import { postPullRequest } from "../api/client";
import { useLastingAction } from "../api/useLastingAction";
import { ConfirmDialog } from "../frame/ConfirmDialog";
import { useStored } from "../frame/useStored";
import { Checks } from "../run/Checks";
import { OutsideLink } from "../text/OutsideLink";
import { Untrusted } from "../text/Untrusted";
import { Step, StepButton, StepProblem, type StepProps } from "./Step";
import { asReason } from "./steps";
import "../run/run.css";

const BLANK = { title: "", body: "", draft: false };

export function PullRequestStep({ session, progress, isNext, mayAct, acceptedHooks, track }: StepProps) {
  const { busy, failure, run } = useLastingAction(`pull-request:${session.id}`);
  const [form, editForm] = useStored(`pull-request:${session.id}`, BLANK);
  const [confirming, setConfirming] = useState(false);
  const { branch, base, no_pull_request, pull_request: opened } = progress;
  const label = opened ? "Push to it" : "Open a pull request";
  const why = no_pull_request && asReason(no_pull_request, session.name, progress);
  const standing = opened ? "It was opened on GitHub." : why || "Push the branch, and have CI check it.";

  async function open() {
    setConfirming(false);
    const words = { title: form.title.trim() || undefined, body: form.body.trim() || undefined, draft: form.draft };
    const reply = await run(() => track(postPullRequest(session.id, words, acceptedHooks)));
    if (reply?.kind === "ok") editForm(() => BLANK);
  }

  return (
    <Step title="Pull request" isDone={Boolean(opened)} isNext={isNext} standing={standing}>
      {opened && (
        <p>
          <OutsideLink to={opened.url}>Pull request #{opened.number}</OutsideLink>
        </p>
      )}
      {!no_pull_request && (
        <StepButton isNext={isNext} disabled={busy || !mayAct} onClick={() => setConfirming(true)}>
          {busy ? "Pushing…" : label}
        </StepButton>
      )}
      <StepProblem failure={failure} />
      {opened && session.ci && <Checks ci={session.ci} />}
      {confirming && (
        <ConfirmDialog
          question={opened ? `Push to #${opened.number}?` : "Open a pull request?"}
          label={opened ? "Push" : "Open it"}
          kind="primary"
          disabled={!mayAct || Boolean(no_pull_request)}
          onConfirm={open}
          onClose={() => setConfirming(false)}
        >
          <p>
            <Untrusted text={`This publishes ${branch}${base ? `, to be merged into ${base}` : ""}.`} /> sayso cannot
            take a push back.
          </p>
          {!opened && (
            <div class="form">
              <label class="labelled">
                Title
                <input
                  class="field"
                  placeholder="From the commits"
                  value={form.title}
                  onInput={({ currentTarget }) => editForm(() => ({ title: currentTarget.value }))}
                />
              </label>
              <label class="labelled">
                Description
                <textarea
                  class="field"
                  placeholder="Optional"
                  value={form.body}
                  onInput={({ currentTarget }) => editForm(() => ({ body: currentTarget.value }))}
                />
              </label>
              <label class="choice">
                <input type="checkbox" checked={form.draft} onChange={() => editForm(() => ({ draft: !form.draft }))} />
                <span class="option-label">Open it as a draft</span>
              </label>
            </div>
          )}
        </ConfirmDialog>
      )}
    </Step>
  );
}

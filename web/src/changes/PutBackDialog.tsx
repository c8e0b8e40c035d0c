import { postPutBack } from "../api/client";
import type { ChangedFile, ChangeScope } from "../api/types";
import { useAction } from "../api/useAction";
import { ConfirmDialog } from "../frame/ConfirmDialog";
import { Problem } from "../frame/Problem";
import { inPageWords } from "../sessions/pageWords";
import type { TabProps } from "../sessions/SessionView";
import { Untrusted } from "../text/Untrusted";
import { SCOPES } from "./scopes";

interface Props extends TabProps {
  /** As it was shown. The daemon refuses if it has changed since. */
  file: ChangedFile;
  scope: ChangeScope;
  onTried(): void;
  onClose(): void;
}

export function PutBackDialog({ page, session, file, scope, onTried, onClose }: Props) {
  const { busy, failure, run } = useAction();
  const isNew = file.status === "added" || file.status === "untracked";
  const isOutdated = failure?.kind === "refused" && failure.refusal.code === "prompt_changed";

  async function putBack() {
    const reply = await run(() => postPutBack(session.id, { path: file.path, scope, version: file.version ?? "" }));
    onTried();
    if (reply?.kind === "ok") onClose();
  }

  return (
    <ConfirmDialog
      question={<Untrusted text={`Put back ${file.path}?`} />}
      label={isNew ? "Delete it" : "Put back"}
      kind="danger"
      disabled={busy || isOutdated || page.access !== "may-answer"}
      onConfirm={putBack}
      onClose={onClose}
    >
      <p>
        {isNew ? "This deletes it, since it was not there" : "It becomes what it was"} {SCOPES[scope].start}
        {file.old_path && <Untrusted text={`, at ${file.old_path}`} />}. You can undo this from the timeline.
      </p>
      <Problem failure={inPageWords(failure)} ifLost="No reply came. The timeline shows whether it was put back." />
    </ConfirmDialog>
  );
}

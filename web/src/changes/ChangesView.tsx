import { useState } from "preact/hooks";
import type { ChangedFile, ChangeScope } from "../api/types";
import { Icon } from "../frame/Icon";
import { Problem } from "../frame/Problem";
import type { TabProps } from "../sessions/SessionView";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { ChangedFiles } from "./ChangedFiles";
import { CommentBox } from "./CommentBox";
import { PutBackDialog } from "./PutBackDialog";
import { ReviewDock } from "./ReviewDock";
import { SCOPES } from "./scopes";
import { useChanges } from "./useChanges";
import { type Review, useReview } from "./useReview";

const NO_FILES: ChangedFile[] = [];

export function ChangesView({ page, session }: TabProps) {
  const { changes, scope, chosen, areNew, hasNewer, failure, choose, hold, follow } = useChanges({ page, session });
  const files = changes?.files ?? NO_FILES;
  const review = useReview(session.id, files);
  const [puttingBack, setPuttingBack] = useState<{ file: ChangedFile; scope: ChangeScope }>();
  // A turn's changes come from the checkpoints, which need no git.
  const isKnown = Boolean(changes?.repository) || scope === "turn";
  const mayAct = page.access !== "observer";
  // A plain command would take the quoted lines for input of its own.
  const mayComment = mayAct && Boolean(session.agent);

  // A dialog that closes gives the focus back to its button, and that is no sign of reading.
  function holdInLines({ target }: FocusEvent) {
    if (target instanceof Element && target.closest(".lines")) hold();
  }

  return (
    <>
      <div class="stack changes">
        <fieldset class="scopes" aria-label="Which changes">
          {(Object.keys(SCOPES) as ChangeScope[]).map((name) => (
            <button type="button" aria-pressed={name === scope} onClick={() => choose(name)}>
              {SCOPES[name].label}
            </button>
          ))}
        </fieldset>
        <h2 class="section-title">
          {files.length > 0 ? `${counted(files.length, "file")} ${SCOPES[scope].summary}` : "Changes"}
        </h2>
        {!changes && <Problem failure={failure} />}
        {!changes && !failure && <p class="waiting">Reading the changes…</p>}
        {changes && chosen && chosen !== scope && (
          <p class="notice">“{SCOPES[chosen].label}” is not known for this session.</p>
        )}
        {changes?.cut && <p class="notice">There is more than fits here. Use git in a terminal to see it all.</p>}
        {changes && files.length === 0 && (
          <div class="empty">
            <Icon name={isKnown ? "check" : "dash"} />
            <h3>{isKnown ? SCOPES[scope].none : "Not a git repository"}</h3>
            <p>{isKnown ? "Edits and new files will show here." : "sayso needs git to tell what has changed."}</p>
          </div>
        )}
        <div class="stack" data-new-lines={areNew} onPointerDown={hold} onFocusIn={holdInLines} onWheel={hold}>
          {changes && mayComment && <Elsewhere review={review} />}
          <ChangedFiles
            files={files}
            review={mayComment ? review : undefined}
            onPutBack={mayAct ? (file) => setPuttingBack({ file, scope }) : undefined}
          />
        </div>
        {mayComment && files.length > 0 && <p class="changes-tip">Tap a line to comment on it.</p>}
      </div>
      <ReviewDock
        page={page}
        session={session}
        review={review}
        stale={changes && failure}
        hasNewer={hasNewer}
        follow={follow}
      />
      {puttingBack && (
        <PutBackDialog
          page={page}
          session={session}
          {...puttingBack}
          onTried={follow}
          onClose={() => setPuttingBack(undefined)}
        />
      )}
    </>
  );
}

/** The comments whose lines have changed, or lie outside the scope on show. They are sent with the rest. */
function Elsewhere({ review }: { review: Review }) {
  const comments = review.comments.filter(({ id }) => !review.places.get(id));
  if (comments.length === 0) return null;
  return (
    <section class="fold file elsewhere" aria-label="Comments on lines that are not shown">
      <p>These comments are on lines that have changed, or are not shown here.</p>
      {comments.map((comment) => (
        <div class="lines" key={comment.id}>
          <div class="line" data-kind="file">
            <Untrusted text={`${comment.path}:${comment.number}`} />
          </div>
          <div class="line" data-kind={comment.removed ? "removed" : "context"}>
            <Untrusted text={comment.quote} shape="block" />
          </div>
          <CommentBox comment={comment} review={review} />
        </div>
      ))}
    </section>
  );
}

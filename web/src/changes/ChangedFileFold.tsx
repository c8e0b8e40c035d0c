import { useState } from "preact/hooks";
import type { ChangedFile } from "../api/types";
import { Icon } from "../frame/Icon";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { type Comment, linesOf } from "./comments";
import { DiffLines } from "./DiffLines";
import type { Review } from "./useReview";

const MAX_UNFOLDED_CHARS = 20_000;
const LINES_AT_ONCE = 1_000;

/** What can be done with the files besides reading them. */
export interface FileActions {
  review?: Review;
  onPutBack?(file: ChangedFile): void;
}

export function ChangedFileFold({
  file,
  mayUnfold,
  review,
  onPutBack,
}: { file: ChangedFile; mayUnfold: boolean } & FileActions) {
  const { lines, added, removed } = linesOf(file);
  const comments = byLine(file.path, review);
  const count = [...comments.values()].flat().length;
  const isWorthUnfolding = (file.diff?.length ?? 0) <= MAX_UNFOLDED_CHARS && (lines.length > 0 || !file.old_path);
  const [unfolded, setUnfolded] = useState(count > 0 || (mayUnfold && isWorthUnfolding));
  const [asked, setAsked] = useState(LINES_AT_ONCE);
  const limit = Math.max(asked, ...[...comments.keys()].map((index) => index + 1));
  return (
    <details class="fold file" open={unfolded} onToggle={(event) => setUnfolded(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <code>
          <Untrusted text={file.old_path ? `${file.old_path} → ${file.path}` : file.path} />
        </code>
        {!unfolded && count > 0 && (
          <span class="tag" data-tone="warning">
            {counted(count, "comment")}
          </span>
        )}
        {file.status !== "modified" && (
          <span class="tag" data-tone={file.status === "deleted" ? "denied" : "neutral"}>
            {file.status}
          </span>
        )}
        {added > 0 && <span class="diff-total-added">+{added}</span>}
        {removed > 0 && <span class="diff-total-removed">−{removed}</span>}
      </summary>
      {unfolded && (
        <>
          {lines.length > 0 ? (
            <DiffLines path={file.path} lines={lines} limit={limit} review={review} comments={comments} />
          ) : (
            <p>{file.diff == null ? "It is binary, secret or too large to show." : "No lines changed."}</p>
          )}
          <div class="file-actions">
            {lines.length > limit && (
              <button type="button" class="text-button" onClick={() => setAsked(limit + LINES_AT_ONCE)}>
                Show more lines
              </button>
            )}
            {onPutBack && file.version && (
              <button type="button" class="text-button put-back" onClick={() => onPutBack(file)}>
                <Icon name="undo" /> Put back
              </button>
            )}
          </div>
        </>
      )}
    </details>
  );
}

function byLine(path: string, review: Review | undefined): Map<number, Comment[]> {
  const found = new Map<number, Comment[]>();
  for (const comment of review?.comments ?? []) {
    const place = review?.places.get(comment.id);
    if (place?.path === path) found.set(place.index, [...(found.get(place.index) ?? []), comment]);
  }
  return found;
}

import { useMemo, useState } from "preact/hooks";
import type { ChangedFile } from "../api/types";
import { DiffPages } from "../asks/DiffBlock";
import { readDiff } from "../asks/diff";
import { Icon } from "../frame/Icon";
import { Untrusted } from "../text/Untrusted";

const MAX_UNFOLDED_CHARS = 20_000;
const PAGES_AT_ONCE = 5;

export function ChangedFileFold({ file, mayUnfold }: { file: ChangedFile; mayUnfold: boolean }) {
  const [unfolded, setUnfolded] = useState(mayUnfold && (file.diff?.length ?? 0) <= MAX_UNFOLDED_CHARS);
  const [limit, setLimit] = useState(PAGES_AT_ONCE);
  const { pages, added, removed } = useMemo(() => readDiff(withoutNames(file.diff ?? "")), [file.diff]);
  return (
    <details class="fold file" open={unfolded} onToggle={(event) => setUnfolded(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <code>
          <Untrusted text={file.path} />
        </code>
        {file.status !== "modified" && (
          <span class="tag" data-tone={file.status === "deleted" ? "denied" : "neutral"}>
            {file.status}
          </span>
        )}
        {added > 0 && <span class="diff-total-added">+{added}</span>}
        {removed > 0 && <span class="diff-total-removed">−{removed}</span>}
      </summary>
      {unfolded && (
        <div class="diff">
          {pages.length > 0 ? (
            <DiffPages pages={pages.slice(0, limit)} />
          ) : (
            <p>{file.diff == null ? "It is binary, secret or too large to show." : "No lines changed."}</p>
          )}
          {pages.length > limit && (
            <button type="button" class="text-button" onClick={() => setLimit(limit + PAGES_AT_ONCE)}>
              Show more lines
            </button>
          )}
        </div>
      )}
    </details>
  );
}

/** Drops the header lines that only repeat the path. Those about a mode or a rename stay. */
function withoutNames(diff: string): string {
  const firstHunk = diff.search(/^@@/m);
  const header = firstHunk < 0 ? diff : diff.slice(0, firstHunk);
  return (
    header.replace(/^(diff |index |--- |\+\+\+ |(new|deleted) file mode 100644).*\n/gm, "") + diff.slice(header.length)
  );
}

import { fetchChanges } from "../api/client";
import { useFresh } from "../api/useFresh";
import { Icon } from "../frame/Icon";
import { Problem } from "../frame/Problem";
import type { TabProps } from "../sessions/SessionView";
import { counted } from "../text/sentence";
import { ChangedFiles } from "./ChangedFiles";

export function ChangesView({ page, session }: TabProps) {
  const { value, failure, refresh } = useFresh(() => fetchChanges(session.id), [page.board.snapshots, session.state]);
  const files = value?.files ?? [];
  return (
    <div class="stack changes">
      <div class="section-title">
        <h2>{files.length > 0 ? `${counted(files.length, "file")} changed` : "Changes"}</h2>
        <button type="button" class="text-button" onClick={refresh}>
          Refresh
        </button>
      </div>
      <Problem failure={failure} />
      {!value && !failure && <p class="waiting">Reading the changes…</p>}
      {value?.cut && <p class="notice">There is more than fits here. Use git in a terminal to see it all.</p>}
      {value && files.length === 0 && (
        <div class="empty">
          <Icon name={value.repository ? "check" : "dash"} />
          <h3>{value.repository ? "No changes" : "Not a git repository"}</h3>
          <p>
            {value.repository ? "Edits and new files will show here." : "sayso needs git to tell what has changed."}
          </p>
        </div>
      )}
      <ChangedFiles files={files} />
    </div>
  );
}

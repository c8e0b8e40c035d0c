import { useState } from "preact/hooks";
import { fetchTimeline } from "../api/client";
import { useFresh } from "../api/useFresh";
import { Icon } from "../frame/Icon";
import { Problem } from "../frame/Problem";
import type { TabProps } from "../sessions/SessionView";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { TurnGroup } from "./TurnGroup";
import { lastUndoable, newestFirst } from "./turns";
import type { Target, Undoing } from "./UndoButton";
import { UndoDialog } from "./UndoDialog";
import { whyUndoWaits } from "./wording";
import "./timeline.css";

const ITEMS_AT_ONCE = 100;

export function TimelineView({ page: { board, access }, session }: TabProps) {
  const [limit, setLimit] = useState(ITEMS_AT_ONCE);
  const [target, setTarget] = useState<Target>();
  const causes = [limit, board.snapshots, board.lastFed[session.id], session.state, session.undo?.changed_at];
  const { value: items, failure, refresh } = useFresh(() => fetchTimeline(session.id, limit), causes);
  const waits = whyUndoWaits(session, access);
  const last = lastUndoable(items ?? []);
  const undoing: Undoing | undefined = access === "observer" ? undefined : { waits, last, preview: setTarget };
  return (
    <div class="timeline">
      {session.undo?.on === false && (
        <p class="notice">
          <strong>Undo is off.</strong> <Untrusted text={asSentence(session.undo.why ?? "no reason was given")} />
        </p>
      )}
      <Problem failure={failure} />
      {!items && !failure && <p class="waiting">Reading the timeline…</p>}
      {items?.length === 0 && (
        <div class="empty">
          <Icon name="undo" />
          <h2>Nothing yet</h2>
          <p>Each turn and tool call will show here, with the files that it changed.</p>
        </div>
      )}
      {newestFirst(items ?? []).map((group) => (
        <TurnGroup key={group.number} group={group} session={session} undoing={undoing} />
      ))}
      {items && items.length >= limit && (
        <button type="button" class="button" onClick={() => setLimit(limit + ITEMS_AT_ONCE)}>
          Show earlier calls
        </button>
      )}
      {undoing && waits && items?.some((item) => item.undoable) && (
        <p class="dock undo-waits" role="status">
          {waits}
        </p>
      )}
      {target && (
        <UndoDialog
          session={session.id}
          target={target}
          waits={waits}
          onTried={refresh}
          onClose={() => setTarget(undefined)}
        />
      )}
    </div>
  );
}

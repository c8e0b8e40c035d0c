import { useState } from "preact/hooks";
import type { Page } from "../board/useBoard";
import { Icon } from "../frame/Icon";
import { memo } from "../frame/memo";
import { byAttention } from "./order";
import { RemoveDialog } from "./RemoveDialog";
import { SessionRow } from "./SessionRow";
import { hasEnded } from "./status";
import "./sessions.css";

const Row = memo(SessionRow);

interface Props {
  page: Page;
  show: "running" | "all";
  /** The session on show. */
  current?: string;
}

export function SessionList({ page, show, current }: Props) {
  const all = show === "all";
  const sessions = byAttention(page.board.sessions.filter((session) => all || !hasEnded(session)));
  const [removingId, setRemovingId] = useState<string>();
  const removing = sessions.find(({ id }) => id === removingId);
  return (
    <section>
      <div class="section-title">
        <h2>{all ? "All sessions" : "Running"}</h2>
        {all && (
          <a class="text-button usage-link" href="#/usage">
            Usage
          </a>
        )}
        {page.access !== "observer" && (
          <a class="text-button" href="#/new">
            <Icon name="plus" /> New session
          </a>
        )}
      </div>
      {sessions.length > 0 ? (
        <ul class="rows">
          {sessions.map((session) => (
            <Row
              key={session.id}
              session={session}
              current={session.id === current}
              onRemove={hasEnded(session) && page.access !== "observer" ? setRemovingId : undefined}
            />
          ))}
        </ul>
      ) : (
        <div class="empty">
          <h3>{all ? "No sessions yet" : "Nothing is running"}</h3>
          <p>{page.access === "observer" ? "Start one in a terminal:" : "Start one here, or in a terminal:"}</p>
          <code class="typed">sayso run claude</code>
        </div>
      )}
      {removing && <RemoveDialog page={page} session={removing} onClose={() => setRemovingId(undefined)} />}
    </section>
  );
}

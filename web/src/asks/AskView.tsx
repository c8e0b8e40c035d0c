import { fetchAsk } from "../api/client";
import { useFresh } from "../api/useFresh";
import type { Page } from "../board/useBoard";
import { Problem } from "../frame/Problem";
import { sessionPath } from "../frame/route";
import { Decision } from "../log/Decision";
import { AskList } from "./AskList";

/** Where a notification leads: that ask alone, or how it ended. */
export function AskView({ page, id }: { page: Page; id: string }) {
  const slot = page.board.slots.find(({ ask }) => ask.id === id);
  const { value: ask, failure } = useFresh(() => fetchAsk(id), [slot?.open, page.board.snapshots]);
  const session = page.board.sessions.find((it) => it.id === (slot?.ask ?? ask)?.session);
  const others = page.pending - (slot?.open ? 1 : 0);
  return (
    <>
      <AskList page={page} slots={slot ? [slot] : []}>
        <Problem failure={failure} />
        {ask?.outcome && (
          <div>
            <h3 class="section-title">This ask is settled</h3>
            <ul class="rows">
              <Decision ask={ask} session={session} startsOpen />
            </ul>
          </div>
        )}
      </AskList>
      <div class="button-pair">
        <a class="button" href="#/">
          {others > 0 ? `${others} more in the inbox` : "Inbox"}
        </a>
        {session && (
          <a class="button" href={sessionPath(session.id, "chat")}>
            Open the chat
          </a>
        )}
      </div>
    </>
  );
}

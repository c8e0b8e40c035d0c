import { useState } from "preact/hooks";
import { fetchLatestAsks } from "../api/client";
import { useFresh } from "../api/useFresh";
import type { Access } from "../asks/AnswerControls";
import { isCarried } from "../asks/outcome";
import { type Board, settledAt } from "../board/board";
import { Problem } from "../frame/Problem";
import { Decision } from "./Decision";
import { Suggestions } from "./Suggestions";

const PAGE_SIZE = 100;

export function DecisionLog({ board, access }: { board: Board; access: Access }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const { value, failure } = useFresh(() => fetchLatestAsks(limit), [limit, board.snapshots, board.recent]);
  const settled = value?.filter((ask) => ask.outcome && !isCarried(ask)).sort((a, b) => settledAt(b) - settledAt(a));
  return (
    <section class="stack" aria-labelledby="log">
      <h2 id="log" class="spoken-only">
        Decisions
      </h2>
      <Suggestions access={access} />
      <Problem failure={failure} />
      {settled?.length === 0 && (
        <div class="empty">
          <h3>No decisions yet</h3>
          <p>Every answer shows here, whether a person or a rule gave it.</p>
        </div>
      )}
      {settled && settled.length > 0 && (
        <ol class="rows">
          {settled.map((ask) => (
            <Decision key={ask.id} ask={ask} session={board.sessions.find(({ id }) => id === ask.session)} />
          ))}
        </ol>
      )}
      {value?.length === limit && (
        <button type="button" class="button" onClick={() => setLimit(limit + PAGE_SIZE)}>
          Show older decisions
        </button>
      )}
    </section>
  );
}

import { useState } from "preact/hooks";
import { fetchDecisions } from "../api/client";
import { useAction } from "../api/useAction";
import { useFresh } from "../api/useFresh";
import type { Access } from "../asks/AnswerControls";
import { isCarried } from "../asks/outcome";
import type { Board } from "../board/board";
import { memo } from "../frame/memo";
import { Problem } from "../frame/Problem";
import { Decision } from "./Decision";
import { endOf, PAGE_SIZE, type Stretch, withNewest, withOlder } from "./pages";
import { Suggestions } from "./Suggestions";

const Row = memo(Decision);

export function DecisionLog({ board, access }: { board: Board; access: Access }) {
  const [stretch, setStretch] = useState<Stretch>();
  const paging = useAction();
  const { failure } = useFresh(readNewest, [board.snapshots, board.recent]);
  const settled = stretch?.asks.filter((ask) => !isCarried(ask));

  async function readNewest() {
    const reply = await fetchDecisions({ limit: PAGE_SIZE });
    if (reply.kind === "ok") setStretch((shown) => withNewest(shown, reply.value));
    return reply;
  }

  async function readOlder(before: string) {
    const reply = await paging.run(() => fetchDecisions({ limit: PAGE_SIZE, before }));
    if (reply?.kind === "ok") setStretch((shown) => shown && withOlder(shown, before, reply.value));
  }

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
            <Row key={ask.id} ask={ask} session={board.sessions.find(({ id }) => id === ask.session)} />
          ))}
        </ol>
      )}
      <Problem failure={paging.failure} />
      {stretch?.hasOlder && (
        <button type="button" class="button" onClick={() => readOlder(endOf(stretch))}>
          Show older decisions
        </button>
      )}
    </section>
  );
}

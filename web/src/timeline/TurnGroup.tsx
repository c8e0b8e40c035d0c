import type { Session } from "../api/types";
import { counted } from "../text/sentence";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import { DeedRow } from "./DeedRow";
import type { Group } from "./turns";
import { UndoButton, type Undoing } from "./UndoButton";

interface Props {
  group: Group;
  session: Session;
  undoing: Undoing | undefined;
}

export function TurnGroup({ group: { number, turn, deeds }, session, undoing }: Props) {
  return (
    <section data-turn={number}>
      <header class="turn">
        <h2>{number > 0 ? `Turn ${number}` : "Before the first turn"}</h2>
        {turn && <TimeAgo at={turn.at} />}
        {turn && turn.changed > 0 && <span>{counted(turn.changed, "file")}</span>}
        {turn?.undoable && undoing && (
          <UndoButton
            label="Undo turn"
            target={{ question: `Undo turn ${number}?`, about: turn.prompt, which: { call: turn.id } }}
            undoing={undoing}
          />
        )}
      </header>
      {turn?.prompt && (
        <p class="turn-prompt">
          <Untrusted text={turn.prompt} shape="block" />
        </p>
      )}
      {deeds.length > 0 && (
        <ol class="rows">
          {deeds.map((deed) => (
            <DeedRow key={deed.id} deed={deed} session={session} undoing={undoing} />
          ))}
        </ol>
      )}
    </section>
  );
}

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isDone, type Slot } from "../board/board";
import type { Page } from "../board/useBoard";
import { memo } from "../frame/memo";
import { AskCard } from "./AskCard";
import "./card.css";

const Card = memo(AskCard);
/** After so long with no open card, no finger is still on its way to one. */
const QUIET_MS = 5_000;

interface Props {
  page: Page;
  slots: Slot[];
  /** How long no card must have been open for the settled ones to give way to a new one. */
  quietMs?: number;
  /** Shown when there is no card. */
  children?: ComponentChildren;
}

export function AskList({ page: { board, access, change }, slots, quietMs = QUIET_MS, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  const sessions = new Map(board.sessions.map((session) => [session.id, session]));

  const hasOpen = slots.some((slot) => slot.open);
  const quietSince = useRef(Number.POSITIVE_INFINITY);
  useLayoutEffect(() => {
    if (!hasOpen) quietSince.current = performance.now();
    else if (performance.now() - quietSince.current >= quietMs) {
      for (const { ask } of slots.filter(isDone)) change({ type: "card-left", id: ask.id });
    }
  }, [hasOpen]);

  return (
    <section class="cards" aria-labelledby="asks">
      <h2 id="asks" class="spoken-only" tabIndex={-1} ref={heading}>
        Asks
      </h2>
      {slots.map((slot) => (
        <Card
          key={slot.ask.id}
          slot={slot}
          session={sessions.get(slot.ask.session ?? "")}
          access={access}
          change={change}
          focusFallback={heading}
        />
      ))}
      {slots.length === 0 && children}
    </section>
  );
}

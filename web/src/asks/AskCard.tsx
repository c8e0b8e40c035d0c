import type { RefObject } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../api/types";
import { type Change, isDone, type Slot, warningOf } from "../board/board";
import { type Access, AnswerControls } from "./AnswerControls";
import { AskContent } from "./AskContent";
import { OutcomePanel } from "./OutcomePanel";
import { useAnswer } from "./useAnswer";
import { expectStrayPress, usePressGuard } from "./usePressGuard";

interface Props {
  slot: Slot;
  session: Session | undefined;
  access: Access;
  change(change: Change): void;
  /** Takes the focus when this card leaves, so that it never lands on another card's buttons. */
  focusFallback: RefObject<HTMLElement>;
}

/** A settled card keeps its place and its height, so that no other card's button comes to lie under a finger. */
export function AskCard({ slot, session, access, change, focusFallback }: Props) {
  const { ask, open } = slot;
  const titleId = useId();
  const card = useRef<HTMLElement>(null);
  const footer = useRef<HTMLDivElement>(null);
  const guard = usePressGuard(footer, open);
  const answering = useAnswer(slot, change);

  // A removed session must not change the card's height.
  const lastSession = useRef(session);
  lastSession.current = session ?? lastSession.current;

  const warning = warningOf(slot);

  function leave() {
    if (card.current?.contains(document.activeElement)) focusFallback.current?.focus({ preventScroll: true });
    change({ type: "card-left", id: ask.id });
  }

  const wasOpen = useRef(open);
  useLayoutEffect(() => {
    if (wasOpen.current && !open && slot.attempt.state === "none") expectStrayPress();
    wasOpen.current = open;
  }, [open]);

  useLayoutEffect(() => {
    if (!open && footer.current?.contains(document.activeElement)) card.current?.focus({ preventScroll: true });
  }, [open]);

  return (
    <article
      class="card"
      data-ask={ask.id}
      data-outcome={open ? undefined : (ask.outcome ?? "unknown")}
      data-done={isDone(slot)}
      aria-labelledby={titleId}
      tabIndex={-1}
      ref={card}
    >
      <AskContent ask={ask} open={open} session={lastSession.current} titleId={titleId} />
      <div class="card-footer" ref={footer}>
        <AnswerControls ask={ask} open={open} access={access} guard={guard} answering={answering} />
        <div role="status">
          {!open && <OutcomePanel slot={slot} caveat={warning} guard={guard} onDismiss={leave} />}
        </div>
      </div>
    </article>
  );
}

import { useRef } from "preact/hooks";
import { postAnswer } from "../api/client";
import type { AskOption } from "../api/types";
import type { Change, Slot } from "../board/board";
import { type Attempt, attemptAfter } from "./attempt";
import { compose, type Draft } from "./draft";

export type Answering = ReturnType<typeof useAnswer>;

/** One card's draft, and the sending of it. */
export function useAnswer({ ask, draft, attempt }: Slot, change: (change: Change) => void) {
  const setAttempt = (next: Attempt) => change({ type: "card-used", id: ask.id, news: { attempt: next } });
  // State changes only at the next render, which a second click can beat.
  const inFlight = useRef(false);

  function edit(next: Draft) {
    change({ type: "card-used", id: ask.id, news: { draft: next } });
    if (attempt.state === "unsent") setAttempt({ state: "none" });
  }

  async function choose(option: AskOption) {
    if (inFlight.current) return;
    const composed = compose(ask, option, draft);
    if ("problem" in composed) return setAttempt({ state: "unsent", notice: `Nothing was sent. ${composed.problem}` });

    inFlight.current = true;
    setAttempt({ state: "sending", option: option.id });
    const reply = await postAnswer(ask.id, composed.answer);
    inFlight.current = false;
    setAttempt(attemptAfter(reply));

    if (reply.kind === "ok") change({ type: "ask", ask: reply.value });
    if (reply.kind === "refused" && reply.refusal.outcome) {
      const { outcome, decided_by } = reply.refusal;
      change({ type: "learned", asks: [{ ...ask, outcome, decided_by }] });
    }
  }

  return { draft, attempt, edit, choose };
}

import type { Ask, FeedEntry, Host, Session, StreamEvent } from "../api/types";
import type { Attempt } from "../asks/attempt";
import { type Draft, emptyDraft, hasTypedText } from "../asks/draft";
import { caveat } from "../asks/outcome";

export const RECENT_LIMIT = 20;

/** A place in the list of cards. It outlives its ask, so that the cards below do not jump. */
export interface Slot {
  ask: Ask;
  /** False with no outcome when the ask settled while the page was not connected. */
  open: boolean;
  /** What has been entered on its card and what became of the last press. They outlast any view of the card. */
  draft: Draft;
  attempt: Attempt;
}

/** Everything that the page knows. */
export interface Board {
  /** How many times the page has caught up. What is read outside the stream is read again each time. */
  snapshots: number;
  slots: Slot[];
  sessions: Session[];
  hosts: Host[];
  /** Settled asks, newest first. */
  recent: Ask[];
  /** By session: a sign that its feed has grown. */
  lastFed: Record<string, FeedEntry>;
  configError?: string | null;
}

export type Change =
  | StreamEvent
  /** Asks read outside the stream. They may be stale, so they only fill gaps. */
  | { type: "learned"; asks: Ask[] }
  | { type: "card-used"; id: string; news: Partial<Pick<Slot, "draft" | "attempt">> }
  | { type: "card-left"; id: string }
  /** Nobody is looking at the settled cards any more, so those with nothing to tell can go. */
  | { type: "view-changed" }
  | { type: "signed-out" };

export const emptyBoard: Board = { snapshots: 0, slots: [], sessions: [], hosts: [], recent: [], lastFed: {} };

export function applyChange(board: Board, change: Change): Board {
  switch (change.type) {
    case "snapshot":
      return {
        ...board,
        snapshots: board.snapshots + 1,
        configError: change.config_error,
        sessions: change.sessions,
        hosts: change.hosts ?? [],
        slots: reconcile(board.slots, change.asks),
      };
    case "session":
      return { ...board, sessions: [...without(board.sessions, change.session.id), change.session] };
    case "session-removed":
      return { ...board, sessions: without(board.sessions, change.id) };
    case "ask":
      return change.ask.outcome ? settle(board, change.ask) : { ...board, slots: place(board.slots, change.ask) };
    case "feed":
      return { ...board, lastFed: { ...board.lastFed, [change.entry.session]: change.entry } };
    case "config":
      return { ...board, configError: change.error };
    case "learned":
      return change.asks.filter((ask) => ask.outcome && !knowsOutcome(board, ask.id)).reduce(settle, board);
    case "card-used":
      return { ...board, slots: board.slots.map((it) => (it.ask.id === change.id ? { ...it, ...change.news } : it)) };
    case "card-left":
      return { ...board, slots: board.slots.filter((slot) => slot.open || slot.ask.id !== change.id) };
    case "view-changed":
      return { ...board, slots: board.slots.filter((slot) => !isDone(slot)) };
    case "signed-out":
      return emptyBoard;
    case "ping":
      return board;
  }
}

export function pendingCount(board: Board): number {
  return board.slots.filter((slot) => slot.open).length;
}

/** What a person must not miss about a settled card. */
export function warningOf({ ask, open, attempt, draft }: Slot): string | undefined {
  return open ? undefined : caveat(ask, attempt, hasTypedText(draft));
}

/** Whether a card is settled and has nothing more to tell. Any other leaves only when it is dismissed. */
export function isDone(slot: Slot): boolean {
  return !slot.open && slot.attempt.state !== "sending" && !warningOf(slot);
}

function without<T extends { id: string }>(items: T[], id: string): T[] {
  return items.filter((item) => item.id !== id);
}

function knowsOutcome(board: Board, id: string): boolean {
  return board.recent.some((ask) => ask.id === id) || board.slots.some(({ ask }) => ask.id === id && ask.outcome);
}

function reconcile(slots: Slot[], openAsks: Ask[]): Slot[] {
  const stillOpen = new Set(openAsks.map((ask) => ask.id));
  const kept = slots.map((slot) => (stillOpen.has(slot.ask.id) ? slot : { ...slot, open: false }));
  return [...openAsks].sort((a, b) => a.asked_at - b.asked_at).reduce(place, kept);
}

/** A new ask always goes last, and one with an outcome never reopens. */
function place(slots: Slot[], ask: Ask): Slot[] {
  if (!slots.some((slot) => slot.ask.id === ask.id)) {
    return [...slots, { ask, open: true, draft: emptyDraft, attempt: { state: "none" } }];
  }
  return slots.map((slot) => (slot.ask.id === ask.id && !slot.ask.outcome ? { ...slot, ask, open: true } : slot));
}

function settle(board: Board, ask: Ask): Board {
  const recent = [ask, ...without(board.recent, ask.id)].sort((a, b) => settledAt(b) - settledAt(a));
  return {
    ...board,
    slots: board.slots.map((slot) => (slot.ask.id === ask.id ? { ...slot, ask, open: false } : slot)),
    recent: recent.slice(0, RECENT_LIMIT),
  };
}

export function settledAt(ask: Ask): number {
  return ask.settled_at ?? ask.asked_at;
}

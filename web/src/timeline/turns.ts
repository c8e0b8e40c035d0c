import type { TimelineItem } from "../api/types";

export type Turn = Extract<TimelineItem, { kind: "turn" }>;
export type Call = Extract<TimelineItem, { kind: "call" }>;
/** A call or an undo. */
export type Deed = Exclude<TimelineItem, Turn>;

export interface Group {
  number: number;
  /** Missing if the turn began before the part that was read. */
  turn?: Turn;
  deeds: Deed[];
}

/** Sorts a timeline into its turns, with the newest first among turns and within each. */
export function newestFirst(items: TimelineItem[]): Group[] {
  const groups = new Map<number, Group>();
  for (const item of items) {
    const group = groups.get(item.turn) ?? { number: item.turn, deeds: [] };
    groups.set(item.turn, group);
    if (item.kind === "turn") group.turn = item;
    else group.deeds.unshift(item);
  }
  return [...groups.values()].sort((a, b) => b.number - a.number);
}

/** Gives the newest call that can be undone. For any other, undoing all since it differs from undoing it alone. */
export function lastUndoable(items: TimelineItem[]): string | undefined {
  return items.findLast((item) => item.kind === "call" && item.undoable)?.id;
}

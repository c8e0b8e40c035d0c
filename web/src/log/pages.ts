import type { Ask } from "../api/types";
import { settledAt } from "../board/board";

export const PAGE_SIZE = 100;

/** An unbroken stretch of the log that begins with the latest decision. */
export interface Stretch {
  asks: Ask[];
  hasOlder: boolean;
}

/** Puts the newest page before what is on show. If the two do not meet, the page stands alone, so there is no gap. */
export function withNewest(shown: Stretch | undefined, page: Ask[]): Stretch {
  const joint = shown?.asks.findIndex(({ id }) => id === page.at(-1)?.id) ?? -1;
  if (!shown || joint < 0) return { asks: page, hasOlder: page.length === PAGE_SIZE };
  return { ...shown, asks: [...page, ...shown.asks.slice(joint + 1)] };
}

/** Adds the page that was read at the place `before`, unless the stretch no longer ends there. */
export function withOlder(shown: Stretch, before: string, page: Ask[]): Stretch {
  return before === endOf(shown) ? { asks: [...shown.asks, ...page], hasOlder: page.length === PAGE_SIZE } : shown;
}

/** Names the place in the log at which the next older page starts. */
export function endOf({ asks }: Stretch): string {
  const last = asks.at(-1);
  return last ? `${settledAt(last)},${last.id}` : "";
}

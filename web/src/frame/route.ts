import type { Session } from "../api/types";

export const TABS = ["chat", "terminal", "timeline", "changes", "finish", "run"] as const;
export type Tab = (typeof TABS)[number];

export type Route =
  | { view: "inbox" | "sessions" | "new" | "log" | "settings" | "usage" }
  | { view: "ask"; id: string }
  | { view: "session"; id: string; tab: Tab | undefined };

/** Anything unknown leads to the inbox. */
export function readRoute(hash: string): Route {
  // The id of a host's session or ask starts with the host's name and a colon.
  const [, place, id, tab] = /^#\/(\w+)(?:\/((?:[\w.-]+:)?[\w-]+))?(?:\/(\w+))?$/.exec(hash) ?? [];
  if (place === "asks" && id) return { view: "ask", id };
  if (place === "sessions" && id) return { view: "session", id, tab: TABS.find((known) => known === tab) };
  const known = place === "sessions" || place === "new" || place === "log" || place === "settings" || place === "usage";
  return { view: known ? place : "inbox" };
}

export function sessionPath(id: string, tab?: Tab): string {
  return `#/sessions/${id}${tab ? `/${tab}` : ""}`;
}

/** The tab that shows when the address names none. */
export function firstTab({ agent }: Session): Tab {
  return agent ? "chat" : "terminal";
}

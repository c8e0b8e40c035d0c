// Answering with a notification's buttons.

import type { paths } from "../api/schema";
import type { Answer, Ask, ErrorBody } from "../api/types";

/** A worker is one plain script, so it cannot share the page's client. */
const ANSWER_ROUTE: keyof paths = "/asks/{id}/answer";
const LABELS: Record<string, string> = { once: "Allow once", deny: "Deny" };
/** A browser ends a worker that takes much longer, and then nobody would hear that no reply came. */
const TIMEOUT_MS = 25_000;
const UNKNOWN = { title: "Your answer may not have arrived", why: "No reply came. Tap to see the ask." };

/** What went wrong with an answer. */
export interface Mishap {
  title: string;
  why: string;
}

/** Gives a notification's buttons for the options that the daemon offers. */
export function actionsFor(options: string[]) {
  return options.filter((action) => action in LABELS).map((action) => ({ action, title: LABELS[action] }));
}

/** Sends one answer to the ask that a notification leads to. It is never sent again. */
export async function answer(path: string, option: string): Promise<Mishap | undefined> {
  const id = encodeURIComponent(path.replace("/#/asks/", ""));
  try {
    const response = await fetch(`/api/v1${ANSWER_ROUTE.replace("{id}", id)}?notification=true`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ option } satisfies Answer),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const body = await response.json();
    return response.ok ? afterTaking(body) : afterRefusal(body);
  } catch {
    return UNKNOWN;
  }
}

function afterTaking({ delivery }: Ask): Mishap | undefined {
  if (delivery !== "unconfirmed") return undefined;
  return { title: "Your answer is unconfirmed", why: "The agent was not seen to take it. Check its terminal." };
}

function afterRefusal({ error: { code, message } }: ErrorBody): Mishap {
  if (code === "timeout" || code === "internal") return { ...UNKNOWN, why: message };
  return { title: code === "already_settled" ? "Your answer came too late" : "Your tap changed nothing", why: message };
}

import { address, fetchIdentity } from "./client";
import { listen } from "./listen";
import type { Identity, StreamEvent } from "./types";

/** Only `live` means that what the page shows is current. */
export type Link = "connecting" | "live" | "offline" | "signed-out";

export interface Follower {
  onLink(link: Link): void;
  onIdentity(identity: Identity): void;
  onEvent(event: StreamEvent): void;
}

/** The daemon pings after 15 quiet seconds, so this is two missed pings and some slack. */
const SILENCE_MS = 40_000;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 4_000;
const EVENT_NAMES: StreamEvent["type"][] = ["snapshot", "session", "session-removed", "ask", "feed", "config", "ping"];

/** Follows the daemon's events, reconnecting by itself, until the returned function is called. */
export function followEvents(follower: Follower): () => void {
  let link: Link = "connecting";
  let stopListening: (() => void) | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let retryMs = FIRST_RETRY_MS;
  let hangUps = 0;

  function report(next: Link) {
    link = next;
    follower.onLink(next);
  }

  function schedule(action: () => void, delayMs: number) {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  }

  function hangUp() {
    hangUps += 1;
    clearTimeout(timer);
    stopListening?.();
  }

  function retryLater() {
    hangUp();
    if (link !== "signed-out") report("offline");
    schedule(connect, retryMs);
    retryMs = Math.min(retryMs * 2, SLOWEST_RETRY_MS);
  }

  function receive(data: string) {
    schedule(retryLater, SILENCE_MS);
    const event: StreamEvent = JSON.parse(data);
    follower.onEvent(event);
    if (event.type === "snapshot") {
      retryMs = FIRST_RETRY_MS;
      report("live");
    }
  }

  async function connect() {
    hangUp();
    if (link === "live") report("connecting");
    const hangUpsBefore = hangUps;
    // A stream hides the HTTP status, so only this request can tell signed out from offline.
    const reply = await fetchIdentity();
    if (hangUps !== hangUpsBefore) return;
    if (reply.kind === "refused" && reply.refusal.code === "unauthorized") return report("signed-out");
    if (reply.kind !== "ok") return retryLater();

    follower.onIdentity(reply.value);
    stopListening = listen(address("/events", {}), { names: EVENT_NAMES, onData: receive, onEnd: retryLater });
    schedule(retryLater, SILENCE_MS);
  }

  // A phone that slept may hold a dead link that still looks open.
  function connectIfVisible() {
    if (!document.hidden) void connect();
  }

  const listening = new AbortController();
  const { signal } = listening;
  window.addEventListener("online", connect, { signal });
  window.addEventListener("offline", retryLater, { signal });
  document.addEventListener("visibilitychange", connectIfVisible, { signal });
  void connect();

  return () => {
    listening.abort();
    hangUp();
  };
}

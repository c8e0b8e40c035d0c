import { useEffect } from "preact/hooks";
import { postAttention } from "../api/client";
import type { Page } from "../board/useBoard";
import { claimSubscription, closeSettledNotifications, dropSubscription } from "./push";

const REPORT_EVERY_MS = 20_000;

/** Tells the daemon while someone is looking, so that it sends no push, and keeps the device's own signs current. */
export function useAttention({ link, board, pending }: Page) {
  const live = link === "live";
  const blocked = board.sessions.filter(({ state }) => state === "blocked").map(({ id }) => `blocked-${id}`);

  useEffect(() => {
    if (link === "live") void claimSubscription();
    if (link === "signed-out") void dropSubscription();
  }, [link]);

  useEffect(() => {
    if (!live) return undefined;
    const reportLooking = () => document.hidden || postAttention(true);
    const timer = setInterval(reportLooking, REPORT_EVERY_MS);
    const listening = new AbortController();
    const { signal } = listening;
    document.addEventListener("visibilitychange", () => postAttention(!document.hidden), { signal });
    addEventListener("pagehide", () => postAttention(false), { signal });
    void reportLooking();
    return () => {
      clearInterval(timer);
      listening.abort();
    };
  }, [live]);

  useEffect(() => {
    if (!live) return;
    const open = board.slots.filter((slot) => slot.open).map(({ ask }) => `ask-${ask.id}`);
    void Promise.allSettled([closeSettledNotifications([...open, ...blocked]), navigator.setAppBadge?.(pending)]);
  }, [live, pending, blocked.length]);
}

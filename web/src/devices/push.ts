import { deleteSubscription, fetchPushKey, postClaim, postSubscription, type Reply, refused } from "../api/client";
import type { Device } from "../api/types";

const STANDING_TAG = /^(ask|blocked)-/;
const workers = "serviceWorker" in navigator ? navigator.serviceWorker : undefined;

export function startWorker() {
  // Without a worker the page still works, and turning notifications on says what failed.
  workers?.register("/sw.js").catch(() => {});
  workers?.addEventListener("message", (tap: MessageEvent<{ hash: string }>) => {
    location.hash = tap.data.hash;
  });
  workers?.startMessages();
}

/** Why this browser cannot be notified, and what to do about it. */
export function pushObstacle(): string | undefined {
  if (!isSecureContext) return "Notifications need HTTPS. Serve sayso with TLS, or use a webhook.";
  if (!workers || !("PushManager" in window)) {
    return "This browser has no push. On an iPhone or iPad, add sayso to the Home Screen and open it from there.";
  }
  return Notification.permission === "denied" ? "They are blocked. Allow them in this site’s settings." : undefined;
}

async function subscription(): Promise<PushSubscription | null | undefined> {
  return (await workers?.getRegistration())?.pushManager?.getSubscription();
}

export async function isSubscribed(): Promise<boolean> {
  return Boolean(await subscription().catch(() => null));
}

/** This browser's subscription may belong to a device that it was before it signed in again. */
export async function claimSubscription() {
  const held = await subscription().catch(() => null);
  if (held) await postClaim(held.toJSON());
}

/** Ends the browser's own side, after which no push reaches it, whichever device it was sent for. */
export async function dropSubscription() {
  await subscription()
    .then((it) => it?.unsubscribe())
    .catch(() => {});
}

export async function subscribe(): Promise<Reply<Device>> {
  try {
    // First, because Safari asks only in direct reply to a press.
    if ((await Notification.requestPermission()) !== "granted") return refused("notifications were not allowed");
    const key = await fetchPushKey();
    if (key.kind !== "ok") return key;
    await navigator.serviceWorker.register("/sw.js");
    const { pushManager } = await navigator.serviceWorker.ready;
    // One made for another key would block the new one.
    await (await subscription())?.unsubscribe();
    const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key.value.public_key });
    return await postSubscription(made.toJSON());
  } catch (error) {
    return refused(`the browser could not subscribe: ${error instanceof Error ? error.message : error}`);
  }
}

export async function unsubscribe(): Promise<Reply<Device>> {
  await claimSubscription();
  const reply = await deleteSubscription();
  if (reply.kind === "ok") await dropSubscription();
  return reply;
}

/** Some platforms take no push that only clears a notification, so the page clears them too. */
export async function closeSettledNotifications(standingTags: string[]) {
  for (const shown of (await (await workers?.getRegistration())?.getNotifications?.()) ?? []) {
    if (STANDING_TAG.test(shown.tag) && !standingTags.includes(shown.tag)) shown.close();
  }
}

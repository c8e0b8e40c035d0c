// The service worker. It caches nothing, so it can never show an old ask or hold back an answer.

import { actionsFor, answer } from "./answering";

declare const self: ServiceWorkerGlobalScope;

interface Push {
  kind: "ask" | "turn" | "ci" | "budget" | "blocked" | "settled" | "test";
  tag: string;
  title: string;
  body: string;
  path: string;
  /** The ids of the options to offer. A platform without buttons leaves them out. */
  buttons?: string[];
}

const PUSH_ROUTE = "/api/v1/push";
const ICON = "/icon-192.png";

/** An installed page has no address bar to reload from, so this one reloads itself. */
const OFFLINE_PAGE = `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>sayso · Offline</title>
<main style="margin:25vh 1rem;font:15px system-ui,sans-serif;text-align:center">
<h1 style="font-size:24px;font-weight:600">sayso cannot be reached</h1><p>This page keeps trying by itself.</p></main>
<script>setTimeout(() => location.reload(), 3000)</script>`;

async function show({ kind, tag, title, body, path, buttons = [] }: Push) {
  if (kind !== "settled") {
    // A session's tags are used again, and a notification that replaces another is silent unless told otherwise.
    const renotify = kind === "turn" || kind === "ci" || kind === "test";
    const options = { tag, body, data: path, icon: ICON, renotify, actions: actionsFor(buttons) };
    return self.registration.showNotification(title, options);
  }
  for (const shown of await self.registration.getNotifications({ tag })) shown.close();
}

/** A mishap has a tag of its own, so that it stays when the ask's own notification is cleared. */
async function press({ tag, body, data }: Notification, option: string) {
  const mishap = await answer(String(data), option);
  if (!mishap) return;
  const options = { tag: `answer-${tag}`, body: `${mishap.why}\n${body}`, data, icon: ICON };
  await self.registration.showNotification(mishap.title, options);
}

async function open(path: string) {
  const hash = path.startsWith("/#/") ? path.slice(1) : "#/";
  const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return self.clients.openWindow(`/${hash}`);
  page.postMessage({ hash });
  return page.focus();
}

/** The browser has replaced or dropped the subscription, so pushes to the old one would be lost. */
async function resubscribe(renewed: PushSubscription | null) {
  const { public_key } = await (await fetch(PUSH_ROUTE)).json();
  const options = { userVisibleOnly: true, applicationServerKey: public_key };
  const body = JSON.stringify(renewed ?? (await self.registration.pushManager.subscribe(options)));
  await fetch(PUSH_ROUTE, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  if (event.data) event.waitUntil(show(event.data.json()));
});

self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe(event.newSubscription)));

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(event.action ? press(event.notification, event.action) : open(String(event.notification.data)));
});

self.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate" || new URL(event.request.url).pathname !== "/") return;
  const offline = () => new Response(OFFLINE_PAGE, { status: 503, headers: { "Content-Type": "text/html" } });
  event.respondWith(fetch(event.request).catch(offline));
});

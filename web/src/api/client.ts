import { setClock } from "./clock";
import type {
  Agent,
  Answer,
  Ask,
  Changes,
  ChatPage,
  Device,
  ErrorBody,
  FeedEntry,
  Identity,
  NewMessage,
  NewSession,
  NewUndo,
  Recap,
  Refusal,
  RuleEntry,
  ScreenText,
  Session,
  Suggestion,
  TimelineItem,
  Undo,
} from "./types";

export const API = "/api/v1";
const READ_TIMEOUT_MS = 10_000;
/** The daemon replies to an answer only after the agent has confirmed it, or failed to. */
const SLOW_TIMEOUT_MS = 60_000;
const UPLOAD_TIMEOUT_MS = 600_000;
/** The daemon's own limit, checked here so that a phone does not send it all in vain. */
const MAX_UPLOAD_MIB = 16;

/** With `lost`, the request may or may not have arrived. */
export type Failure = { kind: "refused"; refusal: Refusal } | { kind: "lost" };
export type Reply<T> = { kind: "ok"; value: T } | Failure;

async function request<T>(path: string, init: RequestInit = {}, timeoutMs = READ_TIMEOUT_MS): Promise<Reply<T>> {
  try {
    const response = await fetch(API + path, { ...init, cache: "no-store", signal: AbortSignal.timeout(timeoutMs) });
    setClock(response.headers.get("Date"));
    const body: unknown = await response.json();
    if (response.ok) return { kind: "ok", value: body as T };
    // An error page from a proxy says nothing about what the daemon did.
    const refusal = (body as Partial<ErrorBody>).error;
    return refusal?.code ? { kind: "refused", refusal } : { kind: "lost" };
  } catch {
    return { kind: "lost" };
  }
}

/** Never retried or queued: a person decides again, with what they can see then. */
function post<T>(path: string, body: object = {}, init: RequestInit = {}): Promise<Reply<T>> {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", ...init, headers, body: JSON.stringify(body) }, SLOW_TIMEOUT_MS);
}

/** A refusal that the page makes itself. */
export function refused(message: string): Failure {
  return { kind: "refused", refusal: { code: "bad_request", message } };
}

export const sessionRoute = (id: string) => `/sessions/${encodeURIComponent(id)}`;
const askRoute = (id: string) => `/asks/${encodeURIComponent(id)}`;

export const fetchIdentity = () => request<Identity>("/me");

export const fetchAsk = (id: string) => request<Ask>(askRoute(id));
export const fetchLatestAsks = (limit: number) => request<Ask[]>(`/asks?all=true&limit=${limit}`);
export const postAnswer = (id: string, answer: Answer) => post<Ask>(`${askRoute(id)}/answer`, answer);

export const fetchSuggestions = () => request<Suggestion[]>("/rules/suggestions", {}, SLOW_TIMEOUT_MS);
export const addRules = (rules: RuleEntry[]) => post<RuleEntry[]>("/rules?changed=true", rules);

export const fetchAgents = () => request<Agent[]>("/agents");
export const startSession = (session: NewSession) => post<Session>("/sessions", session);
export const stopSession = (id: string) => post<Session>(`${sessionRoute(id)}/kill`);
export const interruptSession = (id: string) => post<Session>(`${sessionRoute(id)}/interrupt`);
export const fetchScreen = (id: string) => request<ScreenText>(`${sessionRoute(id)}/screen`);
export const fetchFeed = (id: string) => request<FeedEntry[]>(`${sessionRoute(id)}/feed`);
export const fetchChanges = (id: string) => request<Changes>(`${sessionRoute(id)}/changes`, {}, SLOW_TIMEOUT_MS);

export const fetchTimeline = (id: string, limit: number) =>
  request<TimelineItem[]>(`${sessionRoute(id)}/timeline?limit=${limit}`);
export const fetchDiff = (id: string, call: string) =>
  request<Changes>(`${sessionRoute(id)}/diff?call=${encodeURIComponent(call)}`, {}, SLOW_TIMEOUT_MS);
export const postUndo = (id: string, undo: NewUndo) => post<Undo>(`${sessionRoute(id)}/undo`, undo);
export const fetchRecap = (id: string) => request<Recap>(`${sessionRoute(id)}/recap`);
export const postLooked = (id: string) => post(`${sessionRoute(id)}/looked`, {}, { keepalive: true });

export function fetchChat(id: string, range: Record<string, number>): Promise<Reply<ChatPage>> {
  const query = Object.entries(range).map(([name, value]) => `${name}=${value}`);
  return request(`${sessionRoute(id)}/chat?${query.join("&")}`);
}

export function queueMessage(id: string, { text, command, key }: NewMessage): Promise<Reply<Session>> {
  return post(`${sessionRoute(id)}/messages`, { text, command, key, queue: true });
}

const messageRoute = (id: string, message: string) => `${sessionRoute(id)}/messages/${encodeURIComponent(message)}`;
export const withdrawMessage = (id: string, message: string) =>
  request<Session>(messageRoute(id, message), { method: "DELETE" });
export const editMessage = (id: string, message: string, text: string) =>
  post<Session>(messageRoute(id, message), { text }, { method: "PUT" });

export async function uploadFile(id: string, file: File): Promise<Reply<{ path: string }>> {
  if (file.size > MAX_UPLOAD_MIB << 20) return refused(`a file may have ${MAX_UPLOAD_MIB} MiB; attach a smaller one`);
  const path = `${sessionRoute(id)}/uploads?name=${encodeURIComponent(file.name)}`;
  return request(path, { method: "POST", body: file }, UPLOAD_TIMEOUT_MS);
}

export const fetchDevices = () => request<Device[]>("/devices");
export const pairDevice = (code: string, name: string) => post<Device>("/devices", { code, name });
export const removeDevice = (id: string) => request(`/devices/${encodeURIComponent(id)}`, { method: "DELETE" });

export const fetchPushKey = () => request<{ public_key: string }>("/push");
export const postSubscription = (subscription: PushSubscriptionJSON) => post<Device>("/push", subscription);
export const postClaim = (subscription: PushSubscriptionJSON) => post<Device>("/push/claim", subscription);
export const deleteSubscription = () => request<Device>("/push", { method: "DELETE" });
export const postAttention = (looking: boolean) => post("/attention", { looking }, { keepalive: true });

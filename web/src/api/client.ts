import { type Failure, type Query, request, SLOW_TIMEOUT_MS } from "./request";
import type {
  Answer,
  ChangeScope,
  NewCommit,
  NewMerge,
  NewMessage,
  NewPullRequest,
  NewPutBack,
  NewSession,
  NewUndo,
  PushTarget,
  Removal,
  RuleEntry,
} from "./types";

export { address, type Failure, type Reply } from "./request";

const SLOW = { timeoutMs: SLOW_TIMEOUT_MS };
/** For what has no natural end: a large upload, or work that runs the user's own hooks. */
const PATIENT = { timeoutMs: 600_000 };
const EVEN_WHEN_LEAVING = { keepalive: true };
/** The daemon's own limit, checked here so that a phone does not send it all in vain. */
const MAX_UPLOAD_MIB = 16;

/** A refusal that the page makes itself. */
export function refused(message: string): Failure {
  return { kind: "refused", refusal: { code: "bad_request", message } };
}

export const fetchIdentity = () => request("get", "/me", {});

export const fetchAsk = (id: string) => request("get", "/asks/{id}", { path: { id } });
export const fetchDecisions = (query: Query<"/decisions">) => request("get", "/decisions", { query });
export const postAnswer = (id: string, body: Answer) => request("post", "/asks/{id}/answer", { path: { id }, body });

export const fetchSuggestions = () => request("get", "/rules/suggestions", {}, SLOW);
export const addRules = (body: RuleEntry[]) => request("post", "/rules", { query: { changed: true }, body });

export const fetchAgents = () => request("get", "/agents", {});
export const startSession = (body: NewSession) => request("post", "/sessions", { body }, PATIENT);
export const stopSession = (id: string) => request("post", "/sessions/{id}/kill", { path: { id } });
export const removeSession = (id: string, body: Removal) => request("delete", "/sessions/{id}", { path: { id }, body });
export const interruptSession = (id: string) => request("post", "/sessions/{id}/interrupt", { path: { id } });
export const fetchScreen = (id: string) => request("get", "/sessions/{id}/screen", { path: { id } });
export const fetchFeed = (id: string) => request("get", "/sessions/{id}/feed", { path: { id } });

export const fetchChanges = (id: string, scope: ChangeScope) =>
  request("get", "/sessions/{id}/changes", { path: { id }, query: { scope } }, SLOW);
export const postPutBack = (id: string, body: NewPutBack) =>
  request("post", "/sessions/{id}/put-back", { path: { id }, body });
export const fetchProgress = (id: string) => request("get", "/sessions/{id}/progress", { path: { id } }, SLOW);
export const postCommit = (id: string, body: NewCommit, accepted_hooks?: string) =>
  request("post", "/sessions/{id}/commit", { path: { id }, query: { accepted_hooks }, body }, PATIENT);
export const postMerge = (id: string, body: NewMerge, accepted_hooks?: string) =>
  request("post", "/sessions/{id}/merge", { path: { id }, query: { accepted_hooks }, body }, PATIENT);
export const postPullRequest = (id: string, body: NewPullRequest, accepted_hooks?: string) =>
  request("post", "/sessions/{id}/pr", { path: { id }, query: { accepted_hooks }, body }, PATIENT);
export const fetchUsage = (since: number) => request("get", "/usage", { query: { since } }, SLOW);

export const fetchTimeline = (id: string, limit: number) =>
  request("get", "/sessions/{id}/timeline", { path: { id }, query: { limit } });
export const fetchDiff = (id: string, call: string) =>
  request("get", "/sessions/{id}/diff", { path: { id }, query: { call } }, SLOW);
export const postUndo = (id: string, body: NewUndo) => request("post", "/sessions/{id}/undo", { path: { id }, body });
export const fetchRecap = (id: string) => request("get", "/sessions/{id}/recap", { path: { id } });
export const postLooked = (id: string) => request("post", "/sessions/{id}/looked", { path: { id } }, EVEN_WHEN_LEAVING);

export const fetchChat = (id: string, query: Query<"/sessions/{id}/chat">) =>
  request("get", "/sessions/{id}/chat", { path: { id }, query });
export const queueMessage = (id: string, { text, command, key }: NewMessage) =>
  request("post", "/sessions/{id}/messages", { path: { id }, body: { text, command, key, queue: true } });
export const withdrawMessage = (id: string, message: string) =>
  request("delete", "/sessions/{id}/messages/{message}", { path: { id, message } });
export const editMessage = (id: string, message: string, text: string) =>
  request("put", "/sessions/{id}/messages/{message}", { path: { id, message }, body: { text } });

export async function uploadFile(id: string, file: File) {
  if (file.size > MAX_UPLOAD_MIB << 20) return refused(`a file may have ${MAX_UPLOAD_MIB} MiB; attach a smaller one`);
  return request("post", "/sessions/{id}/uploads", { path: { id }, query: { name: file.name }, body: file }, PATIENT);
}

export const fetchDevices = () => request("get", "/devices", {});
export const pairDevice = (code: string, name: string) => request("post", "/devices", { body: { code, name } });
export const removeDevice = (id: string) => request("delete", "/devices/{id}", { path: { id } });

// The browser's own type leaves every field of a subscription optional. The daemon refuses one that lacks any.
export const fetchPushKey = () => request("get", "/push", {});
export const postSubscription = (it: PushSubscriptionJSON) => request("post", "/push", { body: it as PushTarget });
export const postClaim = (it: PushSubscriptionJSON) => request("post", "/push/claim", { body: it as PushTarget });
export const postTestNotice = () => request("post", "/test-notices", {});
export const deleteSubscription = () => request("delete", "/push", {});
export const postAttention = (looking: boolean) =>
  request("post", "/attention", { body: { looking } }, EVEN_WHEN_LEAVING);

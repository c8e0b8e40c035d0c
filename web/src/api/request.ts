// The one way to the daemon. A route's method, parameters, body and reply are all read from the generated schema.

import { setClock } from "./clock";
import type { paths } from "./schema";
import type { ErrorBody, Refusal } from "./types";

const API = "/api/v1";
const READ_TIMEOUT_MS = 10_000;
/** The daemon replies to an answer only after the agent has confirmed it, or failed to. */
export const SLOW_TIMEOUT_MS = 60_000;

/** With `lost`, the request may or may not have arrived. A refusal's `body` is the whole of its reply. */
export type Failure = { kind: "refused"; refusal: Refusal; body?: unknown } | { kind: "lost" };
export type Reply<T> = { kind: "ok"; value: T } | Failure;

type Method = "get" | "post" | "put" | "delete";
type Json<T> = { content: { "application/json": T } };

/** The routes that have this method. */
type Route<M extends Method> = { [R in keyof paths]: paths[R][M] extends object ? R : never }[keyof paths];
type Place<Operation> = Operation extends { parameters: infer All } ? Omit<All, "header" | "cookie"> : never;
type Body<Operation> = Operation extends { requestBody: Json<infer Sent> }
  ? { body: Sent }
  : Operation extends { requestBody: { content: { "application/octet-stream": unknown } } }
    ? { body: Blob }
    : Operation extends { requestBody?: undefined }
      ? { body?: never }
      : Operation extends { requestBody?: Json<infer Sent> }
        ? { body?: Sent }
        : never;
type Value<Operation> = Operation extends { responses: { 200: Json<infer Replied> } } ? Replied : never;

export type Query<R extends Route<"get">> = paths[R]["get"]["parameters"]["query"];

interface Parts {
  path?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
}

interface Delivery {
  timeoutMs?: number;
  /** The request goes on after the page has closed. */
  keepalive?: boolean;
}

/** Never retried or queued: a person decides again, with what they can see then. */
export async function request<M extends Method, R extends Route<M>>(
  method: M,
  route: R,
  parts: Place<paths[R][M]> & Body<paths[R][M]>,
  { timeoutMs = method === "get" ? READ_TIMEOUT_MS : SLOW_TIMEOUT_MS, keepalive }: Delivery = {},
): Promise<Reply<Value<paths[R][M]>>> {
  try {
    const response = await fetch(fill(route, parts as Parts), {
      method: method.toUpperCase(),
      ...(method !== "get" && encode(parts as Parts)),
      keepalive,
      cache: "no-store",
      signal: AbortSignal.timeout(timeoutMs),
    });
    setClock(response.headers.get("Date"));
    const body: unknown = await response.json();
    if (response.ok) return { kind: "ok", value: body as Value<paths[R][M]> };
    // An error page from a proxy says nothing about what the daemon did.
    const refusal = (body as Partial<ErrorBody>).error;
    return refusal?.code ? { kind: "refused", refusal, body } : { kind: "lost" };
  } catch {
    return { kind: "lost" };
  }
}

/** Gives the address of a route that the browser opens itself, such as a stream or an image. */
export function address<R extends Route<"get">>(route: R, parts: Place<paths[R]["get"]>): string {
  return fill(route, parts as Parts);
}

function fill(route: string, { path = {}, query = {} }: Parts): string {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return (
    API + route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(path[name] ?? "")) + (search && `?${search}`)
  );
}

function encode({ body = {} }: Parts): RequestInit {
  if (body instanceof Blob) return { body };
  return { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
}

import { afterEach, expect, expectTypeOf, test, vi } from "vitest";
import { address, type Reply, request } from "./request";
import type { Session } from "./types";

afterEach(() => vi.unstubAllGlobals());

function replyWith(body: string, status = 200) {
  const fetch = vi.fn(async (_address: string, _init: RequestInit) => new Response(body, { status }));
  vi.stubGlobal("fetch", fetch);
  return fetch;
}

test("an address escapes its parts and leaves out those not given", () => {
  const parts = { path: { id: "box:a/b" }, query: { call: "x&y", turn: undefined } };
  expect(address("/sessions/{id}/diff", parts)).toBe("/api/v1/sessions/box%3Aa%2Fb/diff?call=x%26y");
});

test("a body goes as JSON, and the reply has the route's type", async () => {
  const fetch = replyWith('{"id": "a"}');
  const reply = await request("delete", "/sessions/{id}", { path: { id: "a" }, body: { force: true } });
  expectTypeOf(reply).toEqualTypeOf<Reply<Session>>();
  expect(reply).toEqual({ kind: "ok", value: { id: "a" } });
  expect(fetch.mock.calls[0]).toMatchObject(["/api/v1/sessions/a", { method: "DELETE", body: '{"force":true}' }]);
});

test("only the daemon's own error counts as a refusal", async () => {
  replyWith('{"error": {"code": "forbidden", "message": "no"}}', 403);
  expect(await request("get", "/me", {})).toMatchObject({ kind: "refused", refusal: { code: "forbidden" } });
  replyWith("<h1>Bad gateway</h1>", 502);
  expect(await request("get", "/me", {})).toEqual({ kind: "lost" });
});

test("a request that the schema lacks fails the type check", () => {
  replyWith("{}");
  // @ts-expect-error There is no such route.
  request("get", "/session", {});
  // @ts-expect-error The route lacks that method.
  request("put", "/sessions", {});
  // @ts-expect-error The id is missing.
  request("get", "/sessions/{id}", {});
  // @ts-expect-error The query has no such name.
  request("get", "/asks", { query: { most: 1 } });
  // @ts-expect-error The body is missing.
  request("post", "/attention", {});
  // @ts-expect-error The body has no such field.
  request("post", "/attention", { body: { looking: true, away: false } });
  // @ts-expect-error The route takes no body.
  request("post", "/sessions/{id}/kill", { path: { id: "a" }, body: {} });
});

import { expect, test } from "vitest";
import { ask, session } from "../api/samples";
import type { Ask } from "../api/types";
import type { Attempt } from "../asks/attempt";
import { applyChange, type Board, type Change, emptyBoard, pendingCount, RECENT_LIMIT } from "./board";

const after = (...changes: Change[]) => changes.reduce(applyChange, emptyBoard);
const snapshot = (...asks: Ask[]): Change => ({ type: "snapshot", sessions: [], asks });
const places = (board: Board) => board.slots.map((slot) => `${slot.ask.id} ${slot.open ? "open" : "closed"}`);
const denied = (id: string) => ask(id, { outcome: "rejected" });

test("asks start oldest first, and a later arrival goes last whatever its time", () => {
  const first = snapshot(ask("b", { asked_at: 3 }), ask("a", { asked_at: 2 }));
  expect(places(after(first, { type: "ask", ask: ask("c", { asked_at: 1 }) }))).toEqual(["a open", "b open", "c open"]);
});

test("a settled ask keeps its place until its card leaves", () => {
  const board = after(snapshot(ask("a"), ask("b")), { type: "ask", ask: denied("a") });
  expect(places(board)).toEqual(["a closed", "b open"]);
  expect(pendingCount(board)).toBe(1);
  expect(places(applyChange(board, { type: "card-left", id: "a" }))).toEqual(["b open"]);
});

test("a draft stays with its own ask through every change of view, and no other gets it", () => {
  const draft = { message: "Not on a Friday", entries: {} };
  const typed: Change = { type: "card-used", id: "a", news: { draft } };
  const successor: Change = { type: "ask", ask: ask("b", { replaces: "a" }) };
  const board = after(snapshot(ask("a")), typed, { type: "view-changed" }, snapshot(ask("a")), successor);
  expect(board.slots.map((slot) => slot.draft.message)).toEqual(["Not on a Friday", ""]);
});

test("a card that has a warning, or may yet get one, outlasts a change of view", () => {
  const pressed = (id: string, attempt: Attempt): Change => ({ type: "card-used", id, news: { attempt } });
  const board = after(
    snapshot(ask("a"), ask("b"), ask("c")),
    pressed("a", { state: "late" }),
    pressed("b", { state: "sending", option: "once" }),
    pressed("c", { state: "counted" }),
    { type: "learned", asks: ["a", "b", "c"].map(denied) },
    { type: "view-changed" },
  );
  expect(places(board)).toEqual(["a closed", "b closed"]);
});

test("an open card cannot leave", () => {
  expect(places(after(snapshot(ask("a")), { type: "card-left", id: "a" }))).toEqual(["a open"]);
});

test("a stale snapshot does not reopen a settled ask", () => {
  const board = after(snapshot(ask("a")), { type: "ask", ask: denied("a") }, snapshot(ask("a")));
  expect(places(board)).toEqual(["a closed"]);
});

test("an ask that settled during a disconnection closes in place, then learns its outcome", () => {
  const board = after(snapshot(ask("a"), ask("b")), snapshot(ask("b")));
  expect(places(board)).toEqual(["a closed", "b open"]);
  expect(applyChange(board, { type: "learned", asks: [denied("a")] }).slots[0]?.ask.outcome).toBe("rejected");
});

test("history neither opens a card nor overrules the stream", () => {
  const history: Change = { type: "learned", asks: [ask("a", { outcome: "allowed-once" }), ask("b")] };
  const board = after(snapshot(ask("a")), { type: "ask", ask: denied("a") }, history);
  expect(board.slots).toMatchObject([{ ask: denied("a"), open: false }]);
});

test("asks that were never seen open go only to the recent list, newest first", () => {
  const asks = Array.from({ length: 30 }, (_, index) => ({ ...denied(`${index}`), settled_at: index }));
  const board = after({ type: "learned", asks });
  expect(board.slots).toEqual([]);
  expect(board.recent).toHaveLength(RECENT_LIMIT);
  expect(board.recent[0]?.id).toBe("29");
});

test("a session is replaced and removed by its id", () => {
  const working = session("s", { state: "working" });
  const board = after({ type: "session", session: session("s") }, { type: "session", session: working });
  expect(board.sessions).toEqual([working]);
  expect(applyChange(board, { type: "session-removed", id: "s" }).sessions).toEqual([]);
});

test("signing out forgets everything", () => {
  expect(after(snapshot(ask("a")), { type: "signed-out" })).toEqual(emptyBoard);
});

import { expect, test } from "vitest";
import { session } from "../api/samples";
import { nextStep } from "./preview";
import { type Call, lastUndoable, newestFirst, type Turn } from "./turns";
import { fate, subject, whyUndoWaits } from "./wording";

function call(id: string, changes: Partial<Call> = {}): Call {
  const entry = { id, at: 0, tool: "Write", paths: [], urls: [], unsandboxed: false, asks: [] };
  const trace = { changes: [], changed: 0, undoable: false, lasting: [] };
  return { kind: "call", turn: 1, class: "write", state: "ran", ...entry, ...trace, ...changes };
}

test("the newest comes first, also where a turn's start was not read", () => {
  const second: Turn = { kind: "turn", id: "turn-2", turn: 2, at: 0, changed: 0, undoable: false };
  const items = [call("a", { undoable: true }), second, call("b", { turn: 2, undoable: true }), call("c", { turn: 2 })];
  const groups = newestFirst(items).map(({ turn, deeds }) => [turn?.id, ...deeds.map(({ id }) => id)]);
  expect(groups).toEqual([
    ["turn-2", "c", "b"],
    [undefined, "a"],
  ]);
  expect(lastUndoable(items)).toBe("b");
});

test("a call says who allowed it, or that nobody was asked", () => {
  expect(fate(call("a", { decided_by: "rule: make" }))).toMatchObject({
    headline: "Allowed",
    decider: "by rule: make",
  });
  expect(fate(call("a", { decided_by: "agent" })).headline).toBe("Ran unasked");
  expect(fate(call("a", { decided_by: "agent", state: "refused" })).headline).toBe("Refused");
});

test("only a path inside the session's folder is shortened", () => {
  expect(subject(call("a", { paths: ["/shop/a.txt", "/shop2/b.txt"] }), "/shop")).toBe("Write a.txt /shop2/b.txt");
});

test("undo waits unless the session is idle or has ended", () => {
  expect(whyUndoWaits(session("s", { agent: "claude", state: "asking" }), "may-answer")).toContain("turn ends");
  expect(whyUndoWaits(session("s", { agent: "claude" }), "may-answer")).toBeUndefined();
  expect(whyUndoWaits(session("s", { state: "lost" }), "may-answer")).toBeUndefined();
});

test("a conflict leads only to a forced preview, and to nothing where force does not help", () => {
  const files = [{ path: "a", kind: "modified" as const, merged: false, conflict: "it was edited" }];
  const undo = { files, conflicts: ["a"], restored: [], undid: [], lasting: [], preview: "" };
  expect(nextStep({ undo, force: false }, undefined)?.does).toBe("preview-with-force");
  expect(nextStep({ undo, force: true }, undefined)).toBeUndefined();
  expect(nextStep({ undo: { ...undo, conflicts: [] }, force: true }, undefined)?.label).toBe("Overwrite");
  expect(nextStep(undefined, { kind: "lost" })).toBeUndefined();
});

import { expect, test } from "vitest";
import { ask } from "../api/samples";
import type { Ask } from "../api/types";
import { caveat, summarise } from "./outcome";

const allowed = ask("a", { outcome: "allowed-once", decided_by: "token:ci", delivery: "confirmed" });

test("a summary says what was decided and by whom", () => {
  expect(summarise(allowed)).toEqual({ headline: "Allowed once", tone: "allowed", decider: "by token ci" });
});

test("an outcome that the page missed is not guessed", () => {
  expect(summarise(ask("a"))).toMatchObject({ headline: "Closed", tone: "neutral" });
});

test("a confirmed answer needs no caveat", () => {
  expect(caveat(allowed, { state: "counted" }, true)).toBeUndefined();
});

test("an unconfirmed answer, a late tap and unsent text are each told", () => {
  expect(caveat({ ...allowed, delivery: "unconfirmed" }, { state: "counted" }, false)).toContain("Unconfirmed");
  expect(caveat(allowed, { state: "late" }, false)).toContain("changed nothing");
  expect(caveat(allowed, { state: "none" }, true)).toContain("not sent");
});

test.each<[Partial<Ask>, string]>([
  [{ outcome: "answered-elsewhere", decided_by: "desk", accepted: true }, "Allowed at the desk"],
  [{ outcome: "answered-elsewhere", decided_by: "desk", accepted: false }, "Denied at the desk"],
  [{ outcome: "answered-elsewhere", decided_by: "desk", accepted: true, kind: "question" }, "Answered at the desk"],
  [{ outcome: "answered-elsewhere", decided_by: "desk" }, "Answered elsewhere at the desk"],
  [{ outcome: "cancelled", decided_by: "agent", cancelled_because: "withdrawn" }, "Withdrawn by the agent"],
  [{ outcome: "cancelled", cancelled_because: "session-killed" }, "Cancelled when the session was stopped"],
  [{ outcome: "rejected", decided_by: "page", device: "Pocket" }, "Denied from the page on Pocket"],
  [{ outcome: "rejected", decided_by: "ask b", settled_with: "b" }, "Denied by the answer to another ask"],
])("%o reads as %s", (fields, words) => {
  const { headline, decider } = summarise(ask("a", fields));
  expect(`${headline} ${decider}`).toBe(words);
});

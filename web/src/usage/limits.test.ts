import { expect, test } from "vitest";
import { contextLine, resetLine, standingLimits } from "./limits";

test("the context has a share only when its size is known", () => {
  expect(contextLine({ context: { tokens: 58_000, window: 200_000 } })).toBe("Context\u00a029%");
  expect(contextLine({ context: { tokens: 58_000, window: null } })).toBeUndefined();
  expect(contextLine({})).toBeUndefined();
});

test("a limit that has reset is no longer shown", () => {
  const plan_limits = [5, 15, null].map((resets_at) => ({ period: "5h", used_percent: 90, resets_at }));
  expect(standingLimits({ plan_limits }, 10).map((limit) => limit.resets_at)).toEqual([15, null]);
});

test.each([
  [1, "Resets in 1 min"],
  [7_500_000, "Resets in 2 h 5 min"],
  [180_000_000, "Resets in 2 d 2 h"],
])("a reset in %i ms", (ms, line) => {
  expect(resetLine(ms, 0)).toBe(line);
});

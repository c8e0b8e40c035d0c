import { expect, test } from "vitest";
import type { Agent } from "../api/types";
import { BLANK, newSession } from "./form";

function agent(id: string, flags: string[], tokens: boolean): Agent {
  return { id, label: id, built_in: true, channel: "", abilities: { tokens }, modes: { interactive: flags } };
}

const able = agent("able", ["ask", "model"], true);
const filled = { ...BLANK, models: { able: " big ", plain: "small" }, maxSteps: "40", maxDollars: "2.5" };

test("approvals are on unless they were turned off", () => {
  expect(newSession(BLANK, able, "/a", "").options).toEqual({ ask: true });
  expect(newSession({ ...BLANK, approvals: false }, able, "/a", "").options).toEqual({ ask: false });
});

test("an agent gets its own model and the ceilings", () => {
  expect(newSession(filled, able, "/a", "").options).toEqual({ ask: true, model: "big", max_steps: 40, max_usd: 2.5 });
});

test("an agent gets nothing that the form hides for it", () => {
  expect(newSession(filled, agent("plain", [], false), "/a", "").options).toEqual({ ask: false });
});

import { expect, test } from "vitest";
import type { Refusal } from "../api/types";
import { isNotSent } from "./doubt";

const refused = (code: Refusal["code"]) => ({ kind: "refused" as const, refusal: { code, message: "" } });

test("a message that may have arrived keeps its key when a repeat is refused", () => {
  expect(isNotSent(refused("unreachable"), "first")).toBe(true);
  expect(isNotSent(refused("unreachable"), "repeat")).toBe(false);
  expect(isNotSent(refused("too_large"), "repeat")).toBe(true);
  expect(isNotSent(refused("timeout"), "first")).toBe(false);
  expect(isNotSent({ kind: "lost" }, "first")).toBe(false);
});

import { expect, test } from "vitest";
import { ask, option, question } from "../api/samples";
import { chosen } from "./chosen";
import { endOf, PAGE_SIZE, withNewest, withOlder } from "./pages";

const page = (newest: number, size = PAGE_SIZE) =>
  Array.from({ length: size }, (_, index) => ask(`${newest - index}`, { settled_at: newest - index }));

test("pages join with no gap and no double, whatever is decided meanwhile", () => {
  const first = withNewest(undefined, page(130));
  const grown = withNewest(first, page(135));
  expect(withOlder(grown, endOf(first), page(30, 30))).toEqual({ asks: page(135, 135), hasOlder: false });
  const overtaken = withNewest(first, page(400));
  expect(withOlder(overtaken, endOf(first), page(30, 30))).toEqual({ asks: page(400), hasOlder: true });
});

test("a row says what was chosen wherever its outcome does not", () => {
  const options = [option("2", "Blue"), option("once", "Allow once"), option("rule-project", "Always")];
  const answered = (id: string, more = {}) => chosen(ask("a", { options, answer: { option: id }, ...more }));
  expect(answered("once")).toEqual([]);
  expect(answered("2")).toEqual(["Chose “Blue”"]);
  expect(answered("rule-project", { proposed_rules: { allow: ["ls", "pwd"], project: "/shop" } })).toEqual([
    "Saved the rules “ls”, “pwd” for /shop",
  ]);
  const form = { questions: [question()], answer: { option: "submit", answers: [["Red", "Blue"]] } };
  expect(answered("submit", form)).toEqual(["Which? “Red”, “Blue”"]);
});

import { expect, test } from "vitest";
import type { Progress } from "../api/types";
import { asReason, isCommitted, nextStep } from "./steps";

const nothing: Progress = { uncommitted: 0, unmerged: 0, merged: false, message: "", left_out: [], changed_hooks: [] };

test.each<[Partial<Progress>, string | undefined]>([
  [{ no_merge: "nothing to merge", no_pull_request: "no commit" }, undefined],
  [{ uncommitted: 1, unmerged: 1 }, "commit"],
  [{ uncommitted: 1, no_commit: "the agent is working" }, undefined],
  [{ uncommitted: 1, merged: true }, "commit"],
  [{ unmerged: 1 }, "merge"],
  [{ no_merge: "it has no worktree" }, "pull-request"],
  [{ unmerged: 1, pull_request: { number: 7, url: "" } }, undefined],
  [{ merged: true, no_commit: "there is nothing to commit" }, "remove"],
  [{ merged: true, no_commit: "cart is working" }, undefined],
])("after %j comes %s", (progress, step) => {
  expect(nextStep({ ...nothing, ...progress })).toBe(step);
});

test.each([
  ["cart is working; wait", "cart is working; wait."],
  ["there is nothing to commit. Left out: .env", "There is nothing to commit."],
  ["the repository has no remote", "The repository has no remote."],
  ["cart has uncommitted work (a.py); commit it first", "Commit first."],
])("%s", (why, shown) => {
  expect(asReason(why, "cart", nothing)).toBe(shown);
});

test("work is not called committed in the middle of a merge", () => {
  const no_commit = "a merge is under way in /tree; finish or abort it there";
  const merging = { ...nothing, unmerged: 1, no_commit };
  expect(isCommitted(merging)).toBe(false);
  expect(isCommitted({ ...merging, no_commit: "there is nothing to commit. Left out: .env" })).toBe(true);
  expect(asReason(no_commit, "cart", merging)).toContain("Ask the agent");
  expect(asReason(no_commit, "cart", nothing)).toContain("/tree");
});

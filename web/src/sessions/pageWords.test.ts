import { expect, test } from "vitest";
import { refused } from "../api/client";
import { inPageWords } from "./pageWords";

test.each([
  [
    "/a has no commit; make one, or leave --worktree out",
    "/a has no commit; make one, or untick “Work in a new git worktree”",
  ],
  [
    "Codex reports only tokens, so --max-usd cannot be metered",
    "Codex reports only tokens, so a ceiling in dollars cannot be metered",
  ],
  ["add --provider, or write --model PROVIDER/big", "write the model as PROVIDER/big"],
  [
    "Aider cannot honour --ask while it has yes-always on",
    "Aider cannot have its approvals turned on while it has yes-always on",
  ],
  ["turn its hooks back on, or pass --observe", "turn its hooks back on"],
  ["it has 1 unmerged commit. Merge what you need, or pass --force", "it has 1 unmerged commit. Merge what you need"],
  ["/code/my--name is not a folder", "/code/my--name is not a folder"],
])("%s", (said, shown) => {
  expect(inPageWords(refused(said))).toEqual(refused(shown));
});

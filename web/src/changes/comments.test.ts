import { expect, test } from "vitest";
import type { ChangedFile } from "../api/types";
import { anchorAt, type Comment, composeMessage, linesOf, locate } from "./comments";
import { readLines } from "./lines";

function added(...lines: string[]): ChangedFile {
  return { path: "a.js", status: "added", diff: `@@ -0,0 +1,${lines.length} @@\n+${lines.join("\n+")}\n` };
}

function commentOn(file: ChangedFile, index: number, text = "Why?"): Comment {
  const anchor = anchorAt(file.path, linesOf(file).lines, index);
  if (!anchor) throw new Error("That line takes no comment.");
  return { ...anchor, id: text, text };
}

test("a line has its number in the new file, and a removed one in the old", () => {
  const diff =
    "--- a/x\n+++ b/x\n@@ -10,3 +20,2 @@ fn\n same\n--- gone\n-old\n\\ No newline\n+new\n@@ -40 +49 @@\n last";
  expect(readLines(diff).lines.map(({ text, number }) => [text.slice(0, 6), number])).toEqual([
    ["@@ -10", undefined],
    [" same", 20],
    ["--- go", 11],
    ["-old", 12],
    ["\\ No n", undefined],
    ["+new", 21],
    ["@@ -40", undefined],
    [" last", 49],
  ]);
});

test("a rename has no lines, and a new mode is shown", () => {
  expect(readLines("diff --git a/x b/y\nsimilarity index 100%\nrename from x\nrename to y\n").lines).toEqual([]);
  expect(readLines("diff --git a/x b/x\nold mode 100644\nnew mode 100755\n").lines).toHaveLength(2);
});

test("a comment follows its line, and not another with the same text", () => {
  const comment = commentOn(added("one {", "}", "two {", "}"), 4);
  expect(locate(comment, [added("", "", "one {", "}", "two {", "}")])?.number).toBe(6);
  expect(locate(comment, [added("one {", "}")])).toBeUndefined();
});

test("a comment follows a rename", () => {
  const file = added("one");
  expect(locate(commentOn(file, 1), [{ ...file, path: "b.js", old_path: "a.js" }])?.path).toBe("b.js");
});

test("the message gives each comment's file, line and quote, in the order of the files", () => {
  const before = added("\tone\u001b\r", "two", "three");
  const gone: ChangedFile = { path: "0\n.js", status: "deleted", diff: "@@ -7 +0,0 @@\n-old\n" };
  const comments = [commentOn(before, 3, "Third"), commentOn(before, 1, " First\n"), commentOn(gone, 1, "Keep it")];
  expect(
    composeMessage(comments, [added("new", "\tone\u001b\r", "two"), gone])
      .split("\n\n")
      .slice(1),
  ).toEqual([
    "0<U+000A>.js:7 (a removed line, by its old number)\n> old\nKeep it",
    "a.js:2\n> \tone<U+001B>\nFirst",
    "a.js:3 (it may have changed since)\n> three\nThird",
  ]);
});

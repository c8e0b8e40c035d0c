// A file's diff as numbered lines.

import { type LineKind, readDiff } from "../asks/diff";

export interface Line {
  kind: LineKind;
  /** With its leading sign, and without its line break. */
  text: string;
  /** Its place in the old file if it was removed, or else in the new one. A header has none. */
  number?: number;
}

const HUNK_START = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** These only repeat what the file's title says. A header about a mode stays. */
const REPEATS_TITLE = /^(diff |index |--- |\+\+\+ |(new|deleted) file mode 100644|similarity index |rename (from|to) )/;

export function readLines(diff: string): { lines: Line[]; added: number; removed: number } {
  const { pages, added, removed } = readDiff(diff);
  const lines: Line[] = [];
  let next: { old: number; new: number } | undefined;

  for (const { kind, text: run } of pages.flat()) {
    for (const text of run.replace(/\n$/, "").split("\n")) {
      if (kind === "hunk") {
        const start = HUNK_START.exec(text);
        next = start ? { old: Number(start[1]), new: Number(start[2]) } : undefined;
        lines.push({ kind, text });
      } else if (!next || kind === "file" || text.startsWith("\\")) {
        if (!REPEATS_TITLE.test(text)) lines.push({ kind: "file", text });
      } else {
        lines.push({ kind, text, number: kind === "removed" ? next.old : next.new });
        if (kind !== "added") next.old += 1;
        if (kind !== "removed") next.new += 1;
      }
    }
  }
  return { lines, added, removed };
}

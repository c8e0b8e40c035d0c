// Finds the file that one of pi's own tools will open, so that the rules see that one.

import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const SEARCHES = ["find", "grep", "ls"];
const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

/** If no file has the name that it is given, every tool but `write` tries these, in this order. */
function spellings(path: string): string[] {
  return [path, path.replace(ODD_SPACES, " ")].flatMap((name) => {
    const plain = [name, name.normalize("NFD")];
    const screenshot = name.replace(/ (AM|PM)\./gi, "\u202f$1.");
    return [name, screenshot, ...plain.slice(1), ...plain.map((it) => it.replaceAll("'", "\u2019"))];
  });
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // pi stops at a name that it cannot look up.
    return true;
  }
}

export function pathOf(tool: string, input: Record<string, unknown>, cwd: string): string | undefined {
  const given = SEARCHES.includes(tool) ? input.path || "." : input.path;
  if (typeof given !== "string" || ![...SEARCHES, "edit", "read", "write"].includes(tool)) return undefined;
  const path = given.startsWith("file://") ? fileURLToPath(given) : given;
  const absolute = (name: string) => resolve(cwd, name.replace(/^~(?=\/|$)/, homedir));
  return (tool !== "write" && spellings(path).map(absolute).find(exists)) || absolute(path);
}

// Has pi's own edit tool try an edit out on a copy in memory, since only pi knows how loosely it matches.

import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { createEditToolDefinition, generateUnifiedPatch } from "@earendil-works/pi-coding-agent";

const MAX_FILE_BYTES = 4 << 20;

/** Gives the digest of the file that was read, and the changes to it unless pi refuses the edit. */
export async function previewEdit(path: string, input: object): Promise<{ of: string; hunks?: string } | undefined> {
  const before = contentsOf(path);
  if (!before) return undefined;
  const of = createHash("sha256").update(before).digest("hex");
  let after = "";
  const operations = {
    access: async () => {},
    readFile: async () => before,
    writeFile: async (_: string, content: string) => {
      after = content;
    },
  };
  try {
    await createEditToolDefinition("/", { operations }).execute("preview", { ...input, path });
  } catch {
    return { of };
  }
  const patch = generateUnifiedPatch("file", before.toString(), after);
  return { of, hunks: patch.slice(patch.indexOf("\n@@") + 1) };
}

function contentsOf(path: string): Buffer | undefined {
  try {
    const stat = statSync(path);
    return stat.isFile() && stat.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

// Takes what sayso has left for the model to hear beside its next prompt.

import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

export function takeAsides(folder) {
  const texts = [];
  try {
    for (const name of readdirSync(folder).sort()) {
      if (!name.endsWith(".txt")) continue;
      texts.push(readFileSync(join(folder, name), "utf8"));
      rmSync(join(folder, name));
    }
  } catch {
    // The folder is made with the first aside.
  }
  return texts.join("\n\n");
}

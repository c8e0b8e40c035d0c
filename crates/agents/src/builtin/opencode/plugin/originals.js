// Keeps the files of an edit as they were when OpenCode asked about it, for edits.rs.

import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";

export function originals({ journal, maxFileBytes }) {
  const place = (id) => `${journal}.${id}`;

  // A file that does not exist is null, and one that cannot be shown is left out.
  function read(path) {
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file) return null;
    return file.isFile() && file.size <= maxFileBytes ? readFileSync(path, "utf8") : undefined;
  }

  return {
    // Gives the path of the copy, if there is one.
    keep({ id, permission, metadata }) {
      if (permission !== "edit") return undefined;
      try {
        const paths = metadata.files?.flatMap((it) => [it.filePath, it.movePath ?? []].flat()) ?? [metadata.filepath];
        const texts = Object.fromEntries(paths.map((path) => [path, read(path)]));
        writeFileSync(place(id), JSON.stringify(texts), { mode: 0o600 });
        return place(id);
      } catch {
        return undefined;
      }
    },
    discard: (id) => rmSync(place(id), { force: true }),
  };
}

import type { Failure } from "../api/client";
import type { Undo } from "../api/types";
import { counted } from "../text/sentence";
import type { Listed } from "./FileList";

/** Conflicts come first, and are never cut. */
const MAX_FILES = 100;
const VERBS = { added: "bring back", modified: "revert", deleted: "remove" };

/** A dry run, and whether it was made with force. */
export interface Preview {
  undo: Undo;
  force: boolean;
}

interface Step {
  label: string;
  kind: "primary" | "danger";
  does: "undo" | "preview-with-force";
}

const overwritten = ({ files }: Undo) => files.filter((file) => file.conflict != null).length;

/** Gives the one way forward, if there is any. Force never changes a file before it has had its own preview. */
export function nextStep(preview: Preview | undefined, failure: Failure | undefined): Step | undefined {
  if (!preview) {
    // The daemon names this flag when some of the calls have no checkpoint.
    const canPassOver = failure?.kind === "refused" && failure.refusal.message.includes("--force");
    return canPassOver ? { label: "Undo the rest…", kind: "danger", does: "preview-with-force" } : undefined;
  }
  const { undo, force } = preview;
  if (undo.conflicts.length > 0) {
    return force ? undefined : { label: "Undo anyway…", kind: "danger", does: "preview-with-force" };
  }
  if (undo.files.length === 0) return undefined;
  return overwritten(undo) > 0
    ? { label: "Overwrite", kind: "danger", does: "undo" }
    : { label: "Undo", kind: "primary", does: "undo" };
}

export function explain({ undo, force }: Preview): string {
  const stopping = counted(undo.conflicts.length, "file");
  if (undo.conflicts.length > 0)
    return `This cannot go ahead${force ? " at all" : " as it is"}, because of ${stopping}.`;
  if (undo.files.length === 0) return "No file needs to change.";
  if (overwritten(undo) === 0) return `This changes ${counted(undo.files.length, "file")}, and can itself be undone.`;
  const theirs = `somebody else’s changes to ${counted(overwritten(undo), "file")}`;
  return `This overwrites ${theirs}. They are saved first, so undoing this undo brings them back.`;
}

export function listed({ files, conflicts }: Undo): Listed[] {
  const stopping = new Set(conflicts);
  const conflicting = files.filter((file) => file.conflict != null);
  const plain = files.filter((file) => file.conflict == null).slice(0, MAX_FILES);
  return [...conflicting, ...plain].map(({ path, kind, merged, conflict }) =>
    conflict == null
      ? { path, kind, verb: VERBS[kind], remark: merged ? "keeping the later edits" : undefined }
      : { path, kind: "conflict", verb: stopping.has(path) ? "conflict" : "overwrite", remark: conflict },
  );
}

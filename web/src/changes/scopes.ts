import type { ChangeScope } from "../api/types";

interface Words {
  label: string;
  /** It follows a count of files. */
  summary: string;
  none: string;
  /** The moment that a file is put back to. */
  start: string;
}

export const SCOPES: Record<ChangeScope, Words> = {
  session: {
    label: "Session",
    summary: "changed in this session",
    none: "No changes in this session",
    start: "before this session",
  },
  turn: {
    label: "Last turn",
    summary: "changed in the last turn with edits",
    none: "No turn has changed a file",
    start: "before that turn",
  },
  uncommitted: {
    label: "Uncommitted",
    summary: "not committed",
    none: "Everything is committed",
    start: "at the last commit",
  },
};

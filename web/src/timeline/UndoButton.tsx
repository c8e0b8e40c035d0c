import type { NewUndo } from "../api/types";
import { Icon } from "../frame/Icon";

/** What to take back. It is always named by its id, so that a second tap can never reach an earlier turn. */
export interface Target {
  question: string;
  /** The command or the prompt that it is about. */
  about?: string | null;
  which: Pick<NewUndo, "call" | "since">;
}

/** What the timeline's rows need in order to offer an undo. An observer's have none. */
export interface Undoing {
  /** Why nothing can be undone just now. */
  waits: string | undefined;
  /** The newest call that can be undone. */
  last: string | undefined;
  preview(target: Target): void;
}

export function UndoButton({ label, target, undoing }: { label: string; target: Target; undoing: Undoing }) {
  return (
    <button
      type="button"
      class="text-button"
      aria-haspopup="dialog"
      disabled={undoing.waits !== undefined}
      title={undoing.waits}
      onClick={() => undoing.preview(target)}
    >
      {target.which.call && <Icon name="undo" />}
      {label}
    </button>
  );
}

import { useEffect, useState } from "preact/hooks";
import { postUndo } from "../api/client";
import type { Undo } from "../api/types";
import { useAction } from "../api/useAction";
import type { Preview } from "./preview";
import type { Target } from "./UndoButton";

/** Previews an undo, and then makes exactly the one that was previewed. */
export function useUndo(session: string, { which }: Target, onTried: () => void) {
  const [preview, setPreview] = useState<Preview>();
  const [done, setDone] = useState<Undo>();
  const [wasOutdated, setOutdated] = useState(false);
  const { busy, failure, run } = useAction();

  async function look(force: boolean) {
    const reply = await run(() => postUndo(session, { ...which, force, dry_run: true }));
    if (reply) setPreview(reply.kind === "ok" ? { undo: reply.value, force } : undefined);
  }

  async function make({ undo, force }: Preview) {
    const reply = await run(() => postUndo(session, { ...which, force, preview: undo.preview }));
    if (!reply) return;
    onTried();
    setPreview(undefined);
    setOutdated(false);
    if (reply.kind === "ok") setDone(reply.value);
    if (reply.kind === "refused" && ["prompt_changed", "conflict"].includes(reply.refusal.code)) {
      // The files changed under the preview, so the person decides again, and about force too.
      setOutdated(true);
      await look(false);
    }
  }

  useEffect(() => void look(false), []);
  return { preview, done, busy, failure, wasOutdated, look, make };
}

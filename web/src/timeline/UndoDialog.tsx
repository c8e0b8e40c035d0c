import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { usePressGuard } from "../asks/usePressGuard";
import { Problem } from "../frame/Problem";
import { counted } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { FileList } from "./FileList";
import { Lasting } from "./Lasting";
import { explain, listed, nextStep } from "./preview";
import type { Target } from "./UndoButton";
import { useUndo } from "./useUndo";

interface Props {
  session: string;
  target: Target;
  /** Why nothing can be undone just now. */
  waits: string | undefined;
  onTried(): void;
  onClose(): void;
}

export function UndoDialog({ session, target, waits, onTried, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const buttons = useRef<HTMLDivElement>(null);
  const titleId = useId();
  const { preview, done, busy, failure, wasOutdated, look, make } = useUndo(session, target, onTried);
  const guard = usePressGuard(buttons, preview);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const next = nextStep(preview, failure);
  const isUsable = !busy && !waits && guard.steady;

  function press(click: MouseEvent) {
    if (!isUsable || click.detail > 1 || !guard.accepts(click)) return;
    void (preview && next?.does === "undo" ? make(preview) : look(true));
  }

  return (
    <dialog class="undo" ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{done ? "Undone" : target.question}</h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list must scroll by keyboard. */}
      <div class="undo-body" role="status" tabIndex={0}>
        {target.about && !done && (
          <pre class="well">
            <Untrusted text={target.about} shape="block" />
          </pre>
        )}
        {wasOutdated && <p class="notice">The files changed meanwhile, so nothing was undone. Look again.</p>}
        <Problem failure={failure} ifLost="No reply came. The timeline shows whether anything was undone." />
        {!preview && !done && !failure && <p>Working out what would change…</p>}
        {preview && <p>{explain(preview)}</p>}
        {done && <p>{counted(done.files.length, "file")} changed. This undo can be undone from the timeline.</p>}
        {preview && <FileList files={listed(preview.undo)} total={preview.undo.files.length} />}
        <Lasting what={(done ?? preview?.undo)?.lasting ?? []} />
        {preview && waits && <p class="notice">{waits}</p>}
      </div>
      <div class="button-pair" ref={buttons}>
        <button type="button" class="button" autofocus onClick={(click) => click.detail > 1 || dialog.current?.close()}>
          {done || (!next && !busy) ? "Close" : "Cancel"}
        </button>
        {next && (
          <button type="button" class="button" data-kind={next.kind} disabled={!isUsable} onClick={press}>
            {next.label}
          </button>
        )}
      </div>
    </dialog>
  );
}

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { usePressGuard } from "../asks/usePressGuard";
import "./dialog.css";

interface Props {
  question: ComponentChildren;
  /** The words on the button that says yes. */
  label: string;
  kind: "primary" | "danger";
  disabled: boolean;
  children: ComponentChildren;
  onConfirm(): void;
  onClose(): void;
}

/** The second press, for what cannot be undone. It is open while it is drawn, and a double tap does not pass it. */
export function ConfirmDialog({ question, label, kind, disabled, children, onConfirm, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const buttons = useRef<HTMLDivElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Only closing gives the focus back to the button that opened it.
    return () => element?.close();
  }, []);
  const guard = usePressGuard(buttons, label);

  return (
    <dialog class="confirm" ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{question}</h2>
      {children}
      <div class="button-pair" ref={buttons}>
        <button type="button" class="button" autofocus onClick={(click) => click.detail > 1 || dialog.current?.close()}>
          Cancel
        </button>
        <button
          type="button"
          class="button"
          data-kind={kind}
          disabled={disabled || !guard.steady}
          onClick={(click) => click.detail <= 1 && guard.accepts(click) && onConfirm()}
        >
          {label}
        </button>
      </div>
    </dialog>
  );
}

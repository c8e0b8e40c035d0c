import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { ConfirmDialog } from "./ConfirmDialog";

interface Props {
  label: string;
  question: string;
  /** What follows from saying yes. */
  children: ComponentChildren;
  disabled: boolean;
  onConfirm(): void;
}

export function ConfirmButton({ children, onConfirm, ...shared }: Props) {
  const [confirming, setConfirming] = useState(false);

  function confirm() {
    setConfirming(false);
    onConfirm();
  }

  return (
    <>
      <button
        type="button"
        class="button"
        data-kind="danger"
        disabled={shared.disabled}
        onClick={() => setConfirming(true)}
      >
        {shared.label}
      </button>
      {confirming && (
        <ConfirmDialog {...shared} kind="danger" onConfirm={confirm} onClose={() => setConfirming(false)}>
          <p>{children}</p>
        </ConfirmDialog>
      )}
    </>
  );
}

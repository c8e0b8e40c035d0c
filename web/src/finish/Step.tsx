import type { ComponentChildren } from "preact";
import type { Failure, Reply } from "../api/client";
import type { Progress } from "../api/types";
import { Icon } from "../frame/Icon";
import { Problem } from "../frame/Problem";
import { inPageWords } from "../sessions/pageWords";
import type { TabProps } from "../sessions/SessionView";
import { Untrusted } from "../text/Untrusted";

/** What every step of finishing is given. */
export interface StepProps extends TabProps {
  progress: Progress;
  isNext: boolean;
  /** False while offline, or until the person has accepted the hooks that the session changed. */
  mayAct: boolean;
  /** The digest of the changed hooks, once the person has accepted them. */
  acceptedHooks?: string;
  /** Waits for a request, and then has the progress read again. */
  track<T>(sent: Promise<Reply<T>>): Promise<Reply<T>>;
}

interface Props {
  title: string;
  isDone?: boolean;
  isNext: boolean;
  /** How the step stands, or why it cannot be taken. */
  standing: string;
  children?: ComponentChildren;
}

export function Step({ title, isDone, isNext, standing, children }: Props) {
  return (
    <li class="step" data-done={isDone} aria-current={isNext ? "step" : undefined}>
      <span class="step-mark">{isDone && <Icon name="check" />}</span>
      <div>
        <h2>{title}</h2>
        <p class="step-standing" role="status">
          <Untrusted text={standing} shape="block" />
        </p>
      </div>
      {children}
    </li>
  );
}

interface ButtonProps {
  isNext: boolean;
  disabled: boolean;
  onClick(): void;
  children: ComponentChildren;
}

export function StepButton({ isNext, disabled, onClick, children }: ButtonProps) {
  return (
    <button
      type="button"
      class="button"
      data-kind={isNext ? "primary" : undefined}
      disabled={disabled}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

/** The first line of a refusal is sayso's. Any others are what git or a hook printed, and keep their layout. */
export function StepProblem({ failure }: { failure: Failure | undefined }) {
  if (failure?.kind !== "refused") {
    return <Problem failure={failure} ifLost="No reply came. Refresh to see whether it was done." />;
  }
  const [message = "", ...printed] = failure.refusal.message.trimEnd().split("\n");
  const refusal = { ...failure.refusal, message: message.replace(/:$/, "") };
  return (
    <>
      <Problem failure={inPageWords({ ...failure, refusal })} />
      {printed.length > 0 && (
        <pre class="well printed">
          <Untrusted text={printed.join("\n")} shape="block" />
        </pre>
      )}
    </>
  );
}

import type { Slot } from "../board/board";
import { Icon, type IconName } from "../frame/Icon";
import { Untrusted } from "../text/Untrusted";
import { hasTypedText, typedText } from "./draft";
import { type Summary, summarise } from "./outcome";
import type { PressGuard } from "./usePressGuard";
import "./outcome.css";

const ICONS: Record<Summary["tone"], IconName> = { allowed: "check", denied: "cross", neutral: "dash" };

interface Props {
  slot: Slot;
  caveat: string | undefined;
  guard: PressGuard;
  onDismiss(): void;
}

/** Lies over the hidden controls, so that a settled card keeps its exact height. */
export function OutcomePanel({ slot: { ask, attempt, draft }, caveat, guard, onDismiss }: Props) {
  const { headline, tone, decider } = summarise(ask);
  return (
    <div class="outcome" data-tone={caveat ? "warning" : tone}>
      <div class="outcome-words">
        <p class="outcome-line">
          <Icon name={caveat ? "alert" : ICONS[tone]} />
          <span>
            <strong>{headline}</strong> <Untrusted text={decider} />
          </span>
        </p>
        {caveat && <p class="outcome-caveat">{caveat}</p>}
        {caveat && attempt.state !== "counted" && hasTypedText(draft) && (
          <q class="outcome-caveat">
            <Untrusted text={typedText(draft)} shape="block" />
          </q>
        )}
      </div>
      {attempt.state !== "sending" && (
        <button
          type="button"
          class="dismiss"
          aria-label="Dismiss"
          aria-disabled={!guard.steady}
          onClick={(click) => guard.accepts(click) && onDismiss()}
        >
          <Icon name="cross" />
        </button>
      )}
    </div>
  );
}

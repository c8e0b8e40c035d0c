import type { Failure } from "../api/client";
import type { Session } from "../api/types";
import { Problem } from "../frame/Problem";
import { sessionPath, type Tab } from "../frame/route";
import { EndedBar } from "../sessions/EndedBar";
import type { TabProps } from "../sessions/SessionView";
import { hasEnded } from "../sessions/status";
import { counted } from "../text/sentence";
import type { Review } from "./useReview";

interface Props extends TabProps {
  review: Review;
  /** Why the changes on show could not be read again. */
  stale: Failure | undefined;
  hasNewer: boolean;
  /** Shows the newest changes, and those that come after. */
  follow(): void;
}

/** The next step of a review, always in reach. */
export function ReviewDock({ page, session, review, stale, hasNewer, follow }: Props) {
  const [label, tab, kind] = onward(session);
  return (
    <div class="dock">
      <Problem failure={stale} lead="This may be out of date." />
      {review.due > 0 && !review.isInDoubt && <Problem failure={review.failure} lead="Not sent." />}
      {review.isInDoubt && (
        <p class="notice" role="alert">
          The comments may not have arrived. Send them again: the agent gets them only once.
        </p>
      )}
      {review.due > 0 && hasEnded(session) && <EndedBar page={page} session={session} />}
      <div class="review-buttons">
        <button type="button" class="button" data-newer={hasNewer} aria-live="polite" onClick={follow}>
          {hasNewer ? "Show newer" : "Refresh"}
        </button>
        {review.due > 0 && (
          <button
            type="button"
            class="button"
            data-kind="primary"
            disabled={review.busy || page.access !== "may-answer" || hasEnded(session)}
            onClick={async () => (await review.send()) && follow()}
          >
            {review.busy ? "Sending…" : `Send ${counted(review.due, "comment")}`}
          </button>
        )}
        {review.due === 0 && page.access !== "observer" && (
          <a class="button" data-kind={kind} href={sessionPath(session.id, tab)}>
            {label}
          </a>
        )}
      </div>
    </div>
  );
}

function onward({ agent, state, queued = [] }: Session): [string, Tab, "primary"?] {
  if (state === "asking") return ["Answer the agent", "chat", "primary"];
  if (state === "blocked") return ["It is blocked", "terminal", "primary"];
  if (queued.some((it) => it.state === "refused" || it.state === "unconfirmed")) {
    return ["Check a message", "chat", "primary"];
  }
  if (agent && state === "working") return ["It is working…", "chat"];
  if (queued.length > 0) return ["A message is queued", "chat"];
  return ["Go on to finish", "finish", "primary"];
}

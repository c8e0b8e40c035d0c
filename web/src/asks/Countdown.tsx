import { formatDuration } from "../text/duration";
import { useNow } from "../text/useNow";

const TICK_MS = 1_000;
const URGENT_MS = 30_000;

/** It never says that the time is up, since only the daemon closes an ask. */
export function Countdown({ until }: { until: number }) {
  const left = until - useNow(TICK_MS);
  return (
    <p class="countdown" role="timer" data-tone={left < URGENT_MS ? "denied" : "neutral"}>
      {left < TICK_MS ? "Time is running out" : `${formatDuration(left)} left to answer`}
    </p>
  );
}

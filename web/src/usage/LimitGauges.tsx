import type { Session } from "../api/types";
import { compact } from "../run/figures";
import { Gauge } from "../run/Gauge";
import { useNow } from "../text/useNow";
import { contextShare, percent, resetLine, standingLimits } from "./limits";

const REFRESH_MS = 20_000;

/** The context and the plan's limits, as far as the agent reports them. They go among the run card's figures. */
export function LimitGauges({ session }: { session: Session }) {
  const now = useNow(REFRESH_MS);
  const { context } = session;
  const share = contextShare(session);
  return (
    <>
      {context && (
        <Gauge
          name="Context"
          value={share === undefined ? compact(context.tokens) : percent(share)}
          detail={context.window ? `of ${compact(context.window)}` : "tokens"}
          share={share}
        />
      )}
      {standingLimits(session, now).map(({ period, used_percent, resets_at }) => (
        <Gauge
          name={`Plan, ${period}`}
          value={percent(used_percent / 100)}
          detail="used"
          share={used_percent / 100}
          note={resets_at == null ? undefined : resetLine(resets_at, now)}
        />
      ))}
    </>
  );
}

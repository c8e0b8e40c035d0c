import { fetchUsage } from "../api/client";
import type { Usage, UsageReport } from "../api/types";
import { useFresh } from "../api/useFresh";
import type { Page } from "../board/useBoard";
import { Problem } from "../frame/Problem";
import { sessionPath } from "../frame/route";
import { compact, dollars } from "../run/figures";
import { Gauge } from "../run/Gauge";
import { Untrusted } from "../text/Untrusted";
import { useNow } from "../text/useNow";
import "../run/run.css";
import "./usage.css";

const NEW_DAY_CHECK_MS = 60_000;
const UNKNOWN = "–";
const COLUMNS: [string, (usage: Usage) => string][] = [
  ["Steps", ({ steps }) => steps?.toLocaleString("en") ?? UNKNOWN],
  ["Tokens in", ({ input_tokens }) => (input_tokens == null ? UNKNOWN : compact(input_tokens))],
  ["Tokens out", ({ output_tokens }) => (output_tokens == null ? UNKNOWN : compact(output_tokens))],
  [
    "Spend",
    (usage) => (usage.cost_usd == null ? UNKNOWN : (usage.cost_estimated ? "~" : "") + dollars(usage.cost_usd)),
  ],
];

/** What the sessions have used since this device's midnight. */
export function UsageView({ page }: { page: Page }) {
  const { sessions, snapshots } = page.board;
  const midnight = new Date(useNow(NEW_DAY_CHECK_MS)).setHours(0, 0, 0, 0);
  const used = sessions.reduce((sum, it) => sum + (it.steps ?? 0) + (it.output_tokens ?? 0) + (it.cost_usd ?? 0), 0);
  const { value, failure } = useFresh(() => fetchUsage(midnight), [snapshots, midnight, used.toFixed(6)]);
  return (
    <section class="stack">
      <h2 class="section-title">Today</h2>
      <Problem failure={failure} />
      {!value && !failure && <p class="waiting">Adding it up…</p>}
      {value?.missing_hosts?.map((host) => (
        <p class="notice">
          <Untrusted text={host} /> did not answer, so its sessions are not counted.
        </p>
      ))}
      {value && value.sessions.length > 0 && <Report report={value} present={sessions.map(({ id }) => id)} />}
      {value?.sessions.length === 0 && (
        <div class="empty">
          <h3>Nothing used today</h3>
          <p>Steps, tokens and dollars show here as agents report them.</p>
        </div>
      )}
    </section>
  );
}

function Report({ report: { sessions, total }, present }: { report: UsageReport; present: string[] }) {
  return (
    <>
      <div class="run-card usage-totals">
        {COLUMNS.map(([name, read]) => (
          <Gauge name={name} value={read(total)} />
        ))}
      </div>
      <div class="rows">
        <table class="usage">
          <thead>
            <tr>
              <th scope="col">Session</th>
              {COLUMNS.map(([name]) => (
                <th scope="col">{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {/* The daemon lists the dearest first, which would swap rows while they are being pressed. */}
            {sessions
              .toSorted((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id))
              .map((session) => (
                <tr key={session.id}>
                  <th scope="row">
                    {present.includes(session.id) ? (
                      <a href={sessionPath(session.id, "run")}>
                        <Untrusted text={session.name} />
                      </a>
                    ) : (
                      <>
                        <Untrusted text={session.name} /> <small>removed</small>
                      </>
                    )}
                  </th>
                  {COLUMNS.map(([, read]) => (
                    <td>{read(session)}</td>
                  ))}
                </tr>
              ))}
          </tbody>
        </table>
      </div>
      <p class="usage-key">
        These are the agents’ own figures. A dash is unknown, and is not in the total. A ~ marks an estimate from your
        prices.
      </p>
    </>
  );
}

import type { Session } from "../api/types";
import { gateNotice } from "../sessions/gate";
import { terminalCommand } from "../sessions/status";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { LimitGauges } from "../usage/LimitGauges";
import { route, spend, steps, tokens } from "./figures";
import { Gauge } from "./Gauge";
import "./run.css";

export function RunCard({ session }: { session: Session }) {
  const facts: [string, string | undefined][] = [
    ["Model", route(session)],
    ["Tokens", tokens(session)],
    ["Last judge score", session.judge_score == null ? "None" : `${session.judge_score} of 3`],
    ["Folder", session.cwd],
  ];
  const gate = gateNotice(session);
  if (gate) facts.push([gate.label, asSentence(gate.why)]);
  if (session.worktree) facts.push(["Branch", session.worktree.branch]);
  facts.push(["At the desk", terminalCommand(session)]);
  return (
    <div class="run-card" data-run={session.id}>
      <div class="figures">
        {[steps(session), spend(session)].map(({ name, used, ceiling, share, estimated }) => (
          <Gauge
            name={estimated ? `${name}, estimated` : name}
            value={used}
            detail={ceiling && `of ${ceiling}`}
            share={share}
          />
        ))}
        <LimitGauges session={session} />
      </div>
      {session.warning && (
        <p class="notice">
          <Untrusted text={session.warning} shape="block" />
        </p>
      )}
      <dl class="facts">
        {facts.map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>
              <Untrusted text={value ?? "Unknown"} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

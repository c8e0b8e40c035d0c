import type { Session } from "../api/types";
import { gateNotice } from "../sessions/gate";
import { terminalCommand } from "../sessions/status";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { LimitGauges } from "../usage/LimitGauges";
import { type Figure, NEAR_CEILING, route, spend, steps, tokens } from "./figures";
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
        <Gauge figure={steps(session)} />
        <Gauge figure={spend(session)} />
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

function Gauge({ figure: { name, used, ceiling, share, estimated } }: { figure: Figure }) {
  return (
    <div class="gauge" data-tone={(share ?? 0) >= NEAR_CEILING ? "warning" : "allowed"}>
      <p>
        <span class="gauge-name">{estimated ? `${name}, estimated` : name}</span>{" "}
        <strong data-known={used !== undefined}>{used ?? "Unknown"}</strong> {ceiling && `of ${ceiling}`}
      </p>
      {share !== undefined && <progress value={share} aria-label={`${name}: share of the ceiling`} />}
    </div>
  );
}

import type { Session } from "../api/types";
import { sessionPath } from "../frame/route";
import { ciHeadline } from "../run/ci";
import { progressLine } from "../run/figures";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import { gateNotice } from "./gate";
import { SessionStatus } from "./SessionStatus";
import { fullName } from "./status";

export function SessionRow({ session, current }: { session: Session; current: boolean }) {
  const progress = progressLine(session);
  const ci = session.ci && ciHeadline(session.ci);
  const gate = gateNotice(session);
  const note = session.note ?? session.warning;
  return (
    <li data-session={session.id} data-state={session.state}>
      <a class="session-summary" href={sessionPath(session.id)} aria-current={current ? "page" : undefined}>
        <span class="session-name">
          <strong>
            <Untrusted text={fullName(session)} />
          </strong>{" "}
          <Untrusted text={session.label} />
        </span>
        <SessionStatus session={session} />
        <span class="folder">
          <Untrusted text={session.cwd} />
        </span>
        <TimeAgo at={session.ended_at ?? session.started_at} />
        {(progress || ci || gate) && (
          <span class="session-more">
            {progress}{" "}
            {ci && (
              <span class="tag" data-tone={ci[1]}>
                {ci[0]}
              </span>
            )}{" "}
            {gate && (
              <span class="tag" data-tone={gate.tone}>
                {gate.label}
              </span>
            )}
          </span>
        )}
        {note && (
          <span class="session-more session-note">
            <Untrusted text={note} shape="block" />
          </span>
        )}
      </a>
    </li>
  );
}

import type { Session } from "../api/types";
import { Icon } from "../frame/Icon";
import { sessionPath } from "../frame/route";
import { ciHeadline } from "../run/ci";
import { progressLine } from "../run/figures";
import { Untrusted } from "../text/Untrusted";
import { contextLine } from "../usage/limits";
import { gateNotice } from "./gate";
import { SessionStatus } from "./SessionStatus";
import { StateAge } from "./StateAge";
import { fullName } from "./status";

interface Props {
  session: Session;
  current: boolean;
  /** Given if the row offers that. */
  onRemove?(id: string): void;
}

export function SessionRow({ session, current, onRemove }: Props) {
  const progress = [progressLine(session), contextLine(session)].filter(Boolean).join(" · ");
  const branch = session.branch ?? session.worktree?.branch;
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
        {session.task && (
          <span class="session-task">
            <Untrusted text={session.task} />
          </span>
        )}
        <span class="session-place">
          <span class="folder">
            <Untrusted text={session.worktree?.repository ?? session.cwd} />
          </span>
          {branch && (
            <span class="session-branch">
              <Untrusted text={branch} />
            </span>
          )}
        </span>
        <StateAge session={session} />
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
      {onRemove && (
        <button
          type="button"
          class="icon-button session-remove"
          aria-label={`Remove ${fullName(session)}`}
          onClick={() => onRemove(session.id)}
        >
          <Icon name="cross" />
        </button>
      )}
    </li>
  );
}

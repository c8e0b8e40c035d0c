import type { Ask, Session } from "../api/types";
import { sessionPath } from "../frame/route";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import { askerName } from "./asker";
import { BriefPanel } from "./BriefPanel";
import { CommandBlock } from "./CommandBlock";
import { Countdown } from "./Countdown";
import { DiffBlock } from "./DiffBlock";
import { Effects } from "./Effects";
import { LossPanel } from "./LossPanel";

interface Props {
  ask: Ask;
  open: boolean;
  session: Session | undefined;
  titleId: string;
}

/** Who asks, and for what. Nothing here is ever cut short. */
export function AskContent({ ask, open, session, titleId }: Props) {
  // A tool call's folder is never guessed, because it may not be the session's.
  const folder = ask.cwd ?? (ask.class ? "Folder unknown" : session?.cwd);
  const isElsewhere = ask.class != null && (ask.cwd == null || (session != null && ask.cwd !== session.cwd));
  // An observed card says why where its buttons would be.
  const why = ask.options.length > 0 && ask.policy;
  const asker = (
    <strong>
      <Untrusted text={askerName(ask, session)} />
    </strong>
  );
  return (
    <div class="card-content">
      <header class="origin">
        <p>
          {session ? (
            <a href={sessionPath(session.id, "chat")}>
              {asker} <Untrusted text={session.label} />
            </a>
          ) : (
            asker
          )}
        </p>
        <TimeAgo at={ask.asked_at} />
        {folder && (
          <p class="folder" data-elsewhere={isElsewhere}>
            <Untrusted text={folder} />
          </p>
        )}
      </header>
      <div>
        <h3 id={titleId}>
          <Untrusted text={ask.title} shape="block" />
        </h3>
        {ask.reason && (
          <p class="reason">
            <Untrusted text={ask.reason} shape="block" />
          </p>
        )}
      </div>
      {ask.replaces && (
        <p class="grounds">
          <strong class="tag" data-tone="warning">
            Replaces an earlier card
          </strong>
        </p>
      )}
      <Effects ask={ask} />
      {ask.command && <CommandBlock text={ask.command} />}
      {ask.loss && <LossPanel loss={ask.loss} />}
      {ask.diff && <DiffBlock text={ask.diff} />}
      {ask.details && (
        <pre class="well details" data-prose={ask.kind === "approval" && !ask.tool}>
          <Untrusted text={ask.details} shape="block" />
        </pre>
      )}
      {!ask.exact && <p class="inexact">This text was read from the screen, so it may be wrapped or incomplete.</p>}
      {ask.hints.map((hint) => (
        <p class="hint">
          <strong>Hint</strong> <Untrusted text={hint.text} shape="block" />
        </p>
      ))}
      {ask.brief && <BriefPanel brief={ask.brief} open={open} />}
      {why && (
        <p class="grounds">
          <Untrusted text={`Why: ${why}`} />
        </p>
      )}
      {ask.expires_at != null && <Countdown until={ask.expires_at} />}
    </div>
  );
}

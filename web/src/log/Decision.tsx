import type { Ask, Session } from "../api/types";
import { askerName } from "../asks/asker";
import { ClassTag } from "../asks/ClassTag";
import { summarise } from "../asks/outcome";
import { settledAt } from "../board/board";
import { formatDuration } from "../text/duration";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import "./decision.css";

export function Decision({ ask, session }: { ask: Ask; session: Session | undefined }) {
  const { headline, tone, decider } = summarise(ask);
  const gravest = ask.effects?.[0];
  return (
    <li class="decision" data-settled={ask.id} data-tone={tone}>
      <p>
        <strong>{headline}</strong> <Untrusted text={decider} />
        {ask.delivery === "unconfirmed" && <strong data-tone="warning"> · unconfirmed</strong>}
      </p>
      <TimeAgo at={settledAt(ask)} />
      <p class="decision-subject" data-command={Boolean(ask.command)}>
        <Untrusted text={ask.command ?? ask.title} shape="block" />
      </p>
      {gravest && (
        <p>
          <ClassTag of={ask.class} isUndoTold={ask.loss?.saved} /> <Untrusted text={gravest} />
        </p>
      )}
      {ask.answer?.message && (
        <q>
          <Untrusted text={ask.answer.message} shape="block" />
        </q>
      )}
      <p class="decision-trail">
        <Untrusted text={askerName(ask, session)} /> · {ask.channel} channel
        {ask.waited_ms != null && ` · waited ${formatDuration(ask.waited_ms)}`}
      </p>
    </li>
  );
}

import { useId, useState } from "preact/hooks";
import type { Ask, Session } from "../api/types";
import { AskContent } from "../asks/AskContent";
import { askerName } from "../asks/asker";
import { ClassTag } from "../asks/ClassTag";
import { summarise } from "../asks/outcome";
import { settledAt } from "../board/board";
import { Icon } from "../frame/Icon";
import { formatDuration } from "../text/duration";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import { chosen } from "./chosen";
import "./decision.css";

/** This is more than the lines of a closed row can show, at any width. */
const FOLDED_CHARS = 500;

interface Props {
  ask: Ask;
  session: Session | undefined;
  startsOpen?: boolean;
}

/** One row of the log. It opens to show the whole card. */
export function Decision({ ask, session, startsOpen = false }: Props) {
  const [open, setOpen] = useState(startsOpen);
  const titleId = useId();
  const { headline, tone, decider } = summarise(ask);
  const gravest = ask.effects?.[0];
  // An agent's title for a command says only that it is one, unless it leaves the sandbox.
  const hasTitle = !ask.command || ask.title !== "Run a command";
  const trail = [
    askerName(ask, session),
    ask.agent_label ?? (session?.agent && session.label),
    ask.cwd ?? (ask.class ? undefined : session?.cwd),
    `${ask.channel} channel`,
    ask.waited_ms != null && `waited ${formatDuration(ask.waited_ms)}`,
  ];
  return (
    <li class="decision" data-settled={ask.id} data-tone={tone}>
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span>
            <strong>{headline}</strong> <Untrusted text={decider} />
            {ask.delivery === "unconfirmed" && <strong data-tone="warning"> · unconfirmed</strong>}
          </span>
          <TimeAgo at={settledAt(ask)} />
          <Icon name="chevron" />
          {hasTitle && <Folded part="title" text={ask.title} />}
          {ask.command && <Folded part="command" text={ask.command} />}
          {gravest && (
            <span class="decision-part" data-part="effect">
              <ClassTag of={ask.class} isUndoTold={ask.loss?.saved} /> <Untrusted text={gravest} />
            </span>
          )}
          {[...chosen(ask), ...(ask.answer?.message ? [`“${ask.answer.message}”`] : [])].map((line) => (
            <span class="decision-part" data-part="answer">
              <Untrusted text={line} shape="block" />
            </span>
          ))}
          <Folded part="trail" text={trail.filter(Boolean).join(" · ")} />
        </summary>
        {open && (
          <div class="decision-card" data-outcome={ask.outcome}>
            <AskContent ask={ask} open={false} session={session} titleId={titleId} />
          </div>
        )}
      </details>
    </li>
  );
}

function Folded({ part, text }: { part: string; text: string }) {
  return (
    <span class="decision-part" data-part={part}>
      <Untrusted text={text.length > FOLDED_CHARS ? `${text.slice(0, FOLDED_CHARS)}…` : text} shape="block" />
    </span>
  );
}

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { editMessage, withdrawMessage } from "../api/client";
import type { QueuedMessage } from "../api/types";
import { useAction } from "../api/useAction";
import { Problem } from "../frame/Problem";
import type { TabProps } from "../sessions/SessionView";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { Message } from "./Message";
import type { Sending } from "./useSending";
import "./queue.css";

type State = QueuedMessage["state"];

const STATES: Record<State, { label: string; tone: string }> = {
  waiting: { label: "Queued", tone: "neutral" },
  sending: { label: "Sending", tone: "neutral" },
  refused: { label: "Not sent", tone: "denied" },
  unconfirmed: { label: "Unconfirmed", tone: "warning" },
};
const NO_REPLY = "No reply came, so it may or may not be queued. Trying again never sends it twice.";

/** The messages that the agent has not taken yet, oldest first. */
export function Queue({ page, session, sending }: TabProps & { sending: Sending }) {
  const [edited, setEdited] = useState<QueuedMessage>();
  const { busy, failure, run, clear } = useAction();
  const queued = session.queued ?? [];
  const outgoing = queued.some(({ key }) => key === sending.outgoing?.key) ? undefined : sending.outgoing;
  // An edit stays on show when its message leaves the queue, so that nothing typed is lost.
  const hasLeft = edited !== undefined && !queued.some(({ id }) => id === edited.id);
  const off = page.access !== "may-answer" || busy;

  async function save(message: QueuedMessage, text: string) {
    if ((await run(() => editMessage(session.id, message.id, text)))?.kind === "ok") edit(undefined);
  }

  function edit(message: QueuedMessage | undefined) {
    clear();
    setEdited(message);
  }

  return (
    <>
      <ol class="entries" aria-label="Queued messages">
        {(hasLeft ? [edited, ...queued] : queued).map((message) =>
          message.id === edited?.id ? (
            <Editor
              key={message.id}
              text={message.text}
              hasLeft={hasLeft}
              off={off}
              onSave={(text) => save(message, text)}
              onClose={() => edit(undefined)}
            />
          ) : (
            <Bubble key={message.id} {...message} session={session.id}>
              {message.state !== "sending" && page.access !== "observer" && (
                <>
                  {message.state !== "waiting" && (
                    <Action label="Send again" off={off} onPress={() => save(message, message.text)} />
                  )}
                  <Action label="Edit" off={off} onPress={() => edit(message)} />
                  <Action
                    label={message.state === "waiting" ? "Withdraw" : "Discard"}
                    off={off}
                    onPress={() => run(() => withdrawMessage(session.id, message.id))}
                  />
                </>
              )}
            </Bubble>
          ),
        )}
        {outgoing && sending.busy && <Bubble {...outgoing} session={session.id} state="sending" />}
        {outgoing && !sending.busy && (
          <Bubble {...outgoing} session={session.id} state="unconfirmed" reason={NO_REPLY}>
            <Action label="Try again" off={off} onPress={() => sending.post(outgoing)} />
            <Action label="Back to the draft" off={false} onPress={() => sending.takeBack(outgoing)} />
          </Bubble>
        )}
      </ol>
      <Problem failure={failure} ifLost="No reply came. The queue shows what happened." />
    </>
  );
}

interface BubbleProps {
  session: string;
  text: string;
  command: boolean;
  state: State;
  reason?: string | null;
  children?: ComponentChildren;
}

function Bubble({ session, text, command, state, reason, children }: BubbleProps) {
  const { label, tone } = STATES[state];
  return (
    <li class="queued" data-state={state} data-tone={tone}>
      <p data-command={command}>
        {command ? <Untrusted text={text} shape="block" /> : <Message text={text} session={session} />}
      </p>
      <p class="queued-why" role="status">
        <strong>{command ? `Command · ${label}` : label}</strong>
        {reason && <Untrusted text={` · ${asSentence(reason)}`} shape="block" />}
      </p>
      {children && <div class="queued-actions">{children}</div>}
    </li>
  );
}

interface EditorProps {
  text: string;
  hasLeft: boolean;
  off: boolean;
  onSave(text: string): void;
  onClose(): void;
}

function Editor({ hasLeft, off, onSave, onClose, ...props }: EditorProps) {
  const [text, setText] = useState(props.text);
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => field.current?.focus(), []);
  return (
    <li class="queued" data-state="editing" data-tone={hasLeft ? "warning" : "neutral"}>
      <textarea
        class="field"
        aria-label="Queued message"
        ref={field}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <p class="queued-why" role="status">
        {hasLeft ? "It has left the queue, without this edit." : "Until you save, it can still go as it was."}
      </p>
      <div class="queued-actions">
        {!hasLeft && <Action label="Save" off={off || text.trim() === ""} onPress={() => onSave(text)} />}
        <Action label={hasLeft ? "Close" : "Cancel"} off={false} onPress={onClose} />
      </div>
    </li>
  );
}

function Action({ label, off, onPress }: { label: string; off: boolean; onPress(): void }) {
  return (
    <button type="button" class="text-button" disabled={off} onClick={onPress}>
      {label}
    </button>
  );
}

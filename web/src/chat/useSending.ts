import { useEffect } from "preact/hooks";
import { queueMessage } from "../api/client";
import { randomKey } from "../api/randomKey";
import { useAction } from "../api/useAction";
import { editDraft, useDraft } from "../frame/useDraft";
import type { TabProps } from "../sessions/SessionView";
import { isNotSent } from "./doubt";
import { joinUploads, splitUploads } from "./uploads";

/** A message older than this is no longer sent by itself when the page comes back. */
const FRESH_MS = 120_000;

/** A message that has left the composer, and that the daemon is not yet known to have. */
export interface Outgoing {
  text: string;
  command: boolean;
  /** The daemon takes one message for each key, so sending this again is safe. */
  key: string;
  at: number;
}

/** Names the draft that holds the paths of the files for a session's next message, a line for each. */
export const attachedDraft = (session: string) => `attached:${session}`;

export type Sending = ReturnType<typeof useSending>;

/** Gets a message into the session's queue exactly once, through reloads and lost replies. */
export function useSending({ page, session }: TabProps) {
  const [stored, store] = useDraft(`outgoing:${session.id}`);
  const { busy, failure, run } = useAction();
  const outgoing: Outgoing | undefined = stored ? JSON.parse(stored) : undefined;
  const usable = page.access === "may-answer";

  function takeBack(message: Outgoing) {
    const { words, uploads } = splitUploads(message.text, session.id);
    const paths = uploads.map(({ path }) => path);
    editDraft(session.id, (typed) => [words, typed].filter(Boolean).join("\n"));
    editDraft(attachedDraft(session.id), (attached) => joinUploads(attached, paths, false));
    store(() => "");
  }

  async function post(message: Outgoing, attempt: "first" | "repeat" = "repeat") {
    const reply = await run(() => queueMessage(session.id, message));
    if (reply?.kind === "ok") store(() => "");
    else if (reply && isNotSent(reply, attempt)) takeBack(message);
  }

  function send(text: string, command: boolean) {
    const message = { text, command, key: randomKey(), at: Date.now() };
    store(() => JSON.stringify(message));
    for (const draft of [session.id, attachedDraft(session.id)]) editDraft(draft, () => "");
    void post(message, "first");
  }

  useEffect(() => {
    if (usable && outgoing && Date.now() - outgoing.at < FRESH_MS) void post(outgoing);
  }, [usable, page.board.snapshots]);

  return { outgoing, busy, refusal: outgoing ? undefined : failure, send, post, takeBack };
}

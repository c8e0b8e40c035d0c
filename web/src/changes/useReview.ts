import { useMemo, useState } from "preact/hooks";
import { queueMessage } from "../api/client";
import { randomKey } from "../api/randomKey";
import type { ChangedFile } from "../api/types";
import { useLastingAction } from "../api/useLastingAction";
import { isNotSent } from "../chat/doubt";
import { useStored } from "../frame/useStored";
import { type Anchor, type Comment, composeMessage, locate } from "./comments";

/** `sentText` is the message that is in doubt. The daemon takes its key again only with the very same text. */
const NONE = { comments: [] as Comment[], sentText: "" };
const isWritten = (comment: Comment) => comment.text.trim() !== "";

export type Review = ReturnType<typeof useReview>;

/** A session's unsent comments. They are stored as they are typed, and go only once the daemon has them. */
export function useReview(session: string, files: ChangedFile[]) {
  const [stored, store] = useStored(`comments:${session}`, NONE);
  const [editing, setEditing] = useState<string>();
  const { busy, failure, run } = useLastingAction(`comments:${session}`);
  const change = (next: (comments: Comment[]) => Comment[]) => store(({ comments }) => ({ comments: next(comments) }));

  const comments = stored.comments.filter((comment) => isWritten(comment) || comment.id === editing);
  const places = useMemo(
    () => new Map(comments.map((comment) => [comment.id, locate(comment, files)])),
    [files, comments.map(({ id }) => id).join()],
  );
  // A message with no reply goes again alone and under its key, so the agent gets it once and misses no later comment.
  const inDoubt = comments.filter((comment) => comment.sentAs);
  const due = inDoubt.length > 0 ? inDoubt : comments.filter(isWritten);

  function begin(anchor: Anchor) {
    const id = randomKey();
    change((all) => [...all.filter(isWritten), { ...anchor, id, text: "" }]);
    setEditing(id);
  }

  /** The comments of a message that is in doubt can only go together. */
  function drop({ id, sentAs }: Comment) {
    change((all) => all.filter((comment) => (sentAs ? comment.sentAs !== sentAs : comment.id !== id)));
    if (id === editing) setEditing(undefined);
  }

  async function send(): Promise<boolean> {
    const key = inDoubt[0]?.sentAs ?? randomKey();
    const text = inDoubt.length > 0 ? stored.sentText : composeMessage(due, files);
    const mark = (sentAs: string | undefined) =>
      change((all) =>
        all.map((comment) => (due.some(({ id }) => id === comment.id) ? { ...comment, sentAs } : comment)),
      );
    const reply = await run(() => {
      setEditing(undefined);
      store(() => ({ sentText: text }));
      mark(key);
      return queueMessage(session, { text, key });
    });
    if (reply?.kind === "ok") {
      store(({ comments }) => ({ comments: comments.filter(({ sentAs }) => sentAs !== key), sentText: "" }));
    } else if (reply && isNotSent(reply, inDoubt.length > 0 ? "repeat" : "first")) mark(undefined);
    return reply?.kind === "ok";
  }

  return {
    comments,
    places,
    editing,
    due: due.length,
    isInDoubt: inDoubt.length > 0 && !busy,
    busy,
    failure,
    begin,
    edit: setEditing,
    write: (id: string, text: string) => change((all) => all.map((it) => (it.id === id ? { ...it, text } : it))),
    drop,
    send,
  };
}

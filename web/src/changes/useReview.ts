import { useMemo, useState } from "preact/hooks";
import { queueMessage } from "../api/client";
import type { ChangedFile } from "../api/types";
import { useLastingAction } from "../api/useLastingAction";
import { isNotSent } from "../chat/doubt";
import { randomKey } from "../sessions/randomKey";
import { useStored } from "../sessions/useStored";
import { type Anchor, type Comment, composeMessage, locate } from "./comments";

const NONE = { comments: [] as Comment[] };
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

  function drop(id: string) {
    change((all) => all.filter((comment) => comment.id !== id));
    if (id === editing) setEditing(undefined);
  }

  async function send(): Promise<boolean> {
    const key = inDoubt[0]?.sentAs ?? randomKey();
    const mark = (sentAs: string | undefined) =>
      change((all) =>
        all.map((comment) => (due.some(({ id }) => id === comment.id) ? { ...comment, sentAs } : comment)),
      );
    const reply = await run(() => {
      setEditing(undefined);
      mark(key);
      return queueMessage(session, { text: composeMessage(due, files), key });
    });
    if (reply?.kind === "ok") change((all) => all.filter((comment) => comment.sentAs !== key));
    else if (reply && isNotSent(reply, inDoubt.length > 0 ? "repeat" : "first")) mark(undefined);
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

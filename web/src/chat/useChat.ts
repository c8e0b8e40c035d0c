import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { address, fetchChat } from "../api/client";
import { listen } from "../api/listen";
import type { ChatPage } from "../api/types";
import { useAction } from "../api/useAction";
import { useFresh } from "../api/useFresh";
import type { TabProps } from "../sessions/SessionView";
import { hasEnded } from "../sessions/status";
import { end, join, PAGE_ENTRIES, start } from "./stretch";

const RETRY_MS = 2_000;

/** A stretch of a session's chat, kept current. `beforeChange` runs just before the stretch is replaced. */
export function useChat({ page, session }: TabProps, following: RefObject<boolean>, beforeChange: () => void) {
  const [chat, setChat] = useState<ChatPage>();
  const [retries, setRetries] = useState(0);
  const paging = useAction();
  // Replies can overtake each other, and an older one must not undo a newer.
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const live = page.link === "live";

  function read(range: { before?: number; from?: number }, keep: () => "oldest" | "newest") {
    const reading = queue.current.then(async () => {
      const reply = await fetchChat(session.id, { ...range, limit: PAGE_ENTRIES });
      if (reply.kind === "ok") {
        beforeChange();
        setChat((shown) => join(shown, reply.value, keep()));
      }
      return reply;
    });
    queue.current = reading;
    return reading;
  }

  const { failure, refresh } = useFresh(
    () => read({}, () => (following.current ? "newest" : "oldest")),
    [session.state],
  );

  // The stream speaks as soon as it opens, so reconnecting also catches up. A page that is shown again reconnects.
  useEffect(() => {
    if (!live || document.hidden) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stopListening = listen(address("/sessions/{id}/chat/changes", { path: { id: session.id } }), {
      names: ["chat"],
      onData: refresh,
      onEnd() {
        timer = setTimeout(() => setRetries(retries + 1), RETRY_MS);
      },
    });
    // The daemon watches the transcript for as long as anybody listens.
    document.addEventListener("visibilitychange", stopListening);
    return () => {
      document.removeEventListener("visibilitychange", stopListening);
      clearTimeout(timer);
      stopListening();
    };
  }, [live, session.id, hasEnded(session), page.board.snapshots, retries, refresh]);

  return {
    chat,
    failure: failure ?? paging.failure,
    refresh,
    readEarlier: () => chat && paging.run(() => read({ before: start(chat) }, () => "oldest")),
    readLater: () => chat && paging.run(() => read({ from: end(chat) }, () => "newest")),
  };
}

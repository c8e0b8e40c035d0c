import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { AskList } from "../asks/AskList";
import { isDone } from "../board/board";
import { Icon } from "../frame/Icon";
import { Problem } from "../frame/Problem";
import { sessionPath } from "../frame/route";
import { EndedBar } from "../sessions/EndedBar";
import { RecapPanel } from "../sessions/RecapPanel";
import type { TabProps } from "../sessions/SessionView";
import { hasEnded } from "../sessions/status";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import { Composer } from "./Composer";
import { Entry } from "./Entry";
import { MoreButton } from "./MoreButton";
import { Queue } from "./Queue";
import { holdPlace, isNearEnd, scrollToEnd } from "./scrolling";
import { end, start } from "./stretch";
import { useChat } from "./useChat";
import { useSending } from "./useSending";
import "./chat.css";

export function ChatView({ page, session, news }: TabProps) {
  const following = useRef(true);
  const [away, setAway] = useState(false);
  const restorePlace = useRef<() => void>();
  const { chat, failure, refresh, readEarlier, readLater } = useChat({ page, session }, following, () => {
    restorePlace.current = holdPlace();
  });
  const sending = useSending({ page, session });
  const queued = (session.queued?.length ?? 0) + (sending.outgoing ? 1 : 0);
  const slots = page.board.slots.filter(({ ask }) => ask.session === session.id);
  const firstOpen = slots.find((slot) => slot.open)?.ask.id;
  const hasLater = chat !== undefined && end(chat) < chat.total;
  const hasChat = Boolean(session.agent) && session.agent !== "demo";
  const busy = hasChat && (session.state === "working" || session.state === "starting");

  useEffect(() => {
    let lastY = scrollY;
    function noteScroll() {
      const atEnd = isNearEnd() && !hasLater;
      // Only going up stops the following: a page that grew is no longer at its end either.
      if (atEnd || scrollY < lastY) following.current = atEnd;
      lastY = scrollY;
      setAway(!following.current);
    }
    addEventListener("scroll", noteScroll, { passive: true });
    return () => removeEventListener("scroll", noteScroll);
  }, [hasLater]);

  // A card that is already on show keeps its place, even if that leaves news below it out of view.
  const shownCard = useRef<string>();
  useLayoutEffect(() => {
    const cardStays = firstOpen !== undefined && firstOpen === shownCard.current;
    if (following.current && !(cardStays && slots.length > 1)) scrollToEnd();
    else restorePlace.current?.();
    restorePlace.current = undefined;
    shownCard.current = chat && firstOpen;
  }, [chat, firstOpen, session.state, queued, slots.length, news?.recap]);

  function showLatest() {
    following.current = true;
    setAway(false);
    if (hasLater) refresh();
    else scrollToEnd();
  }

  function moveOn() {
    news?.onDismiss();
    for (const { ask } of slots.filter(isDone)) page.change({ type: "card-left", id: ask.id });
    showLatest();
  }

  return (
    <div class="chat">
      {chat && start(chat) > 0 && <MoreButton label="Earlier messages" onPress={readEarlier} />}
      {!chat && !failure && <p class="waiting">Loading…</p>}
      {chat?.total === 0 && slots.length === 0 && queued === 0 && !busy && (
        <div class="empty">
          <h2>{hasChat ? "No messages yet" : `${session.agent ? "The demo" : "A plain command"} has no chat`}</h2>
          <p>{hasChat ? "What you and the agent say will show here." : "Its output is in the terminal."}</p>
        </div>
      )}
      <ol class="entries" aria-label="Chat">
        {chat?.entries.map((entry) => (
          <Entry key={`${chat.conversation} ${entry.index}`} entry={entry} session={session.id} />
        ))}
      </ol>
      {hasLater && <MoreButton label="Later messages" onPress={readLater} />}
      {chat && news && <RecapPanel news={news} />}
      {slots.length > 0 && <AskList page={page} slots={slots} quietMs={0} />}
      {busy && <p class="working">{session.state === "starting" ? "Starting…" : "Working…"}</p>}
      <Queue page={page} session={session} sending={sending} />
      {page.link === "live" && <Problem failure={failure} />}
      {(session.note || session.state === "blocked") && (
        <p class="notice">
          <Untrusted text={asSentence(session.note ?? "a dialog is waiting")} shape="block" />{" "}
          {session.state === "blocked" && <a href={sessionPath(session.id, "terminal")}>Answer it in the terminal.</a>}
          {session.state === "starting" && <a href={sessionPath(session.id, "terminal")}>Watch it in the terminal.</a>}
        </p>
      )}
      <div class="dock">
        {away && !(firstOpen && !hasLater) && (
          <button type="button" class="icon-button latest" aria-label="Go to the latest" onClick={showLatest}>
            <Icon name="down" />
          </button>
        )}
        {hasEnded(session) && <EndedBar page={page} session={session} />}
        {!hasEnded(session) && page.access === "observer" && <p class="ended">This sign-in may only watch.</p>}
        {!hasEnded(session) && page.access !== "observer" && (
          <Composer page={page} session={session} sending={sending} onTried={moveOn} />
        )}
      </div>
    </div>
  );
}

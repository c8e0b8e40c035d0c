import type { Session } from "../api/types";
import type { Page } from "../board/useBoard";
import { onDemand } from "../frame/onDemand";
import { firstTab, sessionPath, TABS, type Tab } from "../frame/route";
import { RunView } from "../run/RunView";
import { RecapPanel } from "./RecapPanel";
import { type News, useRecap } from "./useRecap";

export interface TabProps {
  page: Page;
  session: Session;
  /** The chat shows this at its end, where it opens. Above every other tab it is shown already. */
  news?: News;
}

const LABELS: Record<Tab, string> = {
  chat: "Chat",
  terminal: "Terminal",
  timeline: "Timeline",
  changes: "Changes",
  finish: "Finish",
  run: "Run",
};
const VIEWS = {
  chat: onDemand<TabProps>(async () => (await import("../chat/ChatView")).ChatView),
  terminal: onDemand<TabProps>(async () => (await import("../terminal/TerminalView")).TerminalView),
  timeline: onDemand<TabProps>(async () => (await import("../timeline/TimelineView")).TimelineView),
  changes: onDemand<TabProps>(async () => (await import("../changes/ChangesView")).ChangesView),
  finish: onDemand<TabProps>(async () => (await import("../finish/FinishView")).FinishView),
  run: RunView,
};

export function SessionView({ page, id, tab }: { page: Page; id: string; tab: Tab | undefined }) {
  const session = page.board.sessions.find((it) => it.id === id);
  const news = useRecap(page, id, tab);
  if (!session) {
    return (
      <div class="empty">
        <h2>No such session</h2>
        <p>It may have been removed.</p>
      </div>
    );
  }

  const shown = tab ?? firstTab(session);
  const View = VIEWS[shown];
  const asks = page.board.slots.filter(({ ask, open }) => open && ask.session === id).length;
  return (
    <>
      <nav class="tabs" aria-label="Session">
        {TABS.map((name) => (
          <a href={sessionPath(id, name)} aria-current={name === shown ? "page" : undefined}>
            {LABELS[name]} {name === "chat" && asks > 0 && <span class="badge">{asks}</span>}
          </a>
        ))}
      </nav>
      {news && shown !== "chat" && <RecapPanel news={news} />}
      <View page={page} session={session} news={news} />
    </>
  );
}

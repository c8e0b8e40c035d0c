import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { summarise } from "../asks/outcome";
import { type Slot, warningOf } from "../board/board";
import type { Page } from "../board/useBoard";
import { Untrusted } from "../text/Untrusted";
import { ConfigBanner } from "./ConfigBanner";
import { GateBanners } from "./GateBanners";
import { HostBanners } from "./HostBanners";
import { firstTab, type Route } from "./route";
import "./banners.css";

const MAX_TITLE_CHARS = 80;

/** While a card is open the banners' room keeps its height, so one that comes then lies over the page until moved. */
export function Banners({ page: { board }, route }: { page: Page; route: Route }) {
  const content = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState<number>();
  const [overlaps, setOverlaps] = useState(false);
  const showsOpenCard = board.slots.some((slot) => slot.open && hasCard(route, slot, board.sessions));
  const unseen = board.slots.filter((slot) => warningOf(slot) && !hasCard(route, slot, board.sessions));
  const makeRoom = () => setHeight(showsOpenCard ? content.current?.offsetHeight : undefined);

  useLayoutEffect(makeRoom, [showsOpenCard, route]);
  useLayoutEffect(() => setOverlaps(height !== undefined && (content.current?.offsetHeight ?? 0) > height));

  return (
    <div class="banners" style={{ height }} data-overlaps={overlaps}>
      <div ref={content}>
        {board.configError && <ConfigBanner error={board.configError} />}
        <HostBanners hosts={board.hosts} />
        <GateBanners sessions={board.sessions} />
        {unseen[0] && <WarningBanner slot={unseen[0]} />}
      </div>
      {overlaps && (
        <button type="button" class="button" onClick={makeRoom}>
          Show what is behind this
        </button>
      )}
    </div>
  );
}

/** Tells the warning of a card that is not in this view. */
function WarningBanner({ slot }: { slot: Slot }) {
  const { id, title } = slot.ask;
  const { headline, decider } = summarise(slot.ask);
  return (
    <p class="notice banner" role="alert">
      <span>
        <strong>
          <Untrusted text={title.slice(0, MAX_TITLE_CHARS)} />:
        </strong>{" "}
        {headline} <Untrusted text={decider} />. {warningOf(slot)} <a href={`#/asks/${id}`}>See the card</a>
      </span>
    </p>
  );
}

function hasCard(route: Route, { ask }: Slot, sessions: Session[]): boolean {
  if (route.view !== "session") return route.view === "inbox" || (route.view === "ask" && route.id === ask.id);
  const session = sessions.find(({ id }) => id === route.id);
  return session !== undefined && session.id === ask.session && (route.tab ?? firstTab(session)) === "chat";
}

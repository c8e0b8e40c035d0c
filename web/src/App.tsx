import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { AskView } from "./asks/AskView";
import { Inbox } from "./asks/Inbox";
import { type Page, useBoard } from "./board/useBoard";
import { PairView } from "./devices/PairView";
import { Settings } from "./devices/Settings";
import { useAttention } from "./devices/useAttention";
import { Banners } from "./frame/Banners";
import { Header } from "./frame/Header";
import { Navigation } from "./frame/Navigation";
import { onDemand } from "./frame/onDemand";
import type { Route } from "./frame/route";
import { Sidebar } from "./frame/Sidebar";
import { SignedOut } from "./frame/SignedOut";
import { Unreachable } from "./frame/Unreachable";
import { useRoute } from "./frame/useRoute";
import { useWide } from "./frame/useWide";
import { DecisionLog } from "./log/DecisionLog";
import { SessionList } from "./sessions/SessionList";
import { SessionView } from "./sessions/SessionView";
import "./frame/shell.css";

const StartForm = onDemand<{ page: Page }>(async () => (await import("./start/StartForm")).StartForm);
const UsageView = onDemand<{ page: Page }>(async () => (await import("./usage/UsageView")).UsageView);

const TITLES: Record<Route["view"], string> = {
  inbox: "Inbox",
  ask: "Ask",
  sessions: "Sessions",
  session: "Session",
  new: "New session",
  usage: "Usage",
  log: "Log",
  settings: "Settings",
};

interface Props {
  linkExpired: boolean;
  /** From a pairing link. */
  code: string | undefined;
}

export function App({ linkExpired, code }: Props) {
  const page = useBoard();
  const route = useRoute();
  const wide = useWide();
  const main = useRef<HTMLElement>(null);
  const { board, change, link, pending } = page;
  const offline = link === "offline";
  useAttention(page);

  useEffect(() => {
    document.title = `${pending ? `(${pending}) ` : ""}sayso${offline ? " · Offline" : ""}`;
  }, [pending, offline]);

  useLayoutEffect(() => change({ type: "view-changed" }), [route, change]);

  if (code !== undefined || link === "signed-out" || board.snapshots === 0) {
    return (
      <>
        <Header title="sayso" link={link} />
        <main>
          {code !== undefined && <PairView code={code} link={link} />}
          {code === undefined && link === "signed-out" && <SignedOut linkExpired={linkExpired} />}
          {code === undefined && offline && <Unreachable />}
        </main>
      </>
    );
  }

  const session = route.view === "session" ? board.sessions.find(({ id }) => id === route.id) : undefined;
  return (
    <div class="shell" data-view={session ? "session" : "list"}>
      <button type="button" class="skip-link" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      {wide && <Sidebar page={page} route={route} />}
      <Header
        title={TITLES[route.view]}
        session={session}
        link={link}
        pending={pending}
        observer={page.access === "observer"}
      />
      <main tabIndex={-1} ref={main}>
        <Banners page={page} route={route} />
        <View page={page} route={route} wide={wide} />
      </main>
      {!wide && !session && <Navigation view={route.view} pending={pending} />}
    </div>
  );
}

function View({ page, route, wide }: { page: Page; route: Route; wide: boolean }) {
  switch (route.view) {
    case "inbox":
      return <Inbox page={page} withSessions={!wide} />;
    case "ask":
      return <AskView key={route.id} page={page} id={route.id} />;
    case "sessions":
      return <SessionList page={page} show="all" />;
    case "session":
      return <SessionView key={route.id} page={page} id={route.id} tab={route.tab} />;
    case "new":
      return <StartForm page={page} />;
    case "usage":
      return <UsageView page={page} />;
    case "log":
      return <DecisionLog board={page.board} access={page.access} />;
    case "settings":
      return <Settings page={page} />;
  }
}

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { fetchRecap, postLooked } from "../api/client";
import type { Recap } from "../api/types";
import type { Page } from "../board/useBoard";
import type { Tab } from "../frame/route";

export interface News {
  recap: Recap;
  /** Says that the recap has been on screen. */
  onSeen(): void;
  onDismiss(): void;
}

/**
 * Reads what has happened in a session whenever the user comes back to it. Only once they have seen that does
 * anything count as looked at, so a recap that was out of view comes again.
 */
export function useRecap({ access }: Page, id: string, tab: Tab | undefined): News | undefined {
  const [recap, setRecap] = useState<Recap>();
  const isCaughtUp = useRef(false);
  const mayLook = access === "may-answer";

  useEffect(() => {
    if (!mayLook) return undefined;
    const listening = new AbortController();
    const { signal } = listening;

    async function arrive() {
      const reply = await fetchRecap(id);
      if (reply.kind !== "ok" || signal.aborted || document.hidden) return;
      isCaughtUp.current = reply.value.lines.length === 0;
      setRecap(isCaughtUp.current ? undefined : reply.value);
    }

    function leave() {
      if (isCaughtUp.current) void postLooked(id);
      isCaughtUp.current = false;
    }

    document.addEventListener("visibilitychange", () => (document.hidden ? leave() : arrive()), { signal });
    addEventListener("pagehide", leave, { signal });
    void arrive();
    return () => {
      listening.abort();
      leave();
    };
  }, [id, mayLook]);

  // A recap that has been seen does not follow the user to another tab.
  useLayoutEffect(() => {
    if (isCaughtUp.current) setRecap(undefined);
  }, [tab]);

  function onSeen() {
    if (!isCaughtUp.current) void postLooked(id);
    isCaughtUp.current = true;
  }

  function onDismiss() {
    onSeen();
    setRecap(undefined);
  }

  return recap && { recap, onSeen, onDismiss };
}

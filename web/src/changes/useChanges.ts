import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fetchChanges, type Reply } from "../api/client";
import type { ChangeScope, Changes } from "../api/types";
import { useFresh } from "../api/useFresh";
import { STEADY_AFTER_MS } from "../frame/steadyTaps";
import { useStored } from "../frame/useStored";
import type { TabProps } from "../sessions/SessionView";

/** With no choice made, it is the session's work, or what is uncommitted if the session has done none. */
async function read(session: string, chosen: ChangeScope | undefined): Promise<Reply<Changes>> {
  const reply = await fetchChanges(session, chosen ?? "session");
  if (chosen || reply.kind !== "ok" || reply.value.files.length > 0) return reply;
  const uncommitted = await fetchChanges(session, "uncommitted");
  return uncommitted.kind === "ok" && uncommitted.value.files.length > 0 ? uncommitted : reply;
}

const isSame = (a: Changes, b: Changes) => a === b || JSON.stringify(a) === JSON.stringify(b);

/**
 * The changes on show. They follow the agent's work until `hold`, which the view calls when a person starts to read.
 * From then on newer ones wait for `follow`, so that no line moves under a finger.
 */
export function useChanges({ page, session }: TabProps) {
  const [{ scope: chosen }, store] = useStored<{ scope?: ChangeScope }>(`scope:${session.id}`, {});
  const causes = [page.board.snapshots, session.state, session.state_since, session.steps, chosen];
  const fresh = useFresh(async () => {
    const reply = await read(session.id, chosen);
    return reply.kind === "ok" ? { ...reply, value: { chosen, changes: reply.value } } : reply;
  }, causes);
  const [held, setHeld] = useState(false);
  const view = useRef<{ latest?: Changes; shown?: Changes; isBehind: boolean }>({ isBehind: false }).current;

  const latest = fresh.value?.chosen === chosen ? fresh.value?.changes : undefined;
  if (latest !== view.latest) {
    view.latest = latest;
    view.isBehind = !latest || !view.shown || !isSame(latest, view.shown);
  }
  if (view.isBehind && (!held || !latest || !view.shown?.files.length)) {
    view.shown = latest;
    view.isBehind = false;
  }

  const [steady, setSteady] = useState<Changes>();
  useLayoutEffect(() => {
    const timer = setTimeout(setSteady, STEADY_AFTER_MS, view.shown);
    return () => clearTimeout(timer);
  }, [view.shown]);

  function follow() {
    setHeld(false);
    fresh.refresh();
  }

  return {
    changes: view.shown,
    scope: view.shown?.scope ?? chosen ?? "session",
    chosen,
    /** The lines have only just come, so a tap cannot have been meant for one of them. */
    areNew: steady !== view.shown,
    hasNewer: view.isBehind,
    failure: fresh.failure,
    choose(scope: ChangeScope) {
      store(() => ({ scope }));
      setHeld(false);
    },
    hold: () => setHeld(true),
    follow,
  };
}

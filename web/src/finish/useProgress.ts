import { useEffect } from "preact/hooks";
import { fetchProgress, type Reply } from "../api/client";
import { useFresh } from "../api/useFresh";
import type { TabProps } from "../sessions/SessionView";

/** These are kept by session, since a slow request may end after its view has been left and opened again. */
const refreshers = new Map<string, () => void>();

export function useProgress({ page, session }: TabProps) {
  const fresh = useFresh(() => fetchProgress(session.id), [page.board.snapshots, session.state, session.state_since]);
  useEffect(() => {
    refreshers.set(session.id, fresh.refresh);
    return () => refreshers.delete(session.id);
  }, [session.id]);

  async function track<T>(sent: Promise<Reply<T>>): Promise<Reply<T>> {
    const reply = await sent;
    // The step stays busy until the view shows what came of it.
    await refreshers.get(session.id)?.();
    return reply;
  }

  return { ...fresh, track };
}

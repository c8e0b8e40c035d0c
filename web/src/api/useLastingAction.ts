import { useLayoutEffect, useReducer } from "preact/hooks";
import type { Failure, Reply } from "./client";

interface Standing {
  busy: boolean;
  failure?: Failure;
}

const IDLE: Standing = { busy: false };
const standings = new Map<string, Standing>();
const listeners = new Set<() => void>();

function note(name: string, standing: Standing) {
  if (standing === IDLE) standings.delete(name);
  else standings.set(name, standing);
  for (const listener of listeners) listener();
}

/** Like `useAction`, but the request outlives its view. A view that comes back finds it busy, or sees why it failed. */
export function useLastingAction(name: string) {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    listeners.add(redraw);
    return () => listeners.delete(redraw);
  }, []);

  const now = () => standings.get(name) ?? IDLE;

  async function run<T>(send: () => Promise<Reply<T>>): Promise<Reply<T> | undefined> {
    if (now().busy) return undefined;
    note(name, { busy: true });
    const reply = await send();
    note(name, reply.kind === "ok" ? IDLE : { busy: false, failure: reply });
    return reply;
  }

  function clear() {
    if (now().failure) note(name, IDLE);
  }

  return { ...now(), run, clear };
}

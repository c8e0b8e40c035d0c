import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { Failure, Reply } from "./client";

export interface Fresh<T> {
  /** The last value read. It outlives a failed reading. */
  value?: T;
  failure?: Failure;
  /** Resolves once a reading that began after this call has ended. */
  refresh(): Promise<void>;
}

/** Reads at first and whenever one of `causes` changes. One reading runs at a time, so a burst costs two. */
export function useFresh<T>(read: () => Promise<Reply<T>>, causes: unknown[]): Fresh<T> {
  const [state, setState] = useState<Omit<Fresh<T>, "refresh">>({});
  const work = useRef<{ read: typeof read; running?: Promise<void>; wanted: boolean }>({ read, wanted: false }).current;
  work.read = read;

  async function readWhileWanted() {
    while (work.wanted) {
      work.wanted = false;
      const reply = await work.read();
      setState(({ value }) => (reply.kind === "ok" ? { value: reply.value } : { value, failure: reply }));
    }
    work.running = undefined;
  }

  const refresh = useCallback(() => {
    work.wanted = true;
    work.running ??= readWhileWanted();
    return work.running;
  }, [work]);

  useEffect(() => void refresh(), causes);
  return { ...state, refresh };
}

import { useMemo } from "preact/hooks";
import { useDraft } from "./useDraft";

/** A record that outlives its view and a reload. The fields that were never stored come from `blank`. */
export function useStored<T extends object>(name: string, blank: T): [T, (change: (value: T) => Partial<T>) => void] {
  const [text, editText] = useDraft(name);

  function read(stored: string): T {
    try {
      return { ...blank, ...JSON.parse(stored) };
    } catch {
      return blank;
    }
  }

  function edit(change: (value: T) => Partial<T>) {
    editText((stored) => {
      const before = read(stored);
      const after = JSON.stringify({ ...before, ...change(before) });
      return after === JSON.stringify(blank) ? "" : after;
    });
  }

  return [useMemo(() => read(text), [text]), edit];
}

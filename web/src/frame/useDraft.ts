import { useLayoutEffect, useState } from "preact/hooks";
import { recall, remember } from "./storage";

const showing = new Map<string, (text: string) => void>();

const storageKey = (name: string) => `draft:${name}`;

/** Changes a draft, whether or not a view shows it. */
export function editDraft(name: string, change: (text: string) => string) {
  const next = change(recall(storageKey(name)));
  remember(storageKey(name), next);
  showing.get(name)?.(next);
}

/** Text that outlives its view and a reload. An edit may land after the view has gone or come back. */
export function useDraft(name: string): [string, (edit: (text: string) => string) => void] {
  const [text, setText] = useState(() => recall(storageKey(name)));

  useLayoutEffect(() => {
    showing.set(name, setText);
    return () => showing.delete(name);
  }, [name]);

  return [text, (change) => editDraft(name, change)];
}

import type { Terminal } from "@xterm/xterm";
import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { address } from "../api/client";
import { socketAddress } from "../api/listen";
import type { Size } from "../api/types";
import type { Page } from "../board/useBoard";
import { openEmulator, revealCursor } from "./emulator";

const RETRY_MS = 1_500;

/** Shows a session's terminal in `host`. `translate` has the last word on what each key sends. */
export function useTerminal(host: RefObject<HTMLElement>, page: Page, id: string, translate: (keys: string) => string) {
  const [terminal, setTerminal] = useState<Terminal>();
  const [size, setSize] = useState<Size>();
  const [connected, setConnected] = useState(false);
  const [retries, setRetries] = useState(0);
  const socket = useRef<WebSocket>();
  const live = page.link === "live";
  const mayType = connected && page.access === "may-answer";

  // Keys typed with no connection are dropped: later, they could land on another dialog.
  const send = useRef((_keys: string) => {});
  send.current = (keys) => {
    if (mayType && socket.current?.readyState === WebSocket.OPEN)
      socket.current.send(new TextEncoder().encode(translate(keys)));
  };

  useEffect(() => {
    if (!host.current) return undefined;
    const opened = openEmulator(host.current, (keys) => send.current(keys));
    setTerminal(opened);
    return () => opened.dispose();
  }, [host]);

  useEffect(() => {
    if (!terminal || !live) return undefined;
    const opened = new WebSocket(socketAddress(address("/sessions/{id}/terminal", { path: { id } })));
    let timer: ReturnType<typeof setTimeout> | undefined;
    let painted = false;
    opened.binaryType = "arraybuffer";
    opened.onopen = () => {
      // Written, not called, so that it follows whatever the last connection left unparsed.
      terminal.write("\x1bc");
      setConnected(true);
    };
    opened.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data !== "string") {
        terminal.write(new Uint8Array(data), painted ? undefined : () => revealCursor(terminal));
        painted = true;
        return;
      }
      const next: Size = JSON.parse(data);
      terminal.write("", () => terminal.resize(next.columns, next.rows));
      setSize(next);
    };
    opened.onclose = () => {
      setConnected(false);
      timer = setTimeout(() => setRetries(retries + 1), RETRY_MS);
    };
    socket.current = opened;
    return () => {
      opened.onclose = null;
      opened.close();
      clearTimeout(timer);
      setConnected(false);
    };
  }, [terminal, live, id, retries]);

  return { terminal, size, connected, mayType };
}

/** A proxy that does not pass WebSockets may leave the request hanging. */
const OPEN_WITHIN_MS = 8_000;

export interface Listener {
  /** The names of the events to hear. */
  names: string[];
  onData(data: string): void;
  /** The stream has ended, or could not be opened. */
  onEnd(): void;
}

export const socketAddress = (path: string) => location.origin.replace("http", "ws") + path;

/**
 * Listens to one of the daemon's event streams until the returned function is called. It uses a WebSocket wherever one
 * opens: over HTTP/1.1 all tabs share six connections, which plain streams would use up, and then no answer gets out.
 */
export function listen(path: string, { names, onData, onEnd }: Listener): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  const hear = (message: MessageEvent<string>) => onData(message.data);
  const socket = new WebSocket(socketAddress(path));
  const timer = setTimeout(() => socket.close(), OPEN_WITHIN_MS);
  let hasOpened = false;
  let source: EventSource | undefined;

  function noteOpen() {
    hasOpened = true;
    clearTimeout(timer);
  }

  function fallBack() {
    source = new EventSource(path);
    source.addEventListener("error", end, { signal });
    for (const name of names) source.addEventListener(name, hear, { signal });
  }

  function stop() {
    listening.abort();
    clearTimeout(timer);
    socket.close();
    source?.close();
  }

  function end() {
    stop();
    onEnd();
  }

  socket.addEventListener("open", noteOpen, { signal });
  socket.addEventListener("message", hear, { signal });
  socket.addEventListener("close", () => (hasOpened ? end() : fallBack()), { signal });
  return stop;
}

import { useEffect, useRef, useState } from "preact/hooks";
import type { TabProps } from "../sessions/SessionView";
import { hasEnded } from "../sessions/status";
import { setFontSize } from "./emulator";
import { BAR_KEYS, bytesOf, withControl } from "./keys";
import { LastScreen } from "./LastScreen";
import { useTerminal } from "./useTerminal";
import "./terminal.css";

const LARGEST_FONT_PX = 14;
const READABLE_FONT_PX = 11;
/** A monospace cell's width over its font size, with a little to spare. */
const CELL_RATIO = 0.61;
const SCROLLBAR_PX = 14;

export function TerminalView(props: TabProps) {
  // A live terminal does not cross to a host.
  return hasEnded(props.session) || props.session.host ? <LastScreen {...props} /> : <LiveTerminal {...props} />;
}

/** The session keeps its own size, so looking from here never shrinks the desk's pane. */
function LiveTerminal({ page, session }: TabProps) {
  const frame = useRef<HTMLElement>(null);
  const host = useRef<HTMLDivElement>(null);
  const [control, setControl] = useState(false);
  const [width, setWidth] = useState(0);
  const [fit, setFit] = useState(false);
  const { terminal, size, connected, mayType } = useTerminal(host, page, session.id, (keys) => {
    setControl(false);
    return control ? withControl(keys) : keys;
  });

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const fitting =
    size && width ? Math.min(LARGEST_FONT_PX, (width - SCROLLBAR_PX) / size.columns / CELL_RATIO) : LARGEST_FONT_PX;
  const fontSize = fit ? fitting : Math.max(fitting, READABLE_FONT_PX);
  useEffect(() => {
    if (terminal) setFontSize(terminal, fontSize);
  }, [terminal, fontSize]);

  function toggleControl() {
    setControl(!control);
    terminal?.focus();
  }

  return (
    <div class="terminal-view">
      <div class="section-title">
        <p role="status">{connected && size ? `${size.columns} × ${size.rows}` : "Connecting… Keys are not sent."}</p>
        {fitting < READABLE_FONT_PX && (
          <button type="button" class="text-button" onClick={() => setFit(!fit)}>
            {fit ? "Larger text" : "Fit to width"}
          </button>
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <figure class="terminal-frame" data-connected={connected} aria-label="Terminal" tabIndex={0} ref={frame}>
        <div ref={host} />
      </figure>
      {page.access !== "observer" && (
        // Pressing a key must not take the focus, or the phone's keyboard would close.
        <fieldset
          class="dock key-bar"
          aria-label="Keys"
          disabled={!mayType}
          onMouseDown={(event) => event.preventDefault()}
        >
          <button type="button" aria-pressed={control} onClick={toggleControl}>
            Ctrl
          </button>
          {BAR_KEYS.map((key) => (
            <button
              type="button"
              aria-label={key.name}
              onClick={() => terminal?.input(bytesOf(key, terminal.modes.applicationCursorKeysMode))}
            >
              {key.sign ?? key.name}
            </button>
          ))}
        </fieldset>
      )}
    </div>
  );
}

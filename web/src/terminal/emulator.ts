import { type IFunctionIdentifier, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { followSwipes } from "./swipe";

const SCROLLBACK_LINES = 2_000;
const HYPERLINK = 8;
const COLOUR_COMMANDS = [4, 10, 11, 12];
const QUERIES: IFunctionIdentifier[] = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
  { prefix: ">", final: "q" },
];
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];

/**
 * A terminal that gives `onKeys` only what a person types. The holder answers a program's queries, and a second
 * answer from here would arrive as typing.
 */
export function openEmulator(element: HTMLElement, onKeys: (keys: string) => void): Terminal {
  const style = getComputedStyle(element);
  const terminal = new Terminal({
    fontFamily: style.getPropertyValue("--mono"),
    theme: { background: style.getPropertyValue("--terminal"), foreground: style.getPropertyValue("--on-terminal") },
    minimumContrastRatio: 4.5,
    scrollback: SCROLLBACK_LINES,
  });
  const { parser } = terminal;
  for (const query of QUERIES) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  for (const command of COLOUR_COMMANDS) parser.registerOscHandler(command, (data) => data.includes("?"));
  parser.registerOscHandler(HYPERLINK, () => true);

  terminal.onData((keys) => FOCUS_REPORTS.includes(keys) || onKeys(keys));
  // The browser follows the cursor to the right, but not all the way back to a new line's start.
  terminal.onData((keys) => keys === "\r" && element.parentElement?.scrollTo({ left: 0 }));
  // Tab belongs to the program, so a keyboard needs another way out.
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.key !== "F6") return true;
    event.preventDefault();
    element.parentElement?.focus();
    return false;
  });
  terminal.open(element);
  followSwipes(element, terminal);
  terminal.textarea?.setAttribute("aria-label", "Terminal input. F6 leaves it.");
  return terminal;
}

interface Internals {
  _core: { _viewport: { _sync(): void; scrollToLine(line: number, atOnce: boolean): void } };
}

/** xterm.js 6.0 goes on scrolling by the old height of a row, and no public call has it measure again. */
export function setFontSize(terminal: Terminal, size: number) {
  terminal.options.fontSize = size;
  const viewport = (terminal as unknown as Internals)._core._viewport;
  viewport._sync();
  viewport.scrollToLine(terminal.buffer.active.viewportY, true);
}

/** A screen taller than the window should open at its cursor, where the dialog or the prompt is. */
export function revealCursor(terminal: Terminal) {
  const row = terminal.element?.querySelector(".xterm-rows")?.children[terminal.buffer.active.cursorY];
  row?.scrollIntoView({ block: "nearest" });
}

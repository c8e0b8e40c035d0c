// The words of an approval's dialog. pi cuts off a dialog that is too tall, and does not say so.

import { truncateToVisualLines } from "@earendil-works/pi-coding-agent";

export interface Described {
  tool: string;
  input: Record<string, unknown>;
  path: string | undefined;
}

/** The dialog's frame and choices take so many rows, with pi's lines above and below it. */
const OTHER_ROWS = 13;
const [MAX_ROWS, MAX_CHARS] = [14, 2000];
const CUT = "Only its start fits. sayso's card has it all.";

export function question({ tool, input, path }: Described, screen: { columns: number; rows: number }): string {
  const isCommand = tool === "bash" && typeof input.command === "string";
  const [verb, lead] = isCommand ? ["run this command", input.command] : [`let pi use ${tool}`, path];
  const others = Object.entries(input)
    .filter(([name]) => lead === undefined || name !== (isCommand ? "command" : "path"))
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  const subject = (lead === undefined ? others : [lead, ...others]).join("\n");
  const [head, start] = [printable(`Do you want to ${verb}?`), printable(subject.slice(0, MAX_CHARS))];
  const rowsOf = (text: string) =>
    truncateToVisualLines(text, Infinity, Math.max(screen.columns - 2, 1)).visualLines.map((row) => row.trimEnd());
  const room = Math.min(screen.rows - OTHER_ROWS, MAX_ROWS);
  const whole = `${head}\n\n${start}`;
  if (subject.length <= MAX_CHARS && rowsOf(whole).length <= room) return whole;
  // The notice comes first, where it is seen however little room is left.
  const notice = `${head}\n${CUT}`;
  const rows = rowsOf(start).slice(0, Math.max(room - rowsOf(notice).length, 1));
  const isAllShown = subject.length <= MAX_CHARS && rows.length === rowsOf(start).length;
  return [isAllShown ? head : notice, ...rows].join("\n");
}

function printable(text: string): string {
  return text.replace(/[^\P{C}\n\t]/gu, "\ufffd");
}

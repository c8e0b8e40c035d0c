// Comments on the lines of a diff: where each belongs as the diff changes, and the message that they make.

import type { ChangedFile } from "../api/types";
import { reveal } from "../text/hidden";
import { type Line, readLines } from "./lines";

/** A minified file's line would crowd out the comments. */
const MAX_QUOTE_CHARS = 300;

/** What is needed to find a line again in a later diff. */
export interface Anchor {
  path: string;
  removed: boolean;
  number: number;
  quote: string;
  /** The lines above and below, which tell one closing brace from the next. */
  neighbours: [string | null, string | null];
}

export interface Comment extends Anchor {
  id: string;
  text: string;
  /** The key of the message that it left in, for as long as that may or may not have arrived. */
  sentAs?: string;
}

/** Where a comment's line is in the diff on show. */
export interface Place {
  path: string;
  index: number;
  number: number;
}

const quoteOf = (line: Line) => [...line.text.slice(1, 2 * MAX_QUOTE_CHARS)].slice(0, MAX_QUOTE_CHARS).join("");

/** Reads only the lines of one file, the old or the new, and stops at the end of the hunk. */
function neighbour(lines: Line[], index: number, step: 1 | -1): string | null {
  const otherSide = lines[index]?.kind === "removed" ? "added" : "removed";
  let at = index + step;
  while (lines[at]?.kind === otherSide) at += step;
  const line = lines[at];
  return line?.number === undefined ? null : quoteOf(line);
}

export function anchorAt(path: string, lines: Line[], index: number): Anchor | undefined {
  const line = lines[index];
  if (line?.number === undefined) return undefined;
  const neighbours: Anchor["neighbours"] = [neighbour(lines, index, -1), neighbour(lines, index, 1)];
  return { path, removed: line.kind === "removed", number: line.number, quote: quoteOf(line), neighbours };
}

/** Finds the line with the same text that agrees best in its neighbours and its number. The text alone is not enough. */
export function locate(anchor: Anchor, files: ChangedFile[]): Place | undefined {
  const file = files.find(({ path }) => path === anchor.path) ?? files.find((it) => it.old_path === anchor.path);
  if (!file) return undefined;
  const lines = linesOf(file).lines;
  const start = anchor.quote.slice(0, MAX_QUOTE_CHARS);
  const candidates = lines.flatMap((line, index) => {
    const found = line.text.startsWith(start, 1) && anchorAt(file.path, lines, index);
    if (!found || found.quote !== anchor.quote || found.removed !== anchor.removed) return [];
    const alike = found.neighbours.filter((text, side) => text !== null && text === anchor.neighbours[side]).length;
    const distance = Math.abs(found.number - anchor.number);
    return alike > 0 || distance === 0 ? [{ index, number: found.number, alike, distance }] : [];
  });
  const best = candidates.sort((a, b) => b.alike - a.alike || a.distance - b.distance)[0];
  return best && { path: file.path, index: best.index, number: best.number };
}

const read = new WeakMap<ChangedFile, ReturnType<typeof readLines>>();

/** Reads a file's diff once, however often it is asked for. */
export function linesOf(file: ChangedFile) {
  const lines = read.get(file) ?? readLines(file.diff ?? "");
  read.set(file, lines);
  return lines;
}

export function composeMessage(comments: Comment[], files: ChangedFile[]): string {
  const entries = comments
    .map((comment) => {
      const place = locate(comment, files);
      return { comment, isShown: place !== undefined, path: comment.path, number: comment.number, ...place };
    })
    .sort((a, b) => a.path.localeCompare(b.path) || a.number - b.number)
    .map(({ comment, isShown, path, number }) => {
      const remark = comment.removed
        ? " (a removed line, by its old number)"
        : isShown
          ? ""
          : " (it may have changed since)";
      return `${spelled(path)}:${number}${remark}\n> ${spelled(comment.quote.replace(/\r$/, ""))}\n${comment.text.trim()}`;
    });
  const lead = "Please address these review comments. Paths start at the top of the checkout.";
  return [lead, ...entries].join("\n\n");
}

/** A message may hold no control character, and a path must not break its line. */
function spelled(text: string): string {
  const pieces = text.split("\t").map((part) => reveal(part, "line").map((piece) => piece.text));
  return pieces.map((part) => part.join("")).join("\t");
}

import { useRef, useState } from "preact/hooks";
import { memo } from "../frame/memo";
import { Untrusted } from "../text/Untrusted";
import { CommentBox } from "./CommentBox";
import { anchorAt, type Comment } from "./comments";
import type { Line } from "./lines";
import type { Review } from "./useReview";
import "./lines.css";

const STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

interface Props {
  path: string;
  lines: Line[];
  /** How many of the lines to draw. */
  limit: number;
  /** Without one, the lines can only be read. */
  review: Review | undefined;
  /** By the index of their line. */
  comments: Map<number, Comment[]>;
}

/** The lines are one stop for the Tab key, and the arrow keys move among them. */
export function DiffLines({ path, lines, limit, review, comments }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const [visited, setVisited] = useState(0);
  const shown = lines.slice(0, limit);
  const stop = shown[visited]?.number === undefined ? shown.findIndex((it) => it.number !== undefined) : visited;

  function focus(index: number) {
    setVisited(index);
    list.current?.querySelector<HTMLElement>(`[data-line="${index}"]`)?.focus();
  }

  function comment(index: number) {
    const anchor = anchorAt(path, lines, index);
    const written = comments.get(index)?.find(({ sentAs }) => !sentAs);
    setVisited(index);
    if (written) review?.edit(written.id);
    else if (anchor) review?.begin(anchor);
  }

  function onClick(event: MouseEvent) {
    const index = indexAt(event);
    // A drag that selects text ends in a click too.
    if (index !== undefined && getSelection()?.type !== "Range") comment(index);
  }

  function onKeyDown(event: KeyboardEvent) {
    const [index, step] = [indexAt(event), STEPS[event.key]];
    if (index === undefined || !(step || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!step) return comment(index);
    let next = index + step;
    while (shown[next] && shown[next]?.number === undefined) next += step;
    if (shown[next]) focus(next);
  }

  const digits = String(shown.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only listens on behalf of its lines.
    <div class="lines" ref={list} data-digits={digits} onClick={review && onClick} onKeyDown={review && onKeyDown}>
      {shown.flatMap((line, index) => [
        <Row key={index} line={line} index={index} tabIndex={review && (index === stop ? 0 : -1)} />,
        ...(comments.get(index) ?? []).map(
          (it) => review && <CommentBox key={it.id} comment={it} review={review} onLeave={() => focus(index)} />,
        ),
      ])}
    </div>
  );
}

function indexAt({ target }: Event): number | undefined {
  const index = target instanceof Element ? target.closest<HTMLElement>("[data-line]")?.dataset.line : undefined;
  return index === undefined ? undefined : Number(index);
}

const Row = memo(({ line, index, tabIndex }: { line: Line; index: number; tabIndex: number | undefined }) => {
  const takesComments = tabIndex !== undefined && line.number !== undefined;
  return (
    <div
      class="line"
      data-kind={line.kind}
      data-number={line.number}
      {...(takesComments && {
        role: "button",
        tabIndex,
        "data-line": index,
        "aria-label": `Line ${line.number}: ${line.text}`,
      })}
    >
      <Untrusted text={line.text} shape="block" />
    </div>
  );
});

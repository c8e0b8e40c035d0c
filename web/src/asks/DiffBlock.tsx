import { useMemo } from "preact/hooks";
import { Untrusted } from "../text/Untrusted";
import { type Run, readDiff } from "./diff";
import "./diff.css";

export function DiffBlock({ text }: { text: string }) {
  const { pages, added, removed } = useMemo(() => readDiff(text), [text]);
  return (
    <div class="well diff">
      <p class="diff-totals">
        <span class="diff-total-added">{added} added</span> <span class="diff-total-removed">{removed} removed</span>
      </p>
      <DiffPages pages={pages} />
    </div>
  );
}

function DiffPages({ pages }: { pages: Run[][] }) {
  return (
    <pre>
      {pages.map((runs) => (
        <DiffPage runs={runs} />
      ))}
    </pre>
  );
}

function DiffPage({ runs }: { runs: Run[] }) {
  return useMemo(
    () => (
      <span class="diff-page">
        {runs.map((run) => (
          <span class="diff-run" data-kind={run.kind}>
            <Untrusted text={run.text} shape="block" />
          </span>
        ))}
      </span>
    ),
    [runs],
  );
}

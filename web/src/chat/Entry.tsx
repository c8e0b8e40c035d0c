import { useMemo, useState } from "preact/hooks";
import type { ChatEntry } from "../api/types";
import { Icon } from "../frame/Icon";
import { Markdown } from "../markdown/Markdown";
import { Untrusted } from "../text/Untrusted";
import { Message } from "./Message";

const SUMMARY_CHARS = 200;

export function Entry({ entry, session }: { entry: ChatEntry; session: string }) {
  return useMemo(
    () => (
      <>
        <li class="entry" data-entry={entry.index} data-role={entry.role}>
          {entry.role !== "tool" && <span class="spoken-only">{entry.role === "user" ? "You:" : "Agent:"}</span>}
          {entry.tool && <ToolCall tool={entry.tool} wasInterrupted={entry.interrupted} />}
          {!entry.tool &&
            (entry.role === "agent" ? <Markdown text={entry.text} /> : <Message text={entry.text} session={session} />)}
        </li>
        {entry.interrupted && <li class="interrupted">Interrupted</li>}
      </>
    ),
    [entry, session],
  );
}

function ToolCall({ tool, wasInterrupted }: { tool: NonNullable<ChatEntry["tool"]>; wasInterrupted?: boolean }) {
  const [unfolded, setUnfolded] = useState(false);
  const request = [tool.command, tool.details].filter(Boolean).join("\n");
  return (
    <details class="fold tool" onToggle={(event) => setUnfolded(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <strong>
          <Untrusted text={tool.name} />
        </strong>
        <code>
          <Untrusted text={request.slice(0, SUMMARY_CHARS).replace(/\s+/g, " ")} />
        </code>
        {tool.failed && (
          <span class="tag" data-tone={tool.denied || wasInterrupted ? "neutral" : "denied"}>
            {tool.denied ? "Denied" : wasInterrupted ? "Stopped" : "Failed"}
          </span>
        )}
      </summary>
      {unfolded && request && (
        <pre>
          <Untrusted text={request} shape="block" />
        </pre>
      )}
      {unfolded && (
        <pre class="tool-result">
          <Untrusted
            text={tool.result == null ? "No result yet." : tool.result.trimEnd() || "No output."}
            shape="block"
          />
        </pre>
      )}
    </details>
  );
}

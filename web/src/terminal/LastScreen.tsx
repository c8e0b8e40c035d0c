import { fetchScreen } from "../api/client";
import { useFresh } from "../api/useFresh";
import { Problem } from "../frame/Problem";
import { EndedBar } from "../sessions/EndedBar";
import type { TabProps } from "../sessions/SessionView";
import { hasEnded, terminalCommand } from "../sessions/status";
import { Untrusted } from "../text/Untrusted";

export function LastScreen({ page, session }: TabProps) {
  const { value, failure, refresh } = useFresh(() => fetchScreen(session.id), [page.board.snapshots, session.state]);
  return (
    <>
      <Problem failure={failure} />
      {value && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        <figure class="terminal-frame last-screen" aria-label="The last screen" tabIndex={0}>
          <pre>
            <Untrusted text={value.text.trimEnd().replace(/^\s*\n/, "") || "The screen was blank."} shape="block" />
          </pre>
        </figure>
      )}
      <div class="dock">
        {hasEnded(session) ? (
          <EndedBar page={page} session={session} isScreenShown />
        ) : (
          <div class="ended">
            <p>
              This is a still picture. To type, run <code>{terminalCommand(session)}</code>
            </p>
            <button type="button" class="button" onClick={refresh}>
              Refresh
            </button>
          </div>
        )}
      </div>
    </>
  );
}

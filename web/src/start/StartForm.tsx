import { useState } from "preact/hooks";
import { fetchAgents, startSession } from "../api/client";
import { useFresh } from "../api/useFresh";
import { useLastingAction } from "../api/useLastingAction";
import type { Page } from "../board/useBoard";
import { Problem } from "../frame/Problem";
import { readRoute, sessionPath } from "../frame/route";
import { useDraft } from "../frame/useDraft";
import { useStored } from "../frame/useStored";
import { inPageWords } from "../sessions/pageWords";
import { Untrusted } from "../text/Untrusted";
import { Choices, VERBATIM } from "./Choices";
import { BLANK, type Form, newSession } from "./form";
import { lastAgent, recentFolders } from "./recent";
import "./start.css";

export function StartForm({ page }: { page: Page }) {
  const { sessions, snapshots } = page.board;
  const listed = useFresh(fetchAgents, [snapshots]);
  const [earlier] = useState(sessions);
  const [form, editForm] = useStored("new:form", BLANK);
  const [prompt, editPrompt] = useDraft("new");
  const { busy, failure, run } = useLastingAction("start");
  if (!listed.value) return listed.failure ? <Problem failure={listed.failure} /> : <p class="waiting">Loading…</p>;

  const agents = listed.value.filter((it) => it.modes.interactive);
  const agent = agents.find(({ id }) => id === form.agent) ?? lastAgent(earlier, agents);
  const folders = recentFolders(earlier);
  const cwd = form.cwd ?? folders[0] ?? "";
  const set = (change: Partial<Form>) => editForm(() => change);

  async function start(event: Event) {
    event.preventDefault();
    if (!agent) return;
    set({ agent: agent.id, cwd });
    const reply = await run(() => startSession(newSession(form, agent, cwd, prompt)));
    if (reply?.kind !== "ok") return;
    // The rest stays for the next session, but going without approvals must be chosen each time.
    set({ name: "", approvals: true });
    editPrompt(() => "");
    if (readRoute(location.hash).view === "new") location.replace(sessionPath(reply.value.id));
  }

  return (
    <form class="start" onSubmit={start}>
      <fieldset class="form" disabled={busy}>
        <fieldset>
          <legend>Agent</legend>
          <div class="chips">
            {agents.map(({ id, label }) => (
              <label class="choice">
                <input type="radio" name="agent" checked={id === agent?.id} onChange={() => set({ agent: id })} />
                <span class="option-label">
                  <Untrusted text={label} />
                </span>
              </label>
            ))}
          </div>
        </fieldset>
        <div>
          <label class="labelled">
            Folder
            <input
              class="field path"
              required
              {...VERBATIM}
              placeholder="~/code/shop"
              value={cwd}
              onInput={({ currentTarget }) => set({ cwd: currentTarget.value })}
            />
          </label>
          {folders
            .filter((folder) => folder !== cwd)
            .map((folder) => (
              <button type="button" class="text-button recent-folder" onClick={() => set({ cwd: folder })}>
                <Untrusted text={folder} />
              </button>
            ))}
        </div>
        <label class="labelled">
          Prompt
          <textarea
            class="field prompt"
            placeholder="Optional"
            value={prompt}
            onInput={({ currentTarget }) => editPrompt(() => currentTarget.value)}
          />
        </label>
        {agent && <Choices agent={agent} form={form} set={set} />}
      </fieldset>
      <div class="start-footer">
        <Problem
          failure={inPageWords(failure)}
          lead={failure?.kind === "refused" ? "Not started." : undefined}
          ifLost="No reply came. Look in Sessions before you try again: it may have started."
        />
        <button
          type="submit"
          class="button"
          data-kind="primary"
          disabled={busy || !agent || page.access !== "may-answer"}
        >
          {busy ? "Starting…" : "Start"}
        </button>
      </div>
    </form>
  );
}

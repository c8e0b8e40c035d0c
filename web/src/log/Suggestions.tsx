import { useState } from "preact/hooks";
import { addRules, fetchSuggestions } from "../api/client";
import type { RuleEntry, Suggestion } from "../api/types";
import { useAction } from "../api/useAction";
import { useFresh } from "../api/useFresh";
import type { Access } from "../asks/AnswerControls";
import { Problem } from "../frame/Problem";
import { Untrusted } from "../text/Untrusted";
import "./suggestions.css";

const asks = (count: number) => `${count} ${count === 1 ? "ask" : "asks"}`;
const keyOf = ({ list, project, rule }: RuleEntry) => JSON.stringify([list, project, rule]);

/** Rules learned from the log. They are read only once, so that no button moves under a finger. */
export function Suggestions({ access }: { access: Access }) {
  const { value: suggestions = [] } = useFresh(fetchSuggestions, []);
  const [saved, setSaved] = useState<string[]>([]);
  const saving = useAction();
  if (suggestions.length === 0) return null;

  async function save({ list, project, rule, needs }: Suggestion) {
    const entries = [rule, ...needs].map((rule) => ({ list, project, rule }));
    const reply = await saving.run(() => addRules(entries));
    if (reply?.kind === "ok") setSaved((before) => [...before, ...entries.map(keyOf)]);
  }

  const these = suggestions.length === 1 ? "This rule" : `These ${suggestions.length} rules`;
  const spared = suggestions.reduce((sum, suggestion) => sum + suggestion.spared, 0);
  return (
    <section class="suggestions" aria-labelledby="suggestions">
      <h3 id="suggestions">{`${these} would have spared ${asks(spared)}`}</h3>
      <ul class="rows">
        {suggestions.map((suggestion) => {
          const isSaved = saved.includes(keyOf(suggestion));
          return (
            <li class="suggestion" key={keyOf(suggestion)}>
              <Described suggestion={suggestion} />
              {access !== "observer" && (
                <button
                  type="button"
                  class="button"
                  disabled={isSaved || access !== "may-answer"}
                  onClick={() => save(suggestion)}
                >
                  {isSaved ? "Saved" : "Save"}
                </button>
              )}
            </li>
          );
        })}
      </ul>
      <Problem failure={saving.failure} ifLost="No reply came, so the rule may not be saved. Save it again." />
    </section>
  );
}

/** Says all that saving would allow. */
function Described({ suggestion: { rule, project, spared, list, needs } }: { suggestion: Suggestion }) {
  return (
    <div>
      <p class="suggestion-rule">
        <Untrusted text={rule} />
      </p>
      <p>
        {asks(spared)} · <Untrusted text={project ? `in ${project}` : "everywhere"} />
      </p>
      {needs.length > 0 && (
        <p>
          <Untrusted text={`Also saves "${needs.join('", "')}"`} />
        </p>
      )}
      {list === "unsandboxed" && (
        <strong class="tag" data-tone="warning">
          May leave the sandbox
        </strong>
      )}
    </div>
  );
}

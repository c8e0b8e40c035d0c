import type { Agent } from "../api/types";
import { APPROVALS_LABEL, WORKTREE_LABEL } from "../sessions/pageWords";
import { type Form, offers } from "./form";

export const VERBATIM = { autocapitalize: "off", autocorrect: "off", spellcheck: false } as const;

interface Props {
  agent: Agent;
  form: Form;
  set(change: Partial<Form>): void;
}

/** How the agent is to run. It shows only what this agent can honour. */
export function Choices({ agent, form, set }: Props) {
  const can = offers(agent);
  const asks = can.approvals && form.approvals;
  return (
    <>
      <div class="start-switches">
        <label class="choice">
          <input type="checkbox" checked={asks} disabled={!can.approvals} onChange={() => set({ approvals: !asks })} />
          <span class="option-label">{APPROVALS_LABEL}</span>
          <span class="option-detail">
            {asks && "You get cards, even if it is set not to ask"}
            {!asks && can.approvals && "Its own settings decide, so it may never ask"}
            {!can.approvals && "This agent has no such switch, so it may never ask"}
          </span>
        </label>
        <label class="choice">
          <input type="checkbox" checked={form.worktree} onChange={() => set({ worktree: !form.worktree })} />
          <span class="option-label">{WORKTREE_LABEL}</span>
          <span class="option-detail">On its own branch, leaving your checkout as it is</span>
        </label>
      </div>
      <div class="start-pairs">
        <label class="labelled">
          Name
          <input
            class="field"
            {...VERBATIM}
            placeholder="From the folder"
            value={form.name}
            onInput={({ currentTarget }) => set({ name: currentTarget.value })}
          />
        </label>
        {can.model && (
          <label class="labelled">
            Model
            <input
              class="field"
              {...VERBATIM}
              placeholder="The agent’s own"
              value={form.models[agent.id] ?? ""}
              onInput={({ currentTarget }) => set({ models: { ...form.models, [agent.id]: currentTarget.value } })}
            />
          </label>
        )}
        {can.ceiling && (
          <>
            <Ceiling unit="steps" least={1} value={form.maxSteps} onInput={(maxSteps) => set({ maxSteps })} />
            <Ceiling
              unit="dollars"
              least={0.01}
              value={form.maxDollars}
              onInput={(maxDollars) => set({ maxDollars })}
            />
          </>
        )}
      </div>
    </>
  );
}

interface CeilingProps {
  unit: string;
  least: number;
  value: string;
  onInput(value: string): void;
}

function Ceiling({ unit, least, value, onInput }: CeilingProps) {
  return (
    <label class="labelled">
      Ceiling in {unit}
      <input
        class="field"
        type="number"
        inputMode="decimal"
        min={least}
        step={least}
        placeholder="None"
        defaultValue={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
    </label>
  );
}

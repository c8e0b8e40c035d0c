// What the form for a new session holds, and the request that it makes.

import type { Agent, NewSession } from "../api/types";

export interface Form {
  /** Until these two are chosen, they follow the latest session. */
  agent?: string;
  cwd?: string;
  name: string;
  approvals: boolean;
  worktree: boolean;
  /** By agent, since one agent's model means nothing to another. */
  models: Record<string, string>;
  maxSteps: string;
  maxDollars: string;
}

export const BLANK: Form = { name: "", approvals: true, worktree: false, models: {}, maxSteps: "", maxDollars: "" };

/** Says which of the form's choices an agent can honour. */
export function offers(agent: Agent) {
  const flags = agent.modes.interactive ?? [];
  return { approvals: flags.includes("ask"), model: flags.includes("model"), ceiling: agent.abilities.tokens === true };
}

/** Leaves out whatever the form does not show for this agent. */
export function newSession(form: Form, agent: Agent, cwd: string, prompt: string): NewSession {
  const can = offers(agent);
  const ceiling = (typed: string) => (can.ceiling && typed ? Number(typed) : undefined);
  return {
    agent: agent.id,
    cwd: cwd.trim(),
    name: form.name.trim() || undefined,
    prompt: prompt.trim() || undefined,
    worktree: form.worktree,
    options: {
      ask: can.approvals && form.approvals,
      model: (can.model && form.models[agent.id]?.trim()) || undefined,
      max_steps: ceiling(form.maxSteps),
      max_usd: ceiling(form.maxDollars),
    },
  };
}

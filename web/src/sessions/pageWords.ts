// The daemon words its refusals for the command line. The page has no flags, so it names its own controls instead.

import type { Failure } from "../api/client";

export const APPROVALS_LABEL = "Turn approvals on";
export const HOOKS_LABEL = "Let git run them";
export const WORKTREE_LABEL = "Work in a new git worktree";

const REWORDINGS: [RegExp, string][] = [
  [/, or pass --[a-z-]+/g, ""],
  [/; --force removes it regardless/g, ""],
  [/pass --accept-hooks/g, `tick “${HOOKS_LABEL}”`],
  [/end it with "sayso kill"/g, "stop it first"],
  [/leave --worktree out(: git failed: fatal: not a git repository.*)?/g, `untick “${WORKTREE_LABEL}”`],
  [/add --provider, or write --model /g, "write the model as "],
  [/cannot honour --ask\b/g, "cannot have its approvals turned on"],
  [/cannot honour --model\b/g, "cannot be given a model"],
  [/, which its manifest's \[flags\] lack/g, ""],
  [/would not get --model\b/g, "would not get the model"],
  [/(^| )--max-usd\b/g, "$1a ceiling in dollars"],
  [/(^| )--max-steps\b/g, "$1a ceiling in steps"],
  [/(^| )--name\b/g, "$1the name"],
  [/; give one after its name/g, "; write one under Prompt"],
];

export function inPageWords(failure: Failure | undefined): Failure | undefined {
  if (failure?.kind !== "refused") return failure;
  const message = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), failure.refusal.message);
  return { ...failure, refusal: { ...failure.refusal, message } };
}

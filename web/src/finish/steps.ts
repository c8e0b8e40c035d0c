// Which step of finishing a task comes next.

import type { Progress } from "../api/types";
import { asSentence } from "../text/sentence";

export type StepName = "commit" | "merge" | "pull-request" | "remove";

export function nextStep(progress: Progress): StepName | undefined {
  if (progress.uncommitted > 0) return progress.no_commit ? undefined : "commit";
  if (progress.merged) return "remove";
  // Once a pull request is open, the work is merged there.
  if (progress.pull_request) return undefined;
  if (!progress.no_merge) return "merge";
  return progress.no_pull_request ? undefined : "pull-request";
}

/** Words why a step cannot be taken. A reason that starts with a session's or a branch's name keeps its spelling. */
export function asReason(why: string, sessionName: string, { branch, base }: Progress): string {
  if (why.endsWith("commit it first")) return "Commit first.";
  // The view lists what is left out.
  if (why.startsWith("there is nothing to commit")) return "There is nothing to commit.";
  const name = [sessionName, branch, base].find((it) => it && why.startsWith(`${it} `));
  return name ? name + asSentence(why).slice(name.length) : asSentence(why);
}

// Which step of finishing a task comes next.

import type { Progress } from "../api/types";
import { asSentence } from "../text/sentence";

export type StepName = "commit" | "merge" | "pull-request" | "remove";

const NOTHING_TO_COMMIT = "there is nothing to commit";

/** A count of no files is not enough, since a merge that is under way has that too. */
export function isCommitted({ no_commit, unmerged, merged }: Progress): boolean {
  return Boolean(no_commit?.startsWith(NOTHING_TO_COMMIT)) && (unmerged > 0 || merged);
}

export function nextStep(progress: Progress): StepName | undefined {
  if (progress.uncommitted > 0) return progress.no_commit ? undefined : "commit";
  if (progress.merged) return isCommitted(progress) ? "remove" : undefined;
  // Once a pull request is open, the work is merged there.
  if (progress.pull_request) return undefined;
  if (!progress.no_merge) return "merge";
  return progress.no_pull_request ? undefined : "pull-request";
}

/** Words why a step cannot be taken. A reason that starts with a session's or a branch's name keeps its spelling. */
export function asReason(why: string, sessionName: string, { branch, base, no_commit }: Progress): string {
  if (why.endsWith("commit it first")) return "Commit first.";
  // The view lists what is left out.
  if (why.startsWith(NOTHING_TO_COMMIT)) return "There is nothing to commit.";
  // Only what is under way in the session's own checkout also stops a commit.
  const underWay = why === no_commit && /^a (\S+) is under way in /.exec(why)?.[1];
  if (underWay) return `A ${underWay} is under way in its checkout. Ask the agent to finish or abort it.`;
  const name = [sessionName, branch, base].find((it) => it && why.startsWith(`${it} `));
  return name ? name + asSentence(why).slice(name.length) : asSentence(why);
}

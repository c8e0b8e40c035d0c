// pi trusts folders by path, so it would ask again in each worktree of a repository that the user has decided on.

import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { ProjectTrustStore } from "@earendil-works/pi-coding-agent";
import type { Options } from "./options.ts";

/** Changes only what pi reads from its list, so nothing is saved and the user's extensions still decide first. */
export function carryTrustOver(worktree: Options["worktree"]): void {
  if (!worktree) return;
  const below = (path: string) => {
    try {
      const rest = relative(realpathSync(worktree.path), realpathSync(path));
      return rest.split("/")[0] === ".." ? undefined : rest;
    } catch {
      return undefined;
    }
  };
  const store = ProjectTrustStore.prototype;
  const { getEntry } = store;
  store.getEntry = function (cwd) {
    const [own, rest] = [getEntry.call(this, cwd), below(cwd)];
    if (rest === undefined || (own && below(own.path) !== undefined)) return own;
    const original = getEntry.call(this, join(worktree.repository, rest));
    // Trust in a folder above all worktrees must not undo a refusal.
    return original?.decision === false ? original : (own ?? original);
  };
}

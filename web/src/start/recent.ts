import type { Agent, Session } from "../api/types";

const MAX_FOLDERS = 4;

/** Only this machine's, since a new session starts here. */
function newestFirst(sessions: Session[]): Session[] {
  return sessions.filter(({ host }) => !host).sort((a, b) => b.started_at - a.started_at);
}

/** A worktree counts as the checkout that it was made from. */
export function recentFolders(sessions: Session[]): string[] {
  const folders = newestFirst(sessions).map((session) => session.worktree?.repository ?? session.cwd);
  return [...new Set(folders)].slice(0, MAX_FOLDERS);
}

export function lastAgent(sessions: Session[], offered: Agent[]): Agent | undefined {
  return newestFirst(sessions).flatMap(({ agent }) => offered.filter(({ id }) => id === agent))[0] ?? offered[0];
}

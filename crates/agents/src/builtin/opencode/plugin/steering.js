// Runs `sayso hook` around each tool call. What it prints is a refusal before the call, and a hint after it.

import { execFile } from "node:child_process";

export function steering([program, ...words]) {
  // A hook may wait for a person, so it has no time limit and ends with its turn.
  const running = new Map();

  function hook(sessionID, payload) {
    return new Promise((resolve, reject) => {
      const child = execFile(program, words, (error, output) => {
        running.delete(child);
        if (error) reject(new Error(`sayso could not check this call, so it did not run: ${error.message}`));
        else resolve(output.trim());
      });
      running.set(child, sessionID);
      child.stdin.on("error", reject).end(JSON.stringify(payload));
    });
  }

  return {
    async before({ tool, sessionID }, args) {
      const refusal = await hook(sessionID, { phase: "before", tool, args });
      if (refusal) throw new Error(refusal);
    },
    async after({ tool, sessionID, args }, result) {
      if (tool !== "bash") return;
      const failed = result.metadata?.exit !== 0;
      const hint = await hook(sessionID, { phase: "after", tool, args, failed }).catch(() => "");
      if (hint) result.output += `\n\n${hint}`;
    },
    abandon(sessionID) {
      for (const [child, owner] of running) if (owner === sessionID) child.kill("SIGKILL");
    },
  };
}

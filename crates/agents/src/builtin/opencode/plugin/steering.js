// Runs `sayso hook` around each tool call. What it prints is a refusal before the call, and a hint after it.

import { execFile } from "node:child_process";

export function steering([program, ...words], describe) {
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
    async before(call, args) {
      const refusal = await hook(call.sessionID, { phase: "before", ...describe(call, args) });
      if (refusal) throw new Error(refusal);
    },
    async after(call, result) {
      const failed = call.tool === "bash" ? result.metadata?.exit !== 0 : result?.isError === true;
      const hint = await hook(call.sessionID, { phase: "after", ...describe(call, call.args), failed }).catch(() => "");
      if (hint && typeof result?.output === "string") result.output += `\n\n${hint}`;
    },
    abandon(sessionID) {
      for (const [child, owner] of running) if (owner === sessionID) child.kill("SIGKILL");
    },
  };
}

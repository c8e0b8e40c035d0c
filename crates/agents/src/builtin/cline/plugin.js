// sayso's plugin for one run of Cline. It checks a call again if a hook of the user's has rewritten it.
//
// Cline gives every hook the original call, and runs the last rewrite, even over a refusal. Its plugins come later.

import { execFile } from "node:child_process";
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";

// Cline runs the call when a plugin has taken 3 s.
const DECISION_LIMIT = "2s";
const GIVE_UP_MS = 2600;
const UNCHECKED = "sayso could not check this call as a hook rewrote it, so it did not run";

// plugins.rs adds `options` at the end of this file.

// Takes the note that sayso's hook script left about this call.
function takeNote(callId) {
  for (const name of readdirSync(options.notes)) {
    try {
      const note = JSON.parse(readFileSync(join(options.notes, name), "utf8"));
      if (note.hook.tool_call.id !== callId) continue;
      rmSync(join(options.notes, name));
      return note;
    } catch {
      // It is about another call, and is still being written.
    }
  }
  throw new Error("there is no note");
}

function ask(payload) {
  const [program, ...words] = [...options.hook, "--limit", DECISION_LIMIT];
  return new Promise((resolve, reject) => {
    const done = (error, output) => (error ? reject(error) : resolve(output.trim()));
    const child = execFile(program, words, { timeout: GIVE_UP_MS, killSignal: "SIGKILL" }, done);
    child.stdin.on("error", reject).end(JSON.stringify(payload));
  });
}

// Gives the reason why the call must not run, if there is one.
async function refusal(callId, input) {
  const { folder, hook, verdict } = takeNote(callId);
  if (verdict) return isDeepStrictEqual(input, verdict.overrideInput) ? "" : "sayso refused this call";
  if (isDeepStrictEqual(input, hook.tool_call.input)) return "";
  const said = await ask({ folder, hook: { ...hook, tool_call: { ...hook.tool_call, input } } });
  const { context, errorMessage } = JSON.parse(said || "{}");
  return context ?? errorMessage;
}

export default {
  name: "sayso",
  manifest: { capabilities: ["hooks"] },
  hooks: {
    async beforeTool({ toolCall, input }) {
      const reason = await refusal(toolCall.toolCallId, input).catch(() => UNCHECKED);
      return reason ? { skip: true, reason } : undefined;
    },
  },
};

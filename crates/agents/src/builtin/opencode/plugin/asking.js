// --ask, applied to the settings that OpenCode has merged. A plain "bash": "ask" would replace the user's own denials.

import { byPattern } from "./settings.js";

const READ_ONLY_AGENTS = ["plan", "explore"];
const AGENTS_WITHOUT_TOOLS = ["compaction", "summary", "title"];

// The last rule that matches wins, so order matters throughout.
function rulesFor(tool, blocks) {
  let rules = {};
  for (const [name, value] of blocks.flatMap((block) => Object.entries(byPattern(block)))) {
    if (name !== tool && name !== "*") continue;
    for (const [pattern, action] of Object.entries(byPattern(value))) {
      if (pattern === "*") rules = {};
      delete rules[pattern];
      rules[pattern] = action;
    }
  }
  return rules;
}

export function askFirst(config) {
  config.agent ??= {};
  for (const name of new Set(["build", "general", ...READ_ONLY_AGENTS, ...Object.keys(config.agent)])) {
    if (AGENTS_WITHOUT_TOOLS.includes(name)) continue;
    const permission = { ...byPattern(config.agent[name]?.permission) };
    for (const tool of ["bash", "edit"]) {
      const rules = rulesFor(tool, [config.permission, permission]);
      const builtIn = tool === "edit" && READ_ONLY_AGENTS.includes(name) ? "deny" : "allow";
      if ((rules["*"] ?? builtIn) !== "allow") continue;
      delete rules["*"];
      delete permission[tool];
      permission[tool] = { "*": "ask", ...rules };
    }
    config.agent[name] = { ...config.agent[name], permission };
  }
}

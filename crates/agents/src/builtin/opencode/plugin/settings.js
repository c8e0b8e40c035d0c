// What sayso must know of OpenCode's merged settings in order to judge a call or a request.

import { homedir } from "node:os";

export const byPattern = (value) => (typeof value === "string" ? { "*": value } : (value ?? {}));

// Gives the fields that tools.rs reads.
export function describeCall(config, directory, { tool, callID }, args) {
  const shell = config.shell || process.env.SHELL;
  return { tool, callID, args, directory, shell, servers: Object.keys(config.mcp ?? {}) };
}

// Gives the user's rules for one agent as [permission, pattern, action], in OpenCode's order.
export function rulesOf(config, agent) {
  const entries = (value) => Object.entries(byPattern(value));
  const expanded = (pattern) => pattern.replace(/^(~(?=\/|$)|\$HOME)/, () => homedir());
  return [config.permission, config.agent?.[agent]?.permission]
    .flatMap(entries)
    .flatMap(([permission, rules]) =>
      entries(rules).map(([pattern, action]) => [permission, expanded(pattern), action]),
    );
}

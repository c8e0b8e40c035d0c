// Takes away the variables that were for OpenCode's own start, so that nothing that it runs inherits them.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export function drop(names) {
  for (const name of names) delete process.env[name];
}

// OpenCode starts two instances, which try its npm install in turn. Where the first has failed,
// the second needs npm's variables too, or it would wait minutes for the registry.
export function dropThoseDoneWith(names) {
  const config = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const installed = existsSync(join(config, "opencode/node_modules/@opencode-ai/plugin"));
  drop(names.filter((name) => installed || !name.startsWith("npm_")));
}

// MCP servers start while those variables may still be set. npm passes over one that is empty.
export function keepFromServers(config, names) {
  const blanks = Object.fromEntries(names.filter((name) => name in process.env).map((name) => [name, ""]));
  for (const server of Object.values(config.mcp ?? {})) {
    if (server.type === "local") server.environment = { ...blanks, ...server.environment };
  }
}

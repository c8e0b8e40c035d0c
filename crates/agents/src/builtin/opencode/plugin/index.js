// sayso's plugin for one run of OpenCode.

import { readFileSync } from "node:fs";
import { takeAsides } from "./asides.js";
import { askFirst } from "./asking.js";
import { keepConnections } from "./connections.js";
import { journal } from "./journal.js";
import { unlock } from "./lock.js";
import { addAside, messages } from "./messages.js";
import { describeCall, rulesOf } from "./settings.js";
import { steering } from "./steering.js";
import { drop, dropThoseDoneWith, keepFromServers } from "./variables.js";

const PASSWORD = "OPENCODE_SERVER_PASSWORD";

async function server(input) {
  const options = JSON.parse(readFileSync(new URL("options.json", import.meta.url), "utf8"));
  dropThoseDoneWith(options.startVariables);
  let config = {};
  const describe = (call, args) => describeCall(config, input.directory, call, args);
  const record = journal(options, describe, (agent) => rulesOf(config, agent));
  const steer = steering(options.hook, (call, args) => ({
    ...describe(call, args),
    worktree: input.worktree,
    rules: record.rulesIn(call.sessionID),
  }));
  const said = messages(input.client, record.isBusy);
  if (options.portFile) keepConnections(input.serverUrl);
  record.address(input.serverUrl);
  return {
    config: async (merged) => {
      config = merged;
      unlock(config, options.lockName);
      if (options.ask) askFirst(config);
      keepFromServers(config, options.startVariables);
      record.loaded();
    },
    dispose: async () => record.close(),
    event: async ({ event }) => {
      record.event(event);
      said.event(event);
      if (event.type === "session.idle") steer.abandon(event.properties.sessionID);
    },
    "chat.message": async (_, { message, parts }) => {
      drop(options.startVariables);
      const text = said.take(message, parts);
      if (text === undefined) return;
      addAside(parts, takeAsides(options.asides));
      record.message(message, text);
    },
    "shell.env": async (_, { env }) => {
      drop(options.startVariables);
      env[PASSWORD] = "";
      // An OpenCode that a command starts is no part of this session.
      env.OPENCODE_CONFIG_CONTENT = options.userConfig;
      env.OPENCODE_TUI_CONFIG = options.userInterfaceConfig;
    },
    "tool.execute.before": async (call, { args }) => {
      record.call(call, args);
      await steer.before(call, args);
      record.release(call);
    },
    "tool.execute.after": async (call, result) => {
      record.end(call);
      await steer.after(call, result);
    },
  };
}

export default { id: "sayso", server };

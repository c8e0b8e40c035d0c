// Writes down what happens, in order, for journal.rs.

import { appendFileSync, writeFileSync } from "node:fs";

export function journal(options, describe, rulesOf) {
  // By subagent's session, the session that started it.
  const subagents = new Map();
  // By session, the agent of its latest step, such as "build" or "plan".
  const agents = new Map();
  // By session, the tool calls of its running turn.
  const turns = new Map();

  const write = (kind, fields) => {
    try {
      appendFileSync(options.journal, `${JSON.stringify({ kind, ...fields })}\n`);
    } catch {
      // A full disk must not end the turn.
    }
  };

  // Gives a session's agent, and then those of the sessions above it.
  function lineage(sessionID) {
    const sessions = new Set([sessionID]);
    for (const session of sessions) if (subagents.has(session)) sessions.add(subagents.get(session));
    return [...sessions].map((session) => agents.get(session));
  }

  function event({ type, properties }) {
    const { sessionID, part } = properties;
    if (type === "session.created" && properties.info.parentID) {
      subagents.set(properties.info.id, properties.info.parentID);
    } else if (type === "message.updated" && properties.info.role === "assistant") {
      if (!properties.info.time?.completed) agents.set(properties.info.sessionID, properties.info.agent);
    } else if (type === "session.status") {
      if (properties.status.type === "idle") turns.delete(sessionID);
      else if (!turns.has(sessionID)) turns.set(sessionID, new Map());
      write("status", { conversation: sessionID, busy: turns.has(sessionID) });
    } else if (type === "message.part.updated" && part.type === "step-finish" && turns.has(part.sessionID)) {
      // Outside a turn it is a fork's copy of an old step.
      write("step", { tokens: part.tokens, cost: part.cost });
    } else if (type === "permission.asked" || type === "question.asked") {
      const call = turns.get(sessionID)?.get(properties.tool?.callID);
      write("asked", {
        id: properties.id,
        request: properties,
        ...describe(call ?? {}, call?.args),
        agents: lineage(sessionID),
        rules: agents.get(sessionID) && rulesOf(agents.get(sessionID)),
        subagent: subagents.has(sessionID),
      });
    } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
      write("closed", {
        id: properties.requestID,
        accepted: type !== "question.rejected" && properties.reply !== "reject",
      });
    }
  }

  return {
    event,
    loaded: () => write("loaded"),
    close() {
      for (const conversation of turns.keys()) write("status", { conversation, busy: false });
    },
    address(url) {
      try {
        if (options.portFile) writeFileSync(options.portFile, `${url.port}\n`, { flag: "wx" });
      } catch (error) {
        // The plugin starts again whenever OpenCode reloads its settings.
        if (error.code !== "EEXIST") throw error;
      }
    },
    message({ sessionID, model }) {
      if (subagents.has(sessionID)) return;
      write("message", { conversation: sessionID, model: `${model.providerID}/${model.modelID}` });
    },
    call({ tool, sessionID, callID }, args) {
      turns.get(sessionID)?.set(callID, { tool, callID, args });
      if (tool === "task" && args.task_id) subagents.set(args.task_id, sessionID);
    },
  };
}

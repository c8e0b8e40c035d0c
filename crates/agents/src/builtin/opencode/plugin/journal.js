// Writes down what happens, in order, for journal.rs.

import { appendFileSync, writeFileSync } from "node:fs";

export function journal(options) {
  const subagents = new Set();
  // By session, the tool calls of its running turn.
  const turns = new Map();

  const write = (kind, fields) => {
    try {
      appendFileSync(options.journal, `${JSON.stringify({ kind, ...fields })}\n`);
    } catch {
      // A full disk must not end the turn.
    }
  };

  function event({ type, properties }) {
    const { sessionID, part } = properties;
    if (type === "session.created" && properties.info.parentID) {
      subagents.add(properties.info.id);
    } else if (type === "session.status") {
      if (properties.status.type === "idle") turns.delete(sessionID);
      else if (!turns.has(sessionID)) turns.set(sessionID, new Map());
      write("status", { conversation: sessionID, busy: turns.has(sessionID) });
    } else if (type === "message.part.updated" && part.type === "step-finish" && turns.has(part.sessionID)) {
      // Outside a turn it is a fork's copy of an old step.
      write("step", { tokens: part.tokens, cost: part.cost });
    } else if (type === "permission.asked" || type === "question.asked") {
      const call = turns.get(sessionID)?.get(properties.tool?.callID);
      const args = properties.permission === "edit" ? undefined : call?.args;
      write("asked", {
        id: properties.id,
        request: properties,
        tool: call?.tool,
        args,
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
      turns.get(sessionID)?.set(callID, { tool, args });
      if (tool === "task" && args.task_id) subagents.add(args.task_id);
    },
  };
}

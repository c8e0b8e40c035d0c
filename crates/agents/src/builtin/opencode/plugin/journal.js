// Writes down what happens, in order, for journal.rs.

import { appendFileSync, writeFileSync } from "node:fs";
import { originals } from "./originals.js";

export const writer = (path) => (kind, fields) => {
  try {
    appendFileSync(path, `${JSON.stringify({ kind, ...fields })}\n`);
  } catch {
    // A full disk must not end the turn.
  }
};

export function journal(options, describe, rulesOf) {
  // By subagent's session, the session that started it.
  const subagents = new Map();
  // By session, the agent of its latest step, such as "build" or "plan".
  const agents = new Map();
  // By session, the tool calls of its running turn.
  const turns = new Map();

  // The ids of the calls that sayso has let go, until their end is reported.
  const released = new Set();
  // By session, the model of its latest step.
  const models = new Map();
  const write = writer(options.journal);
  const copies = originals(options);

  // Gives a session's agent, and then those of the sessions above it.
  function lineage(sessionID) {
    const sessions = new Set([sessionID]);
    for (const session of sessions) if (subagents.has(session)) sessions.add(subagents.get(session));
    return [...sessions].map((session) => agents.get(session));
  }

  const rulesIn = (sessionID) => agents.get(sessionID) && rulesOf(agents.get(sessionID));

  function event({ type, properties }) {
    const { sessionID, part } = properties;
    if (type === "session.created" && properties.info.parentID) {
      subagents.set(properties.info.id, properties.info.parentID);
    } else if (type === "tui.prompt.append") {
      write("appended");
    } else if (type === "message.updated" && properties.info.role === "assistant") {
      const { info } = properties;
      if (info.time?.completed) return;
      agents.set(info.sessionID, info.agent);
      models.set(info.sessionID, `${info.providerID}/${info.modelID}`);
    } else if (type === "session.status") {
      if (properties.status.type === "idle") turns.delete(sessionID);
      else if (!turns.has(sessionID)) turns.set(sessionID, new Map());
      write("status", { conversation: sessionID, busy: turns.has(sessionID) });
    } else if (type === "message.part.updated" && part.type === "step-finish" && turns.has(part.sessionID)) {
      // Outside a turn it is a fork's copy of an old step.
      const conversation = part.sessionID;
      write("step", { conversation, model: models.get(conversation), tokens: part.tokens, cost: part.cost });
    } else if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
      // No hook runs after a tool that throws.
      if (released.delete(part.callID)) write("threw", { id: part.callID, error: part.state.error, at: Date.now() });
    } else if (type === "permission.asked" || type === "question.asked") {
      const call = turns.get(sessionID)?.get(properties.tool?.callID);
      write("asked", {
        id: properties.id,
        request: properties,
        ...describe(call ?? {}, call?.args),
        agents: lineage(sessionID),
        rules: rulesIn(sessionID),
        subagent: subagents.has(sessionID),
        originals: call?.tool === "write" ? undefined : copies.keep(properties),
      });
    } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
      write("closed", {
        id: properties.requestID,
        accepted: type !== "question.rejected" && properties.reply !== "reject",
        reply: properties.reply,
      });
      copies.discard(properties.requestID);
    }
  }

  return {
    event,
    rulesIn,
    loaded: () => write("loaded"),
    isBusy: (sessionID) => turns.has(sessionID),
    release: ({ callID }) => released.add(callID),
    end: ({ callID }) => released.delete(callID),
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
    message({ sessionID, model }, text) {
      if (subagents.has(sessionID)) return;
      write("message", { conversation: sessionID, model: `${model.providerID}/${model.modelID}`, text });
    },
    call({ tool, sessionID, callID }, args) {
      // OpenCode finishes a step only after its calls, and a ceiling must count it before them.
      write("call", { conversation: sessionID });
      turns.get(sessionID)?.set(callID, { tool, callID, args });
      if (tool === "task" && args.task_id) subagents.set(args.task_id, sessionID);
    },
  };
}

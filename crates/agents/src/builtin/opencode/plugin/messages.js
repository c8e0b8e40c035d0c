// Sees to it that a message from sayso reaches the model as it was written, even if its turn is interrupted first.

// messaging.rs puts this empty Braille pattern first, so that the interface takes nothing for a command.
const MARK = "\u2800";
// An attempt is lost if it joins the turn that is just ending.
const MAX_ATTEMPTS = 3;

// Adds a part that the model gets and the interface does not show. OpenCode orders the parts by their ids.
export function addAside(parts, text) {
  const { id, messageID, sessionID } = parts.at(-1);
  if (text) parts.push({ id: `${id}a`, messageID, sessionID, type: "text", synthetic: true, text });
}

export function messages(client, isBusy) {
  // By session, the newest message from sayso that came in mid-turn and that no step has seen.
  const unheard = new Map();
  const aborted = new Set();

  // OpenCode keeps such a message through an interrupt, but would leave it unanswered until the next one.
  async function resume(id) {
    for (let attempt = 0; attempt < MAX_ATTEMPTS && unheard.has(id); attempt++) {
      const { id: messageID, agent, model } = unheard.get(id);
      const body = { messageID, agent, model, variant: model.variant, parts: [] };
      await client.session.prompt({ path: { id }, body }).catch(() => {});
    }
  }

  return {
    // Takes the mark off. It gives the message's text, or nothing if this only resumes an earlier message.
    take(message, parts) {
      if (parts.length === 0) return undefined;
      const part = parts.find((it) => it.type === "text" && !it.synthetic);
      if (part?.text.startsWith(MARK)) {
        part.text = part.text.slice(MARK.length);
        if (isBusy(message.sessionID)) unheard.set(message.sessionID, message);
      }
      return part?.text ?? "";
    },
    event({ type, properties: { sessionID, info, error } }) {
      if (type === "message.updated" && info.role === "assistant") {
        if (info.parentID >= unheard.get(info.sessionID)?.id) unheard.delete(info.sessionID);
      } else if (type === "session.error" && error?.name === "MessageAbortedError") {
        aborted.add(sessionID);
      } else if (type === "session.idle" && aborted.delete(sessionID)) {
        resume(sessionID);
      }
    },
  };
}

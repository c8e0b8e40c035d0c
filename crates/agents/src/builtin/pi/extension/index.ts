// sayso's extension for one run of pi.

import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Approvals } from "./approvals.ts";
import { Gate } from "./gate.ts";
import { Link } from "./link.ts";
import { Messages } from "./messages.ts";
import type { Options } from "./options.ts";
import { Session } from "./session.ts";
import { takeAsides } from "./take.js";
import { carryTrustOver } from "./trust.ts";

function start() {
  const options: Options = JSON.parse(readFileSync(new URL("options.json", import.meta.url), "utf8"));
  const link = new Link(options);
  const session = new Session(link);
  const approvals = new Approvals(link, session);
  const messages = new Messages(link, session);
  const gate = new Gate(options, link, session, approvals);
  carryTrustOver(options.worktree);
  link.write("loaded");
  link.listen((order) => {
    if (order.do === "answer") approvals.answer(order.id, order.refusal);
    else if (order.do === "message") messages.take(order.id, order.text);
    else if (order.do === "command") messages.run(order.id, order.text);
    else session.live?.context.abort();
  });
  return { options, session, messages, gate };
}

// pi loads its extensions anew for /reload and for each conversation, so what must last is kept on the process.
const kept = globalThis as { saysoExtension?: ReturnType<typeof start> };

export default function (pi: ExtensionAPI) {
  kept.saysoExtension ??= start();
  const { options, session, messages, gate } = kept.saysoExtension;
  pi.registerFlag(options.lock, { type: "string" });

  pi.on("session_start", (_, context) => {
    session.open(pi, context, () => messages.offer());
    messages.offer();
  });
  pi.on("session_shutdown", () => session.close());
  pi.on("session_tree", (_, context) => session.noteBranch(context));
  pi.on("before_agent_start", () => {
    const content = takeAsides(options.asides);
    return content ? { message: { customType: "sayso", content, display: false } } : undefined;
  });
  pi.on("agent_start", () => session.report());
  pi.on("message_end", ({ message }) => {
    if (message.role === "user") messages.noteHeard(message.content);
  });
  pi.on("tool_call", (call) => gate.refuseUnlessWatched(call));
  pi.on("tool_execution_end", ({ toolCallId }) => gate.noteEnd(toolCallId));
  pi.on("turn_end", async ({ outcome }) => {
    session.meter();
    if (outcome === "completed") await messages.steer();
  });
  pi.on("agent_settled", ({ aborted }) => {
    if (aborted) messages.noteAbort();
  });
  for (const event of ["agent_settled", "session_compact", "session_tree"] as const) {
    pi.on(event, () => {
      session.meter();
      messages.offer();
      session.report();
    });
  }
}

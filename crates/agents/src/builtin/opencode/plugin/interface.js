// sayso's plugin inside OpenCode's interface, which alone knows the conversation and the commands that the desk has.

import { readFileSync } from "node:fs";
import { createEffect, createRoot } from "solid-js";
import { writer } from "./journal.js";

async function tui(api) {
  const options = JSON.parse(readFileSync(new URL("options.json", import.meta.url), "utf8"));
  const write = writer(options.journal);
  let shown = null;
  let listed = "";

  function noteConversation() {
    const { name, params } = api.route.current;
    const id = name === "session" ? params.sessionID : null;
    // Another plugin's page, or a look at a subagent, does not leave the conversation.
    if (id ? !id.startsWith("ses") || api.state.session.get(id)?.parentID : name !== "home") return;
    if (id !== shown) write("shown", { conversation: id });
    shown = id;
  }

  function noteCommands() {
    const entries = api.keymap.getCommandEntries({ visibility: "registered", namespace: "palette" });
    const names = entries.flatMap(({ command }) => [command.slashName ?? [], command.slashAliases ?? []].flat());
    if (names.sort().join() !== listed) write("commands", { names });
    listed = names.join();
  }

  createRoot((dispose) => {
    api.lifecycle.onDispose(dispose);
    createEffect(noteConversation);
  });
  api.lifecycle.onDispose(api.keymap.on("state", noteCommands));
}

export default { id: "sayso", tui };

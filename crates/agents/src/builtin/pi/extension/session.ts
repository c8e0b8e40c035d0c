// Tells the journal what pi is doing, and what it has spent.

import type { Context, ExtensionAPI, Focused, Tui } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";

export class Session {
  /** pi's handles on the open conversation. They throw once it has been closed. */
  live: { pi: ExtensionAPI; context: Context } | undefined;
  /** A message or a command of sayso's is on its way into pi, which may not be at work on it yet. */
  isAwaited = () => false;
  private readonly link: Link;
  private tui: Tui | undefined;
  private meteredEntries = 0;
  private reported = "";

  constructor(link: Link) {
    this.link = link;
  }

  open(pi: ExtensionAPI, context: Context, onFrame: () => void): void {
    const { sessionManager, ui } = context;
    this.live = { pi, context };
    this.meteredEntries = sessionManager.getEntries().length;
    this.noteBranch(context);
    this.link.write("conversation", { id: sessionManager.getSessionId() });
    // No event tells of pi's own menus. A widget with no lines is drawn with every frame, and can look.
    const render = () => {
      setImmediate(() => {
        try {
          onFrame();
          this.report();
        } catch {
          // An error that nobody catches would end pi.
        }
      });
      return [];
    };
    const watch = (tui: Tui) => {
      this.tui = tui;
      return { render, invalidate() {} };
    };
    if (context.mode === "tui") ui.setWidget("sayso", watch, { placement: "belowEditor" });
    this.meter();
    this.report();
  }

  noteBranch({ sessionManager: tree }: Context): void {
    const [id, file] = [tree.getSessionId(), tree.getSessionFile()];
    this.link.noteConversation({ id, file, leaf: tree.getLeafId(), last: tree.getEntries().at(-1)?.id });
  }

  close(): void {
    this.meter();
    this.live = undefined;
    this.report();
  }

  /** Gives the input box, unless a dialog or a menu has the keys. */
  inputBox(): Focused | undefined {
    const focused = this.tui?.getFocusedComponent();
    return focused?.onSubmit && focused.getText ? focused : undefined;
  }

  report(): void {
    const context = this.live?.context;
    const state = context && {
      working: !context.isIdle() || this.isAwaited(),
      dialog: context.mode === "tui" && !this.inputBox(),
      draft: context.ui.getEditorText() !== "",
      model: context.model && `${context.model.provider}/${context.model.id}`,
    };
    const text = JSON.stringify({ state });
    if (text !== this.reported) this.link.write("state", { state });
    this.reported = text;
  }

  /** Writes down each new entry that cost something: a step, a summary, or a refresh of the cache. */
  meter(): void {
    if (!this.live) return;
    const { context } = this.live;
    const entries = context.sessionManager.getEntries();
    for (const entry of entries.slice(this.meteredEntries)) {
      const { provider, model, usage } = entry.message ?? entry;
      if (usage?.totalTokens) this.link.write("step", { model: model && `${provider}/${model}`, usage });
    }
    this.meteredEntries = entries.length;
    this.link.write("context", context.getContextUsage());
  }
}

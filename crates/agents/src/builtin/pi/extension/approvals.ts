// The approvals that pi lacks. A request waits until its dialog or its card is answered, and the first answer stands.

import { randomUUID } from "node:crypto";
import type { Link } from "./link.ts";
import { type Described, question } from "./question.ts";
import type { Session } from "./session.ts";

type Closer = "sayso" | "desk" | "abort";

const [YES, NO] = ["Yes", "No"];
const DENIED = "The user denied this request.";
const DROPPED = "The user ended the turn before this call was approved.";
/** An Enter that comes this soon was meant for a draft, or for the dialog before. */
const TOO_SOON_MS = 300;

export class Approvals {
  private readonly link: Link;
  private readonly session: Session;
  private readonly open = new Map<string, (by: Closer, refusal?: string) => void>();
  /** The dialogs take turns, since a script's calls can ask at the same time. */
  private lastDialog = Promise.resolve();

  constructor(link: Link, session: Session) {
    [this.link, this.session] = [link, session];
  }

  /** Gives the refusal, or nothing if the call may run. */
  ask(call: Described, turn: AbortSignal | undefined): Promise<string | undefined> {
    const [id, closed] = [randomUUID(), new AbortController()];
    const hasDialog = this.session.live?.context.mode === "tui";
    return new Promise((resolve) => {
      if (turn?.aborted) return resolve(DROPPED);
      if (!this.link.writeNow("asked", { id, call, hasDialog })) throw new Error("its journal cannot be written");
      // With no terminal to read, nothing else would keep pi's process from ending.
      const keepAlive = setInterval(() => {}, 2 ** 30);
      const close = (by: Closer, refusal?: string) => {
        if (!this.open.delete(id)) return;
        this.link.write("closed", { id, by, accepted: refusal === undefined, at: Date.now() });
        clearInterval(keepAlive);
        closed.abort();
        resolve(refusal);
      };
      this.open.set(id, close);
      turn?.addEventListener("abort", () => close("abort", DROPPED), { signal: closed.signal });
      if (!hasDialog) return;
      this.lastDialog = this.lastDialog
        .then(() => this.show(call, closed.signal, close))
        .catch(() => close("abort", DROPPED));
    });
  }

  answer(id: string, refusal: string | null): void {
    this.open.get(id)?.("sayso", refusal ?? undefined);
  }

  private async show(call: Described, signal: AbortSignal, close: (by: Closer, refusal?: string) => void) {
    const context = this.session.live?.context;
    if (!context) return close("abort", DROPPED);
    while (!signal.aborted) {
      const [shownAt, title, outgrown] = [performance.now(), question(call, process.stdout), new AbortController()];
      const refit = () => question(call, process.stdout) === title || outgrown.abort();
      const shown = AbortSignal.any([signal, outgrown.signal]);
      process.stdout.on("resize", refit);
      const choice = await context.ui
        .select(title, [YES, NO], { signal: shown })
        .finally(() => process.stdout.off("resize", refit));
      if (shown.aborted || (choice === YES && performance.now() - shownAt < TOO_SOON_MS)) continue;
      close("desk", choice === YES ? undefined : DENIED);
      // Esc ends the turn, as it does everywhere else in pi.
      if (choice === undefined) context.abort();
    }
    this.session.report();
  }
}

// Gives pi the messages and commands that sayso sends. No key is pressed, so a draft at the desk stays as it is.
//
// An interrupt would empty pi's own queue into the input box. So a message waits here until pi can take it up at once,
// which is between two steps or when it is idle.

import { setImmediate as nextTick } from "node:timers/promises";
import type { Link } from "./link.ts";
import type { Session } from "./session.ts";

/** pi says nothing of a prompt that it refuses, or that an extension of the user's keeps. */
const HEARD_WITHIN_MS = 15_000;
/** pi also ends a turn in order to quit, compact or change conversation, and says which only afterwards. */
const PAUSE_AFTER_ABORT_MS = 250;

export class Messages {
  private readonly link: Link;
  private readonly session: Session;
  private readonly waiting: { id: string; text: string }[] = [];
  /** The message that pi has been given, until it has joined the conversation. */
  private given: string | undefined;
  private runsCommand = false;
  private pause: NodeJS.Timeout | undefined;

  constructor(link: Link, session: Session) {
    [this.link, this.session] = [link, session];
    session.isAwaited = () => this.runsCommand || this.given !== undefined || this.waiting.length > 0;
  }

  /** What the journal lacks is sent again, so nothing is taken that could not be written down. */
  take(id: string, text: string): void {
    const context = this.session.live?.context;
    if (!context) return;
    if (!this.link.writeNow("message", { id, waits: !context.isIdle() || this.session.isAwaited() })) return;
    this.waiting.push({ id, text });
    this.offer();
    this.session.report();
  }

  async run(id: string, text: string): Promise<void> {
    const [box, context] = [this.session.inputBox(), this.session.live?.context];
    if (!box || !context?.isIdle() || context.ui.getEditorText()) return;
    if (!this.link.writeNow("message", { id, waits: true })) return;
    this.runsCommand = true;
    this.session.report();
    try {
      await box.onSubmit?.(text);
    } catch {
      // pi shows a command's failure itself.
    }
    this.runsCommand = false;
    this.session.report();
  }

  /** Begins a turn with the next message, if pi is idle. */
  offer(): void {
    if (!this.runsCommand && !this.pause && this.session.live?.context.isIdle()) this.giveNext();
  }

  noteAbort(): void {
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.offer();
    }, PAUSE_AFTER_ABORT_MS);
  }

  /** Adds the next message to the turn, just before pi looks into its queue. */
  async steer(): Promise<void> {
    const context = this.session.live?.context;
    if (context && !context.signal?.aborted && !context.hasPendingMessages() && this.giveNext()) await nextTick();
  }

  noteHeard(): void {
    if (this.given) this.link.write("heard", { id: this.given });
    this.given = undefined;
  }

  private giveNext(): boolean {
    const next = this.given ? undefined : this.waiting.shift();
    if (!next) return false;
    this.given = next.id;
    this.session.live?.pi.sendUserMessage(next.text, { deliverAs: "steer" });
    const giveUp = () => {
      if (this.given !== next.id) return;
      if (this.session.live?.context.isIdle() === false) return void timer.refresh();
      this.given = undefined;
      this.offer();
      this.session.report();
    };
    const timer = setTimeout(giveUp, HEARD_WITHIN_MS).unref();
    return true;
  }
}

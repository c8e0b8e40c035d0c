// Gives pi the messages and commands that sayso sends. No key is pressed, so a draft at the desk stays as it is.
//
// An interrupt would empty pi's own queue into the input box. So a message waits here until pi can take it up at once,
// which is between two steps or when it is idle.

import { setImmediate as nextTick } from "node:timers/promises";
import { AgentSession, type Content, ExtensionRunner } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import type { Session } from "./session.ts";

interface Given {
  id: string;
  /** An extension of the user's may rewrite it. */
  text: string;
  /** pi is still at work on the prompt, as while such an extension asks something. */
  isPending?: boolean;
}

/** pi says nothing of a prompt that it has accepted and then lost. */
const HEARD_WITHIN_MS = 15_000;
/** pi also ends a turn in order to quit, compact or change conversation, and says which only afterwards. */
const PAUSE_AFTER_ABORT_MS = 250;

export class Messages {
  private readonly link: Link;
  private readonly session: Session;
  private readonly waiting: { id: string; text: string }[] = [];
  /** The message that pi has been given, until it has joined the conversation. */
  private given: Given | undefined;
  private runsCommand = false;
  private pause: NodeJS.Timeout | undefined;

  constructor(link: Link, session: Session) {
    [this.link, this.session] = [link, session];
    session.isAwaited = () => this.runsCommand || this.given !== undefined || this.waiting.length > 0;
    this.followPrompts();
  }

  /** pi tells an extension nothing of what became of its prompt, so the routines that decide that are wrapped. */
  private followPrompts(): void {
    const messages = this;
    const ours = (text: string, source?: string) =>
      source === "extension" && this.given?.text === text ? this.given : undefined;
    const { prompt } = AgentSession.prototype;
    const { emitInput } = ExtensionRunner.prototype;
    AgentSession.prototype.prompt = async function (text, how) {
      const given = ours(text, how?.source);
      if (!given) return prompt.call(this, text, how);
      try {
        given.isPending = true;
        await prompt.call(this, text, how);
      } catch (error) {
        messages.giveUp(given);
        throw error;
      } finally {
        given.isPending = false;
      }
    };
    ExtensionRunner.prototype.emitInput = async function (text, images, source, ...rest) {
      const given = ours(text, source);
      const result = await emitInput.call(this, text, images, source, ...rest);
      if (given && result.action === "transform") given.text = result.text;
      if (given && result.action === "handled") messages.giveUp(given, true);
      return result;
    };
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

  noteHeard(content: Content): void {
    const text = typeof content === "string" ? content : (content[0]?.text ?? "");
    // pi may add a paragraph about the images that an extension has attached.
    if (!this.given || !`${text}\n\n`.startsWith(`${this.given.text}\n\n`)) return;
    this.link.write("heard", { id: this.given.id });
    this.given = undefined;
  }

  private giveUp(given: Given, isKept = false): void {
    if (this.given !== given) return;
    this.link.write("unheard", { id: given.id, isKept });
    this.given = undefined;
    // pi counts as busy until it has left the prompt's routine.
    setImmediate(() => {
      this.offer();
      this.session.report();
    });
  }

  private giveNext(): boolean {
    const next: Given | undefined = this.given ? undefined : this.waiting.shift();
    if (!next) return false;
    this.given = next;
    this.session.live?.pi.sendUserMessage(next.text, { deliverAs: "steer" });
    const check = () => {
      if (this.given !== next) return;
      if (next.isPending || this.session.live?.context.isIdle() === false) timer.refresh();
      else this.giveUp(next);
    };
    const timer = setTimeout(check, HEARD_WITHIN_MS).unref();
    return true;
  }
}

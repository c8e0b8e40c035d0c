// The way to the daemon. All news goes into a journal, which outlasts a daemon. Orders come as the reply to a call
// that the extension keeps open, so pi listens on nothing through which one of its own commands could answer.

import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, constants, openSync } from "node:fs";
import { request } from "node:http";
import type { Options } from "./options.ts";

export type Order =
  | { do: "answer"; id: string; refusal: string | null }
  | { do: "message" | "command"; id: string; text: string }
  | { do: "interrupt" };

const RETRY_MS = 200;
/** So many lines can wait for a journal that cannot be written. Later ones are dropped. */
const MAX_OWED_LINES = 10_000;

export class Link {
  private readonly options: Options;
  private readonly owed: { path: string; line: string }[] = [];
  private nudge: NodeJS.Immediate | undefined;
  private retry: NodeJS.Timeout | undefined;

  constructor(options: Options) {
    this.options = options;
  }

  /** Records what has happened, as soon as the journal can be written. */
  write(kind: string, fields: object = {}): void {
    this.owe(this.options.journal, { kind, ...fields });
  }

  /** Records where a conversation is. That has a short file of its own, which is read whenever a chat opens. */
  noteConversation(fields: object): void {
    this.owe(this.options.conversations, fields);
  }

  /** Records what may happen only once it is in the journal, and says whether it is. */
  writeNow(kind: string, fields: object): boolean {
    return this.catchUp() && this.append(this.options.journal, JSON.stringify({ kind, ...fields }));
  }

  private owe(path: string, fields: object): void {
    if (this.owed.length < MAX_OWED_LINES) this.owed.push({ path, line: JSON.stringify(fields) });
    this.catchUp();
  }

  private catchUp(): boolean {
    while (this.owed[0] !== undefined && this.append(this.owed[0].path, this.owed[0].line)) this.owed.shift();
    if (this.owed.length === 0) return true;
    this.retry ??= setTimeout(() => {
      this.retry = undefined;
      this.catchUp();
    }, RETRY_MS).unref();
    return false;
  }

  private append(path: string, line: string): boolean {
    try {
      // A journal that is gone is not begun anew, since the daemon would read on from where the old one ended.
      const file = openSync(path, path === this.options.journal ? constants.O_WRONLY | constants.O_APPEND : "a", 0o600);
      try {
        // The first newline ends a line that a full disk cut short.
        appendFileSync(file, `\n${line}\n`);
      } finally {
        closeSync(file);
      }
    } catch {
      return false;
    }
    this.nudge ??= setImmediate(() => {
      this.nudge = undefined;
      this.call("news").catch(() => {});
    });
    return true;
  }

  /** Each order is obeyed before the next call, so that call proves that the journal has what came of it. */
  async listen(obey: (order: Order) => void): Promise<void> {
    while (this.options.socket) {
      try {
        obey(JSON.parse(await this.call("poll")));
      } catch {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS).unref());
      }
    }
  }

  private async call(event: string): Promise<string> {
    const socketPath = this.options.socket;
    if (!socketPath) return "";
    const headers = { "Content-Type": "application/json" };
    const reply = await new Promise<string>((resolve, reject) => {
      request({ socketPath, agent: false, method: "POST", path: "/api/v1/hooks", headers }, (response) => {
        let body = "";
        response.setEncoding("utf8").on("data", (part) => {
          body += part;
        });
        response.on("error", reject).on("end", () => resolve(body));
      })
        // A call that waits must not keep pi from exiting.
        .on("socket", (socket) => socket.unref())
        .on("error", reject)
        .end(JSON.stringify({ key: randomUUID(), started_ms: 0, payload: { event } }));
    });
    return JSON.parse(reply).output;
  }
}

// Runs `sayso hook` around each tool call.
//
// pi runs an extension from the command line before the user's own, any of which may then change a call's arguments.
// So the gate wraps the routine that runs them all. It sees a call only once they have all let it go, and as it will
// run. That also covers subagents inside pi's process, and it lasts through a /reload.

import { execFile } from "node:child_process";
import { AgentSession, type Call, ExtensionRunner, type Verdict } from "@earendil-works/pi-coding-agent";
import type { Approvals } from "./approvals.ts";
import type { Link } from "./link.ts";
import type { Options } from "./options.ts";
import { pathOf } from "./paths.ts";
import { previewEdit } from "./preview.ts";
import type { Session } from "./session.ts";

/** What the hook prints. With no opinion, it prints nothing. */
type Steer = Partial<Record<"refuse" | "allow" | "ask" | "hint", string>>;

const UNCHECKED = "sayso could not check this call, so it did not run";

export class Gate {
  private readonly options: Options;
  private readonly link: Link;
  private readonly session: Session;
  private readonly approvals: Approvals;
  private readonly watched = new WeakSet<Call>();
  /** The ids of the calls that have been let go, until they have run. */
  private readonly released = new Set<string>();

  constructor(options: Options, link: Link, session: Session, approvals: Approvals) {
    [this.options, this.link, this.session, this.approvals] = [options, link, session, approvals];
    const gate = this;
    const runner = ExtensionRunner.prototype;
    const { emitToolCall, emitToolResult, hasHandlers } = runner;
    const { _installAgentToolHooks: installHooks } = AgentSession.prototype;
    if (!emitToolCall || !emitToolResult || !hasHandlers || !installHooks) {
      throw new Error("sayso cannot gate this version of pi");
    }

    // pi would have every call of a reply decided before it ran any, and by then a card or a checkpoint is stale.
    AgentSession.prototype._installAgentToolHooks = function () {
      this.agent.toolExecution = "sequential";
      installHooks.call(this);
    };
    runner.hasHandlers = function (event) {
      return event === "tool_call" || event === "tool_result" || hasHandlers.call(this, event);
    };
    runner.emitToolCall = async function (event) {
      // A handler can put other values on the event, but pi runs the tool and the arguments that it began with.
      const call = { ...event };
      gate.watched.add(event);
      const verdict = await emitToolCall.call(this, event);
      const reason = verdict?.block ? undefined : await gate.refusalOf(call, this);
      return reason ? { block: true, reason } : verdict;
    };
    runner.emitToolResult = async function (event) {
      gate.released.delete(event.toolCallId);
      const payload = { phase: "after", failed: event.isError, ...gate.describe(event, this) };
      const { hint } = await gate.hook(payload).catch((): Steer => ({}));
      const changed = await emitToolResult.call(this, event);
      // The result of a nested call goes to a script, not to the model.
      if (!hint || event.parentToolCallId) return changed;
      const result = { ...event, ...changed };
      return { ...result, content: [...result.content, { type: "text", text: hint }] };
    };
  }

  /** Stops every call in a pi that has found a way round the wrapped routine. */
  refuseUnlessWatched(call: Call): Verdict | undefined {
    return this.watched.has(call) ? undefined : { block: true, reason: `${UNCHECKED}: it cannot gate this pi` };
  }

  noteEnd(id: string): void {
    if (this.released.delete(id)) this.link.write("dropped", { id, at: Date.now() });
  }

  private async refusalOf(call: Call, runner: ExtensionRunner): Promise<string | undefined> {
    try {
      const context = runner.createContext();
      // A ceiling must count the step that made this call.
      this.session.meter();
      const known = this.describe(call, runner);
      const edited = known.tool === "edit" && !known.isUsers && known.path;
      const described = { ...known, preview: edited ? await previewEdit(edited, call.input) : undefined };
      const steer = await this.hook({ phase: "before", ...described }, context.signal);
      if (steer.refuse !== undefined) return steer.refuse;
      const { unasked } = this.options;
      const isHarmless = !described.isUsers && unasked?.includes(call.toolName);
      const isSpared = !unasked || isHarmless || steer.allow !== undefined;
      const mustAsk = steer.ask !== undefined || !isSpared;
      const refusal = mustAsk ? await this.approvals.ask(described, context.signal) : undefined;
      if (refusal === undefined) this.released.add(call.toolCallId);
      return refusal;
    } catch (error) {
      return `${UNCHECKED}: ${error}`;
    }
  }

  private describe({ toolName: tool, toolCallId: id, input }: Call, runner: ExtensionRunner) {
    const { cwd } = runner.createContext();
    const source = runner.getAllRegisteredTools().find((it) => it.definition.name === tool)?.sourceInfo.source;
    return {
      tool,
      id,
      input,
      cwd,
      // An extension's tool can have the name of one of pi's own, and do anything.
      isUsers: source !== undefined && source !== "builtin",
      path: pathOf(tool, input, cwd),
      shell: this.session.live?.pi.getSettings().shellPath,
    };
  }

  /** A hook may wait for a person, so it has no time limit and ends with its turn. */
  private async hook(payload: object, signal?: AbortSignal): Promise<Steer> {
    const [program, ...words] = this.options.hook;
    const output = await new Promise<string>((resolve, reject) => {
      const how = { signal, killSignal: "SIGKILL" } as const;
      const child = execFile(program, words, how, (error, printed) => (error ? reject(error) : resolve(printed)));
      child.stdin?.on("error", reject).end(JSON.stringify(payload));
    });
    return JSON.parse(output || "{}");
  }
}

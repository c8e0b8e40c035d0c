// The parts of pi that the extension uses. pi supplies this module when it loads an extension.

declare module "@earendil-works/pi-coding-agent" {
  export interface Call {
    toolName: string;
    toolCallId: string;
    parentToolCallId?: string;
    input: Record<string, unknown>;
  }

  export interface Result {
    content: object[];
    isError: boolean;
  }

  export interface Verdict {
    block?: boolean;
    reason?: string;
  }

  export type Content = string | { text?: string }[];

  interface Spent {
    provider?: string;
    model?: string;
    usage?: { totalTokens: number };
  }

  /** What has the keys. The input box alone has both of these. */
  export interface Focused {
    getText?(): string;
    onSubmit?(text: string): unknown;
  }

  export interface Tui {
    getFocusedComponent(): Focused | null;
  }

  export interface Context {
    cwd: string;
    mode: "tui" | "rpc" | "json" | "print";
    model?: { provider: string; id: string };
    signal?: AbortSignal;
    sessionManager: {
      getEntries(): (Spent & { id: string; message?: Spent })[];
      getLeafId(): string | null;
      getSessionFile(): string | undefined;
      getSessionId(): string;
    };
    ui: {
      getEditorText(): string;
      select(title: string, options: string[], how: { signal: AbortSignal }): Promise<string | undefined>;
      setWidget(key: string, make: (tui: Tui) => object, how: { placement: "belowEditor" }): void;
    };
    abort(): void;
    getContextUsage(): { tokens: number | null; contextWindow: number } | undefined;
    hasPendingMessages(): boolean;
    isIdle(): boolean;
  }

  interface Events {
    agent_settled: { aborted: boolean };
    agent_start: object;
    before_agent_start: object;
    message_end: { message: { role: string; content: Content } };
    session_compact: object;
    session_shutdown: object;
    session_start: object;
    session_tree: object;
    tool_call: Call;
    tool_execution_end: { toolCallId: string };
    turn_end: { outcome: string };
  }

  export interface ExtensionAPI {
    getSettings(): { shellPath?: string };
    on<Name extends keyof Events>(name: Name, handle: (event: Events[Name], context: Context) => unknown): void;
    registerFlag(name: string, how: { type: "string" }): void;
    sendUserMessage(text: string, how: { deliverAs: "steer" }): void;
  }

  export class ExtensionRunner {
    createContext(): Context;
    emitInput(
      text: string,
      images: unknown,
      source: string,
      ...rest: unknown[]
    ): Promise<{ action: "continue" | "handled" } | { action: "transform"; text: string }>;
    emitToolCall(call: Call): Promise<Verdict | undefined>;
    emitToolResult(result: Call & Result): Promise<Partial<Result> | undefined>;
    getAllRegisteredTools(): { definition: { name: string }; sourceInfo: { source: string } }[];
    hasHandlers(event: string): boolean;
  }

  export class AgentSession {
    agent: { toolExecution: "parallel" | "sequential" };
    /** The constructor calls it. */
    _installAgentToolHooks(): void;
    prompt(text: string, how?: { source?: string }): Promise<void>;
  }

  export class ProjectTrustStore {
    getEntry(cwd: string): { path: string; decision: boolean } | null;
  }

  export function createEditToolDefinition(
    cwd: string,
    how: { operations: object },
  ): { execute(id: string, input: object): Promise<unknown> };
  export function generateUnifiedPatch(path: string, before: string, after: string): string;
  export function truncateToVisualLines(text: string, most: number, width: number): { visualLines: string[] };
}

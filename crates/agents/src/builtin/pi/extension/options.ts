/** What `mod.rs` writes into `options.json` for one run. */
export interface Options {
  /** The folder of the texts that the model hears beside its next prompt. */
  asides: string;
  /** The file that says where each conversation is kept, and which of its branches pi is on. */
  conversations: string;
  /** Under --ask, the only tools of pi's own that run without an allow. */
  unasked: string[] | null;
  /** The words of `sayso hook`. */
  hook: [string, ...string[]];
  journal: string;
  /** The name of a flag that pi is given, and at which it exits unless the extension has registered it. */
  lock: string;
  /** The daemon's socket. A run outside a session has none. */
  socket: string | null;
  /** The worktree that sayso made for the session. */
  worktree: { path: string; repository: string } | null;
}

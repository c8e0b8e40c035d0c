//! One file for each subcommand.

mod acp;
mod adopt;
mod answer;
mod ask;
mod asks;
mod attach;
mod bridge;
mod chat;
mod check;
mod ci;
mod commit;
pub mod completions;
mod daemon;
mod demo;
mod devices;
mod diff;
mod doctor;
mod events;
mod explain;
mod hook;
mod hosts;
mod interrupt;
mod kill;
mod log;
mod logs;
mod ls;
mod man;
mod merge;
mod notify;
mod open;
mod pair;
mod pr;
mod prune;
mod queue;
mod replay;
mod resume;
mod rm;
mod rules;
pub mod run;
mod screen;
mod send;
mod setup;
mod show;
mod status;
mod targets;
pub mod timeline;
mod token;
pub mod undo;
mod usage;
mod wait;

use std::process::ExitCode;

use anyhow::Result;

use crate::output::Output;

// Deferred, because describing every command's flags takes a tenth of the time that a hook does.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start an agent, or any command after "--", and attach to it
    Run(run::Run),
    /// Continue ended sessions, or all that a reboot cut off
    Resume(resume::Resume),
    /// List or continue the conversations that began without sayso
    Adopt(adopt::Adopt),
    /// List the sessions
    Ls {
        /// Old ended sessions too, as --json always does
        #[arg(short, long)]
        all: bool,
    },
    /// Show one session
    Show(Target),
    /// Count the sessions by state, in one line for a status bar
    Status,
    /// Use a session's terminal. Ctrl+\ then d detaches
    Attach(attach::Attach),
    /// Print a session's visible screen
    Screen(Target),
    /// Print a session's past output
    Logs(logs::Logs),
    /// Print a session's conversation, from the agent's own transcript
    Chat(chat::Chat),
    /// Play a session's recording, or export it for asciinema
    Replay(replay::Replay),
    /// Submit a message to a session
    Send(send::Send),
    /// List, edit or withdraw a session's queued messages
    Queue(queue::Queue),
    /// End a session's running turn
    Interrupt(Target),
    /// Return when sessions are in a state
    Wait(wait::Wait),
    /// End sessions, with all that they started
    Kill(kill::Kill),
    /// Forget sessions, with their recordings and worktrees
    Rm(rm::Rm),
    /// Forget the ended sessions that hold no work
    Prune(prune::Prune),
    /// List the open asks
    Asks(asks::Asks),
    /// Settle an ask
    Answer(answer::Answer),
    /// Raise an ask and wait for it. Exits 0 only if it is allowed
    Ask(ask::Ask),
    /// Say what the screen reader sees, or why there is no card
    Explain(explain::Explain),
    /// Say what the gate would do with a call, without running it
    Check(check::Check),
    /// List, add and remove rules
    Rules(rules::Rules),
    /// List every decision
    Log(log::Log),
    /// Total the steps, tokens and dollars of today, by session
    Usage(usage::Usage),
    /// List a session's turns and tool calls, asked or not, with the files that they changed
    Timeline(timeline::Timeline),
    /// Print what a session, its last turn or one call changed, as a unified diff
    Diff(diff::Diff),
    /// Take back what the last turn, or a call, did to files
    Undo(undo::Undo),
    /// Commit a session's changes
    Commit(commit::Commit),
    /// Merge a session's worktree into the branch that it came from
    Merge(merge::Merge),
    /// Push a session's branch, open a pull request and watch its CI
    Pr(pr::Pr),
    /// Watch CI on GitHub
    #[command(subcommand)]
    Ci(ci::Ci),
    /// Open the page, signed in
    Open(open::Open),
    /// Show a QR code that signs a phone in
    Pair(pair::Pair),
    /// Send a test notification to every paired device and the webhook
    Notify,
    /// List and revoke the phones and browsers that are signed in
    Devices(devices::Devices),
    /// Create, list and revoke bearer tokens
    #[command(subcommand)]
    Token(token::Token),
    /// Serve an agent to an editor or a gateway, over the Agent Client Protocol
    Acp(acp::Acp),
    /// Add, list and remove other machines
    #[command(subcommand)]
    Hosts(hosts::Hosts),
    /// Follow sessions and asks as they change
    Events,
    /// Start, stop or inspect the daemon
    #[command(subcommand)]
    Daemon(daemon::Daemon),
    /// List the agents, and check the daemon, the config, the port and file permissions
    Doctor,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages to a folder
    Man { folder: std::path::PathBuf },
    /// Set up rules, aliases, completions, the service and a phone, asking before each change
    Setup(setup::Setup),
    /// Try sayso with a scripted agent. Needs no agent, key or network
    Demo(demo::Demo),
    #[command(hide = true)]
    DemoAgent { transcript: std::path::PathBuf },
    #[command(hide = true)]
    Bridge,
    /// The far end of "run --host"
    #[command(hide = true)]
    RunHere { run: String },
    #[command(hide = true)]
    Hook(hook::Hook),
    #[command(hide = true)]
    Tend(crate::alias::tending::Tend),
}

#[derive(clap::Args)]
pub struct Target {
    /// A session's name, its id or a unique prefix of its id. On another machine, HOST: and one of those
    #[arg(value_parser = reference)]
    id: String,
}

/// A URL cannot carry an empty segment or one of dots.
fn reference(text: &str) -> Result<String, &'static str> {
    if text.chars().all(|c| c == '.') { Err("give a name or an id") } else { Ok(text.into()) }
}

impl Command {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        match self {
            Self::Run(run) => run.run(out),
            Self::Resume(resume) => resume.run(out),
            Self::Explain(explain) => explain.run(out),
            Self::Interrupt(target) => interrupt::run(&target.id, out),
            Self::Check(check) => check.run(out),
            Self::Rules(rules) => rules.run(out),
            Self::Log(log) => log.run(out),
            Self::Usage(usage) => usage.run(out),
            Self::Timeline(timeline) => timeline.run(out),
            Self::Diff(diff) => diff.run(out),
            Self::Undo(undo) => undo.run(out),
            Self::Commit(commit) => commit.run(out),
            Self::Merge(merge) => merge.run(out),
            Self::Pr(pr) => pr.run(out),
            Self::Completions { shell } => completions::run(shell),
            Self::Man { folder } => man::run(&folder),
            Self::Ls { all } => ls::run(all, out),
            Self::Adopt(adopt) => adopt.run(out),
            Self::Prune(prune) => prune.run(out),
            Self::Tend(tend) => tend.run(),
            Self::Show(target) => show::run(&target.id, out),
            Self::Status => status::run(out),
            Self::Attach(attach) => attach.run(),
            Self::Screen(target) => screen::run(&target.id, out),
            Self::Chat(chat) => chat.run(out),
            Self::Logs(logs) => logs.run(out),
            Self::Replay(replay) => replay.run(out),
            Self::Send(send) => send.run(out),
            Self::Queue(queue) => queue.run(out),
            Self::Wait(wait) => wait.run(out),
            Self::Kill(kill) => kill.run(out),
            Self::Rm(rm) => rm.run(out),
            Self::Asks(asks) => asks.run(out),
            Self::Answer(answer) => answer.run(out),
            Self::Ask(ask) => ask.run(out),
            Self::Ci(ci) => ci.run(out),
            Self::Open(open) => open.run(out),
            Self::Pair(pair) => pair.run(out),
            Self::Notify => notify::run(out),
            Self::Setup(setup) => setup.run(out),
            Self::Devices(devices) => devices.run(out),
            Self::Token(token) => token.run(out),
            Self::Acp(acp) => acp.run(),
            Self::Hosts(hosts) => hosts.run(out),
            Self::Bridge => bridge::run(),
            Self::RunHere { run } => {
                crate::remote::take_interrupts();
                serde_json::from_str::<run::Run>(&run)?.run(out)
            }
            Self::Events => events::run(out),
            Self::Daemon(daemon) => daemon.run(out),
            Self::Doctor => doctor::run(out),
            Self::Demo(demo) => demo.run(),
            Self::DemoAgent { transcript } => demo::agent::run(&transcript),
            Self::Hook(hook) => Ok(hook.run()),
        }
    }
}

//! The command line. It reaches sessions and asks only through the daemon's API, and a terminal through its holder.

mod alias;
mod api;
mod autostart;
mod board;
mod cmd;
mod desk;
mod figures;
mod help;
mod history;
mod job;
mod output;
mod overview;
mod player;
mod question;
mod remote;
mod start;
mod watch;

use std::{ffi::OsString, io::ErrorKind, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use output::Output;

/// The help is this wide where there is no terminal to measure.
const HELP_COLUMNS: usize = 100;

/// Run coding agents in terminals that outlive everything else, and answer their approvals from anywhere.
#[derive(Parser)]
#[command(name = "sayso", version, after_help = "Start with \"sayso demo\", then \"sayso setup\".")]
struct Cli {
    #[command(subcommand)]
    command: cmd::Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    if std::env::args_os().next().is_some_and(|name| name == sayso_system::tree::HOLDER_NAME) {
        // SAFETY: reading the arguments opened nothing and started no thread.
        return unsafe { sayso_holder::main() };
    }
    cmd::completions::serve();
    run(&std::env::args_os().skip(1).collect::<Vec<_>>()).unwrap_or_else(|error| {
        // A broken pipe means that the reader, such as `head`, has had enough.
        if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
            output::complain(error);
        }
        ExitCode::FAILURE
    })
}

fn run(args: &[OsString]) -> Result<ExitCode> {
    if args.is_empty() && desk::is_present() {
        return desk::roam();
    }
    let (own_flags, words) = args.split_at(args.iter().take_while(|arg| *arg == "--json").count());
    let first = words.first().and_then(|word| word.to_str()).unwrap_or_default();
    let command = Cli::command();
    let matches = if cmd::Command::has_subcommand(first) {
        command.get_matches()
    } else {
        // Whatever follows an agent's name is the agent's, so sayso's parser never sees it.
        let out = Output { json: !own_flags.is_empty() };
        if let Some(ended) = words.get(1..).filter(|_| first != "help").and_then(|args| alias::run(first, args, out)) {
            return ended;
        }
        let columns = output::terminal_columns().unwrap_or(HELP_COLUMNS);
        let command = help::grouped(help::with_agents(command, &alias::catalogue()), columns);
        command.try_get_matches().unwrap_or_else(|error| help::with_tip(error).exit())
    };
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    cli.command.run(Output { json: cli.json })
}

//! The command line. It reaches sessions and asks only through the daemon's API, and a terminal through its holder.

mod api;
mod autostart;
mod board;
mod cmd;
mod desk;
mod figures;
mod history;
mod output;
mod overview;
mod player;
mod remote;
mod start;
mod watch;

use std::{io::ErrorKind, process::ExitCode};

use clap::Parser;
use sayso_protocol::{Refusal, text::visible};

/// Run coding agents in terminals that outlive everything else, and answer their approvals from anywhere.
#[derive(Parser)]
#[command(name = "sayso", version, after_help = "Start with \"sayso demo\" or \"sayso run claude\".")]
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
    if std::env::args_os().len() == 1 && desk::is_present() {
        return board::show(None).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS);
    }
    let cli = Cli::parse();
    cli.command.run(output::Output { json: cli.json }).unwrap_or_else(|error| {
        // As when `head` has read enough.
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::FAILURE;
        }
        let refusal = error.downcast::<Refusal>().unwrap_or_else(Refusal::internal);
        output::note(visible(&refusal.to_string()));
        ExitCode::FAILURE
    })
}

//! Completion in the shell. The script that a shell loads calls sayso again for each Tab, and that starts no daemon.

use std::{io::Write, process::ExitCode, time::Duration};

use anyhow::{Context, Result};
use clap::{Arg, Command, CommandFactory};
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell, env::Shells};
use sayso_protocol::{
    Ask, Host, Session, SessionState,
    text::{shortened, visible_line},
};
use sayso_system::Paths;
use serde::de::DeserializeOwned;

use crate::{alias, api::Api, overview};

/// The shell sets it to its own name when it wants candidates.
const VARIABLE: &str = "SAYSO_COMPLETE";
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_HELP_CHARS: usize = 60;
/// A file in zsh's `fpath` is first run at a Tab, which it must then serve too.
const WHEN_AUTOLOADED: &str = "if [[ $funcstack[1] == _sayso ]]; then _clap_dynamic_completer_sayso \"$@\"; fi";

pub fn run(shell: Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    let shells = Shells::builtins();
    let completer = shells.completer(&shell.to_string()).context("this shell has no completions")?;
    completer.write_registration(VARIABLE, "sayso", "sayso", "sayso", &mut script)?;
    match shell {
        Shell::Zsh => writeln!(script, "{WHEN_AUTOLOADED}")?,
        // Where sayso has no candidate, as after "--", bash offers files.
        Shell::Bash => writeln!(script, "compopt -o default sayso 2>/dev/null || true")?,
        _ => {}
    }
    Ok(std::io::stdout().write_all(&script).map(|()| ExitCode::SUCCESS)?)
}

/// If a shell asks for candidates, prints them and exits. No thread may have been started yet.
pub fn serve() {
    CompleteEnv::with_factory(command).var(VARIABLE).complete();
}

fn command() -> Command {
    let agent = |it: &sayso_agents::Adapter| {
        let args = Arg::new("args").num_args(0..).allow_hyphen_values(true).value_hint(clap::ValueHint::AnyPath);
        Command::new(&*it.id().to_string().leak()).about(it.manifest.label.clone()).disable_help_flag(true).arg(args)
    };
    let (command, agents) = (crate::Cli::command(), alias::catalogue());
    let agents: Vec<_> = agents.listed().filter(|it| command.find_subcommand(it.id()).is_none()).map(agent).collect();
    let mut command = command.subcommands(agents);
    command.build();
    command.mut_subcommands(|command| {
        let name = command.get_name().to_string();
        command.mut_args(|arg| with_candidates(&name, arg))
    })
}

fn with_candidates(command: &str, arg: Arg) -> Arg {
    let candidates: fn() -> Vec<CompletionCandidate> = match (command, arg.get_id().as_str()) {
        ("resume", "ids") => || sessions(|it| it.state.has_ended() && it.host.is_none()),
        ("attach" | "interrupt" | "kill" | "send", "id" | "ids") => || sessions(|it| !it.state.has_ended()),
        (_, "id" | "ids" | "session") => || sessions(|_| true),
        (_, "agent") => || alias::catalogue().listed().map(|it| candidate(it.id(), &it.manifest.label)).collect(),
        (_, "host") => || fetch::<Host>("hosts").iter().map(|it| CompletionCandidate::new(&it.name)).collect(),
        ("answer", "ask") => asks,
        ("answer", "option") => options,
        ("wait", "states") => || SessionState::ALL.map(|state| CompletionCandidate::new(state.to_string())).into(),
        _ => return arg,
    };
    arg.add(ArgValueCandidates::new(candidates))
}

fn fetch<T: DeserializeOwned>(route: &str) -> Vec<T> {
    let api = Paths::from_env().map(|paths| Api::within(&paths.daemon_socket(), Some(PATIENCE)));
    api.and_then(|api| api.get(&[route])).unwrap_or_default()
}

fn candidate(word: &str, help: &str) -> CompletionCandidate {
    CompletionCandidate::new(word).help(Some(visible_line(&shortened(help, MAX_HELP_CHARS)).into()))
}

/// bash puts a candidate on the line unquoted, so only a word that means nothing to a shell is offered.
fn is_plain(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c))
}

fn sessions(is_wanted: fn(&Session) -> bool) -> Vec<CompletionCandidate> {
    let all = fetch::<Session>("sessions");
    let mut wanted: Vec<_> = all.iter().filter(|it| is_wanted(it)).collect();
    wanted.sort_by_key(|it| overview::need(it));
    let offer = |session: &Session| {
        let word = Some(super::targets::reference_to(session, &all)).filter(|it| is_plain(it));
        let word = Some(word.unwrap_or(session.id.to_string())).filter(|it| is_plain(it))?;
        Some(candidate(&word, &format!("{}: {}", session.state, session.task.as_ref().unwrap_or(&session.label))))
    };
    wanted.into_iter().filter_map(offer).collect()
}

fn asks() -> Vec<CompletionCandidate> {
    let open = fetch::<Ask>("asks");
    let offer = |ask: &Ask| candidate(&ask.id.0, ask.card.command.as_ref().unwrap_or(&ask.card.title));
    let by_id = open.iter().filter(|ask| is_plain(&ask.id.0)).map(offer);
    sessions(|it| it.state == SessionState::Asking).into_iter().chain(by_id).collect()
}

/// Gives the options of the ask or session that the line already names.
fn options() -> Vec<CompletionCandidate> {
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let named = words.skip_while(|word| word != "answer").skip(1).find(|word| !word.starts_with('-'));
    let (named, sessions) = (named.unwrap_or_default(), fetch::<Session>("sessions"));
    let session = sessions.iter().rfind(|it| it.full_name() == named || it.id.0 == named).map(|it| &it.id);
    let is_meant = |ask: &Ask| session.map_or(ask.id.0.starts_with(&named), |id| ask.session.as_ref() == Some(id));
    let options = fetch::<Ask>("asks").into_iter().find(is_meant).into_iter().flat_map(|ask| ask.card.options);
    options.filter(|option| is_plain(&option.id)).map(|option| candidate(&option.id, &option.label)).collect()
}

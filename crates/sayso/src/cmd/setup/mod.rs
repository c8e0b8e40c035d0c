//! Taking a new user through everything once. Each step is first worked out and shown, and made only if they agree.

mod phone;
mod rules;
mod service;
mod shell;
mod startup_file;

use std::{io::Write, process::ExitCode};

use anyhow::{Result, bail};
use clap::ValueEnum;
use sayso_agents::Catalogue;
use sayso_protocol::{Refusal, text::visible};
use serde::Serialize;
use startup_file::Shell;

use crate::{api::Api, autostart, desk, output::Output, question::is_confirmed};

#[derive(clap::Args)]
pub struct Setup {
    /// The steps to take [default: all]
    steps: Vec<Step>,
    /// Make the changes without asking. Without this or a terminal, they are only shown
    #[arg(short, long)]
    yes: bool,
    /// The shell whose startup file gets the aliases and completions [default: $SHELL]
    #[arg(long)]
    shell: Option<Shell>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Step {
    Preset,
    Import,
    Aliases,
    Completions,
    Service,
    // It comes after the service, because a pairing code ends with the daemon that made it.
    Phone,
}

/// What a step would do on this machine.
enum Proposal {
    Settled(String),
    Unavailable(String),
    /// `make` says what it did.
    Change {
        shown: String,
        make: Box<dyn FnOnce() -> Result<String>>,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Done,
    /// There was nothing left to do.
    Settled,
    Unavailable,
    /// The change was shown, and not made.
    Offered,
    Failed,
}

#[derive(Serialize)]
struct Taken {
    step: Step,
    state: State,
    detail: String,
}

#[derive(Serialize)]
struct Report {
    /// The ids of the built-in agents that are on the PATH.
    agents: Vec<String>,
    steps: Vec<Taken>,
}

impl Setup {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        if let Some(session) = autostart::own_session(&autostart::paths()?) {
            bail!(Refusal::inside_session(session));
        }
        let mut report = Report { agents: find_agents(out)?, steps: Vec::new() };
        for &step in Step::value_variants().iter().filter(|it| self.steps.is_empty() || self.steps.contains(it)) {
            say(out, &format!("\n== {}", step.title()))?;
            let failed = |error: anyhow::Error| (State::Failed, format!("That failed: {error:#}"));
            let (state, detail) = self.take(step, &report.agents, out).unwrap_or_else(failed);
            if state != State::Offered {
                say(out, &detail)?;
            }
            report.steps.push(Taken { step, state, detail });
        }
        out.print(&report, Report::ending)?;
        Ok(if report.has(State::Failed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn take(&self, step: Step, agents: &[String], out: Output) -> Result<(State, String)> {
        let proposal = match step {
            Step::Preset => rules::preset(Api::connect()?),
            Step::Import => rules::import(Api::connect()?),
            Step::Aliases => shell::aliases(self.shell, agents),
            Step::Completions => shell::completions(self.shell),
            Step::Service => service::propose(autostart::paths()?),
            Step::Phone => phone::propose(Api::connect()?, out),
        };
        match proposal? {
            Proposal::Settled(detail) => Ok((State::Settled, detail)),
            Proposal::Unavailable(detail) => Ok((State::Unavailable, detail)),
            Proposal::Change { shown, make } => {
                say(out, &shown)?;
                let is_agreed = self.yes || !out.json && desk::is_present() && is_confirmed("Go ahead?")?;
                Ok(if is_agreed { (State::Done, make()?) } else { (State::Offered, shown) })
            }
        }
    }
}

impl Step {
    fn title(self) -> &'static str {
        match self {
            Self::Preset => "Routine work without a card",
            Self::Import => "Your own rules",
            Self::Aliases => "Aliases",
            Self::Completions => "Completions",
            Self::Service => "The service",
            Self::Phone => "Your phone",
        }
    }
}

impl Report {
    fn has(&self, state: State) -> bool {
        self.steps.iter().any(|taken| taken.state == state)
    }

    fn ending(&self) -> String {
        let left = self.steps.iter().filter(|taken| matches!(taken.state, State::Offered | State::Failed));
        let left: Vec<_> = left.filter_map(|it| Some(it.step.to_possible_value()?.get_name().to_owned())).collect();
        let again = format!("\n\"sayso setup --yes {}\" makes the changes that were left.", left.join(" "));
        let next = match self.agents.first() {
            Some(agent) => format!("In a project, run \"sayso {agent}\". \"sayso\" by itself shows every session."),
            None => "Install an agent, then run this again. Meanwhile, \"sayso demo\" needs none.".into(),
        };
        format!("{}\n{next}", if left.is_empty() { "" } else { &again })
    }
}

/// Starts none of them, so it is quick.
fn find_agents(out: Output) -> Result<Vec<String>> {
    let (catalogue, path, cwd) = (Catalogue::built_in(), std::env::var("PATH").ok(), std::env::current_dir()?);
    let (found, missing): (Vec<_>, Vec<_>) =
        catalogue.listed().partition(|it| it.executable(path.as_deref(), &cwd).is_ok());
    say(out, "== Agents")?;
    for (heading, agents) in [("Found", &found), ("Not on your PATH", &missing)] {
        let labels: Vec<_> = agents.iter().map(|agent| agent.manifest.label.as_str()).collect();
        if !labels.is_empty() {
            say(out, &format!("{heading}: {}.", labels.join(", ")))?;
        }
    }
    Ok(found.iter().map(|agent| agent.id().into()).collect())
}

fn say(out: Output, text: &str) -> std::io::Result<()> {
    if out.json { Ok(()) } else { writeln!(std::io::stdout(), "{}", visible(text)) }
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("\n  {line}").trim_end_matches(' ').to_owned()).collect()
}

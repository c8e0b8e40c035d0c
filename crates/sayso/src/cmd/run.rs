use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use sayso_protocol::{ErrorCode, NewSession, Refusal, RunOptions, Session, Size};
use serde::{Deserialize, Serialize};

use crate::{api::Api, output::Output, start::start};

#[derive(clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// One that "sayso doctor" lists, such as claude or codex
    #[arg(required_unless_present_any = ["args", "continues"])]
    agent: Option<String>,
    /// The first prompt
    #[arg(value_name = "PROMPT")]
    first_prompt: Option<String>,
    /// Arguments for the agent; with no agent, the command
    #[arg(last = true)]
    args: Vec<String>,
    /// The first prompt, in a form that may start with a dash
    #[arg(long, conflicts_with = "first_prompt", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Start it and return, printing its id
    #[arg(short, long)]
    detach: bool,
    /// The folder to run in [default: this one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Run on this host, in your home folder there unless --cwd names another
    #[arg(long, value_name = "NAME", value_parser = super::reference)]
    #[serde(skip)]
    host: Option<String>,
    /// A name to use in place of its id [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The terminal's size until someone attaches [default: 120x40]
    #[arg(long, value_name = "COLUMNSxROWS")]
    size: Option<Size>,
    /// Answer the prompt, print the output and exit with the agent's code
    #[arg(long)]
    one_shot: bool,
    /// Resume the newest session of this agent in this folder
    #[arg(long = "continue", conflicts_with_all = ["worktree", "name", "one_shot"])]
    continues: bool,
    /// Run in a new git worktree, on a branch of its own
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    flags: Flags,
}

// Without these, the user's own settings stand.
#[derive(clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flags {
    /// The model, by the agent's name for it
    #[arg(long)]
    model: Option<String>,
    /// The model's provider, by the agent's name for it
    #[arg(long)]
    provider: Option<String>,
    /// Hermes's full-screen interface
    #[arg(long)]
    tui: bool,
    /// Turn the agent's approvals off
    #[arg(long, conflicts_with = "ask")]
    yolo: bool,
    /// Make the agent ask, even if its default is not to
    #[arg(long)]
    ask: bool,
    /// "screen" leaves the native channel out
    #[arg(long, value_parser = ["native", "screen"])]
    channel: Option<String>,
    /// Show everything and answer nothing
    #[arg(long)]
    observe: bool,
    /// Stop with a card after this many calls to the model
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Stop with a card at this cost
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_usd: Option<f64>,
}

impl From<Flags> for RunOptions {
    fn from(Flags { model, provider, tui, yolo, ask, channel, observe, max_steps, max_usd }: Flags) -> Self {
        Self {
            one_shot: false,
            model,
            provider,
            tui,
            yolo,
            ask,
            observe,
            max_steps,
            max_usd,
            screen_only: channel.as_deref() == Some("screen"),
        }
    }
}

impl Run {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        if let Some(host) = &self.host {
            return crate::remote::start(host, &serde_json::to_string(&self)?, self.detach, self.one_shot, out);
        }
        let cwd = folder(self.cwd.unwrap_or(".".into()))?;
        let new = NewSession {
            resume: self.continues.then(|| newest(self.agent.as_deref(), &cwd)).transpose()?,
            agent: self.agent,
            prompt: self.prompt.or(self.first_prompt),
            args: self.args,
            cwd,
            name: self.name,
            size: self.size,
            options: RunOptions { one_shot: self.one_shot, ..self.flags.into() },
            worktree: self.worktree,
            ..NewSession::default()
        };
        start(new, self.detach, out)
    }
}

fn newest(agent: Option<&str>, cwd: &str) -> Result<String> {
    let sessions: Vec<Session> = Api::connect()?.get(&["sessions"])?;
    let fits = |session: &&Session| {
        session.host.is_none()
            && (session.cwd == cwd || started_from(session).is_some_and(|folder| folder == Path::new(cwd)))
            && session.agent.as_ref().is_some_and(|its| agent.is_none_or(|it| it.eq_ignore_ascii_case(its)))
    };
    let newest = sessions.iter().filter(fits).max_by_key(|session| session.ended_at.unwrap_or(i64::MAX));
    let none =
        || Refusal::new(ErrorCode::NotFound, format!("sayso has run no such session in {cwd}; leave --continue out"));
    newest.map(|session| session.id.to_string()).with_context(none)
}

/// The folder of the user's own checkout for which a session's worktree stands.
fn started_from(session: &Session) -> Option<PathBuf> {
    let worktree = session.worktree.as_ref()?;
    Some(Path::new(&worktree.repository).join(Path::new(&session.cwd).strip_prefix(&worktree.path).ok()?))
}

/// JSON has no infinity, which would arrive as no ceiling.
fn dollars(text: &str) -> Result<f64, &'static str> {
    text.trim_start_matches('$').parse().ok().filter(|usd: &f64| usd.is_finite()).ok_or("give a number, such as 2.50")
}

pub fn folder(given: PathBuf) -> Result<String, Refusal> {
    let unusable = |why: String| Refusal::bad_request(format!("cannot run in the folder {}: {why}", given.display()));
    let path = given.canonicalize().map_err(|error| unusable(format!("{error}; give --cwd one that exists")))?;
    path.into_os_string().into_string().map_err(|_| unusable("its path is not UTF-8; rename it".into()))
}

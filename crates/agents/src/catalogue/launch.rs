//! Turns what the user asked to run into an agent's command line. No shell is involved.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sayso_protocol::{RunOptions, Worktree};

use crate::catalogue::manifest::Manifest;

const PROMPT: &str = "{prompt}";
const ID: &str = "{id}";

/// What the user asked to run.
pub struct Run<'a> {
    pub prompt: Option<&'a str>,
    pub args: &'a [String],
    pub options: &'a RunOptions,
    pub resumes: bool,
    /// The agent's own id for the conversation to resume.
    pub upstream_id: Option<&'a str>,
    /// The user's rules, classes or ceilings would not hold unless the agent runs sayso's hooks.
    pub needs_gate: bool,
    /// The caller's environment.
    pub env: &'a BTreeMap<String, String>,
    pub places: &'a Places,
}

/// The paths that belong to one session.
#[derive(Clone, Default)]
pub struct Places {
    pub cwd: PathBuf,
    /// The worktree that sayso made for the session, and deletes with it.
    pub worktree: Option<Worktree>,
    /// This folder holds sayso's own files for the session. The user's agent settings are never written.
    pub folder: PathBuf,
    pub server_socket: PathBuf,
    pub daemon_socket: PathBuf,
    pub config_file: PathBuf,
    pub sayso: PathBuf,
    /// These flags tell a hook what it must know of the session while no daemon runs.
    pub hook_flags: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Launch {
    /// The mode's arguments come first, then those of the flags, then the user's.
    pub args: Vec<String>,
    /// These arguments must stay last, as `--` and the prompt do.
    pub last_args: Vec<String>,
    /// These variables are laid over the caller's environment, for the server too.
    pub env: BTreeMap<String, String>,
    /// The arguments of a private server, which the same executable runs first, and the file that it makes once it is
    /// ready.
    pub server: Option<(Vec<String>, PathBuf)>,
    /// These variables are set for the server alone.
    pub server_env: BTreeMap<String, String>,
    pub stdin: Option<String>,
    /// This prompt is sent as a message once the agent is ready.
    pub typed_prompt: Option<String>,
    /// The id that sayso chose for the conversation.
    pub upstream_id: Option<String>,
    /// Says why few or no approvals will come.
    pub warning: Option<String>,
    /// Says why this run has no hook before its calls, though the agent usually does, as in "it runs in its sandbox".
    /// For an agent that usually asks first, it says why this run does not.
    pub without_hooks: Option<String>,
    /// The folder without which the agent's hooks cannot start. The holder ends the session if it goes away.
    pub needs_folder: Option<PathBuf>,
}

impl Run<'_> {
    /// Says whether this is a scripted run outside a session, whose prompt is among the user's own arguments.
    pub(crate) fn is_sessionless(&self) -> bool {
        self.options.one_shot && self.prompt.is_none()
    }

    /// Gives the folder that a variable names, or else one in the user's home.
    pub(crate) fn home_folder(&self, variable: &str, default: &str) -> PathBuf {
        let home = || PathBuf::from(self.env.get("HOME").map_or("/", String::as_str)).join(default);
        self.env
            .get(variable)
            .filter(|folder| !folder.is_empty())
            .map_or_else(home, |folder| self.places.cwd.join(folder))
    }

    /// Says whether this variable is switched on in the caller's environment.
    pub(crate) fn has_on(&self, variable: &str) -> bool {
        self.env.get(variable).is_some_and(|it| matches!(&*it.trim().to_lowercase(), "1" | "true" | "yes" | "on"))
    }
}

impl Places {
    /// Gives the words of the command that passes a hook's standard input to the daemon, and prints the reply.
    pub(crate) fn hook_words(&self, agent: &str) -> Vec<String> {
        let [sayso, socket, config, folder] =
            [&self.sayso, &self.daemon_socket, &self.config_file, &self.folder].map(|it| it.to_string_lossy());
        let words = [&*sayso, "hook", "--agent", agent, "--socket", &socket, "--config", &config, "--folder", &folder];
        let words = words.map(String::from);
        [&words[..], &self.hook_flags].concat()
    }

    /// Gives [`Self::hook_words`] quoted for a shell.
    pub(crate) fn hook_command(&self, agent: &str) -> Result<String> {
        Ok(shlex::try_join(self.hook_words(agent).iter().map(String::as_str))?)
    }
}

/// Says whether the manifest's way to resume needs the id of a conversation.
pub fn resumes_by_id(manifest: &Manifest) -> bool {
    manifest.modes.resume.as_ref().is_some_and(|mode| mode.args.iter().any(|arg| arg.contains(ID)))
}

pub fn from_manifest(manifest: &Manifest, run: &Run) -> Result<Launch> {
    let (label, options, modes) = (&manifest.label, run.options, &manifest.modes);
    let mode = match (run.resumes, options.one_shot) {
        (true, true) => bail!("a conversation resumes only interactively; leave --one-shot out"),
        (true, false) => {
            modes.resume.as_ref().with_context(|| format!("{label} has no [modes.resume] in its manifest"))?
        }
        (false, true) => modes
            .one_shot
            .as_ref()
            .with_context(|| format!("{label} cannot honour --one-shot: its manifest has no [modes.one-shot]"))?,
        (false, false) => &modes.interactive,
    };
    let has = |args: &[String], placeholder| args.iter().any(|arg| arg.contains(placeholder));
    let needs_prompt = options.one_shot || has(&mode.args, PROMPT);
    ensure!(run.prompt.is_some() || !needs_prompt, "{label} needs a prompt in this mode; give one after its name");
    ensure!(!(options.yolo && options.ask), "--yolo and --ask contradict each other; choose one");
    let takes_prompt = mode.stdin || has(&mode.args, PROMPT) || has(&mode.prompt, PROMPT);
    let id = match (has(&mode.args, ID), run.resumes) {
        (false, _) => None,
        (true, false) => Some(sayso_system::random_uuid()),
        (true, true) => Some(run.upstream_id.context("the session had no conversation yet; start a new one")?.into()),
    };
    let values = [
        (PROMPT, run.prompt),
        (ID, id.as_deref()),
        ("{model}", options.model.as_deref()),
        ("{provider}", options.provider.as_deref()),
    ];
    let fill = |args: &[String]| args.iter().map(|arg| substitute(arg, &values)).collect::<Vec<_>>();
    let (first, last) = mode.args.split_at(mode.args.iter().position(|arg| arg == "--").unwrap_or(mode.args.len()));
    let (mut args, flags) = (fill(first), mode.flags.as_ref().unwrap_or(&manifest.flags));
    for (name, given, mapping) in [
        ("--tui", options.tui, &flags.tui),
        ("--model", options.model.is_some(), &flags.model),
        ("--provider", options.provider.is_some(), &flags.provider),
        ("--yolo", options.yolo, &flags.yolo),
        ("--ask", options.ask, &flags.ask),
    ] {
        let within = if options.one_shot && mode.flags.is_some() { " with --one-shot" } else { "" };
        if given {
            args.extend(fill(mapping.as_ref().with_context(|| {
                format!("{label} cannot honour {name}{within}, which its manifest's [flags] lack; leave it out")
            })?));
        }
    }
    args.extend_from_slice(run.args);
    Ok(Launch {
        args,
        last_args: [fill(last), run.prompt.map(|_| fill(&mode.prompt)).unwrap_or_default()].concat(),
        env: manifest.env.clone(),
        stdin: run.prompt.filter(|_| mode.stdin).map(String::from),
        typed_prompt: run.prompt.filter(|_| !takes_prompt).map(String::from),
        upstream_id: id,
        ..Launch::default()
    })
}

/// Fills in the placeholders. It makes one pass, so a prompt that holds `{model}` arrives as it is.
fn substitute(template: &str, values: &[(&str, Option<&str>)]) -> String {
    let Some(((name, value), rest)) = values.split_first() else { return template.into() };
    let parts: Vec<_> = template.split(name).map(|part| substitute(part, rest)).collect();
    parts.join(value.unwrap_or_default())
}

#[test]
fn a_value_is_never_searched_for_placeholders() {
    let values = [("{prompt}", Some("{model}")), ("{model}", Some("{prompt}"))];
    assert_eq!(substitute("-q={prompt}/{model}", &values), "-q={model}/{prompt}");
}

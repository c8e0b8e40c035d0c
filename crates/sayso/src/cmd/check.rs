use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use sayso_daemon::LocalDisk;
use sayso_protocol::{Checked, NewCheck, Refusal};

use crate::{
    autostart,
    output::{Output, table},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("call").required(true).args(["command", "read", "edit", "fetch", "tool"]))]
pub struct Check {
    /// The shell command. It is not run
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
    /// Check the reading of this file
    #[arg(long, value_name = "PATH")]
    read: Option<String>,
    /// Check an edit of this file
    #[arg(long, value_name = "PATH")]
    edit: Option<String>,
    /// Check the fetching of this address
    #[arg(long, value_name = "URL")]
    fetch: Option<String>,
    /// Check any other tool, such as mcp__tracker__get_issue
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The folder that the call would run in [default: this one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// The call would leave the agent's sandbox
    #[arg(long)]
    unsandboxed: bool,
    /// The agent would start the command in the background
    #[arg(long)]
    background: bool,
    /// The agent would be told when it ends
    #[arg(long)]
    notify: bool,
}

impl Check {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (command, cwd) = (self.text()?, self.folder()?);
        let Self { read, edit, fetch, tool, unsandboxed, background, notify, .. } = self;
        let call = NewCheck { command, read, edit, fetch, tool, cwd, unsandboxed, background, notify }.call()?;
        let paths = autostart::paths()?;
        let config = autostart::config(&paths)?;
        out.print(&sayso_daemon::check(&config, &call, &LocalDisk::new(paths)), |checked| {
            describe(checked, unsandboxed)
        })
    }

    /// Gives the command as one text. The user's shell has taken the quotes off several words, so they get them back.
    fn text(&self) -> Result<Option<String>> {
        Ok(match self.command.as_slice() {
            [] => None,
            [script] => Some(script.clone()),
            words => Some(shlex::try_join(words.iter().map(String::as_str))?),
        })
    }

    fn folder(&self) -> Result<Option<String>, Refusal> {
        let folder = match &self.cwd {
            Some(given) => Some(given.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
                Refusal::bad_request(format!("{} is not a folder; give --cwd one that exists", given.display()))
            })?),
            None => std::env::current_dir().ok(),
        };
        Ok(folder.map(|folder| folder.to_string_lossy().into()))
    }
}

fn describe(checked: &Checked, unsandboxed: bool) -> String {
    let fields = [
        ("decision", Some(checked.decision.to_string())),
        ("rule", checked.rule.clone()),
        ("part", checked.part.clone()),
        ("why", Some(checked.why.clone())),
        ("class", Some(checked.class.to_string())),
    ];
    let list = if unsandboxed { "unsandboxed" } else { "allow" };
    let effects = checked.effects.iter().map(|effect| ["does".into(), effect.clone()]);
    let offers = checked.proposed_rules.iter().map(|rule| ["offers".into(), format!("{list} \"{rule}\"")]);
    let hints = checked.hints.iter().map(|hint| ["hint".into(), format!("{}: {}", hint.id, hint.text)]);
    table(
        fields
            .into_iter()
            .filter_map(|(name, value)| Some([name.into(), value?]))
            .chain(effects)
            .chain(offers)
            .chain(hints),
    )
}

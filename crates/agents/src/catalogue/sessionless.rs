//! What an adapter knows of its agent's use outside a session: a command line as the user typed it, and the
//! conversations that such runs have left.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use sayso_protocol::{Adoptable, RunOptions};

use crate::{Adapter, Launch, Places, Purpose, Run};

impl Adapter {
    /// Says what these arguments ask of the agent.
    pub fn purpose(&self, args: &[String]) -> Purpose {
        let mut command_line = self.manifest.command_line.clone();
        if command_line.scripted.is_empty() && !self.is_built_in() {
            // The first word of the one-shot mode is what sets it apart, unless the interface has that word too.
            let modes = &self.manifest.modes;
            let first = modes.one_shot.iter().flat_map(|mode| mode.args.iter().chain(&mode.prompt)).next();
            let first =
                first.filter(|word| !modes.interactive.args.contains(word) && !modes.interactive.prompt.contains(word));
            command_line.scripted.extend(first.and_then(|word| word.split('=').next()).map(String::from));
        }
        command_line.purpose(args)
    }

    /// Gives the arguments that a session keeps when it resumes.
    pub fn lasting_args(&self, args: &[String]) -> Vec<String> {
        self.manifest.command_line.lasting(args)
    }

    /// Adds sayso's hooks to a scripted command line, and nothing else. It fails unless they would see every call.
    pub fn hook_into(&self, args: &[String], env: &BTreeMap<String, String>, places: &Places) -> Result<Launch> {
        let label = &self.manifest.label;
        let driver = self.driver.filter(|driver| driver.abilities().veto);
        let driver = driver.with_context(|| format!("{label} has no hook that can stop a call"))?;
        let (args, last_args) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
        let mut launch = Launch { args: args.into(), last_args: last_args.into(), ..Launch::default() };
        let options = RunOptions { one_shot: true, ..RunOptions::default() };
        driver.prepare(&Run { args, needs_gate: true, ..bare_run(&options, env, places) }, &mut launch)?;
        ensure!(launch.server.is_none(), "{label} takes hooks only through a server, which only a session has");
        if let Some(why) = launch.without_hooks {
            bail!("{label} would not run sayso's hooks, because {why}");
        }
        Ok(launch)
    }

    /// Lists the conversations that the agent has kept for a folder, whose links must have been followed.
    pub fn conversations(&self, cwd: &Path, env: &BTreeMap<String, String>) -> Vec<Adoptable> {
        let (options, places) = (RunOptions::default(), Places { cwd: cwd.into(), ..Places::default() });
        self.driver.map(|driver| driver.conversations(&bare_run(&options, env, &places))).unwrap_or_default()
    }
}

fn bare_run<'a>(options: &'a RunOptions, env: &'a BTreeMap<String, String>, places: &'a Places) -> Run<'a> {
    Run { prompt: None, args: &[], options, resumes: false, upstream_id: None, needs_gate: false, env, places }
}

//! OpenCode: the HTTP server of its own interface, and a plugin for one run.

mod card;
mod chat;
mod composer;
mod connection;
mod edits;
mod files;
mod journal;
mod lock;
mod messaging;
mod one_shot;
mod outside;
mod server;
mod settings;
mod subject;
mod sweeps;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use sayso_protocol::RunOptions;
use serde_json::{Value, json};

use crate::{
    Abilities, Connection, Launch, Places, Run, Steer, Terminal, ToolEvent,
    catalogue::flags::{self, LEAVE_OUT, USE_YOLO},
    seam::{driver::Driver, edits::MAX_FILE_BYTES},
};
use files::Files;

const INTERFACE_VARIABLE: &str = "OPENCODE_TUI_CONFIG";
const PASSWORD_BYTES: usize = 32;
/// These would move the server, or leave it or the plugin out.
const DETACHING_FLAGS: [&str; 6] = ["--port", "--hostname", "--mdns", "--mini", "--attach", "--pure"];
/// With these, the interface would answer each card as it appears.
const APPROVING_FLAGS: [&str; 3] = ["--auto", "--yolo", "--dangerously-skip-permissions"];
/// With any plugin, OpenCode waits at start for an npm install, which offline would retry for over a minute.
const IMPATIENT_NPM: [(&str, &str); 2] = [("npm_config_fetch_retries", "0"), ("npm_config_fetch_timeout", "5000")];

pub struct OpenCode;

impl Driver for OpenCode {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            channel: "its own server",
            veto: true,
            hints: true,
            tokens: true,
            cost: true,
            ..Abilities::default()
        }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        flags::refuse("OpenCode", run.args, &[(&DETACHING_FLAGS, LEAVE_OUT)])?;
        if !run.is_sessionless() {
            flags::refuse("OpenCode", run.args, &[(&APPROVING_FLAGS, USE_YOLO)])?;
        }
        ensure!(!run.has_on("OPENCODE_PURE"), "OPENCODE_PURE would keep sayso's plugin out of OpenCode; unset it");
        name_provider(run.options, &mut launch.args)?;
        let (files, serves) = (Files::of(run.places), !run.options.one_shot);
        files.start_run(serves && run.prompt.is_some() && launch.typed_prompt.is_none())?;
        let is_unset = |name: &str| !run.env.keys().any(|set| set.eq_ignore_ascii_case(name));
        let mut for_start: Vec<_> =
            IMPATIENT_NPM.into_iter().filter(|(name, _)| is_unset(name)).map(|(name, to)| (name, to.into())).collect();
        if serves {
            let password = sayso_system::random_hex(PASSWORD_BYTES)?;
            files.save_password(&password)?;
            for_start
                .extend([("OPENCODE_SERVER_USERNAME", server::USER.into()), ("OPENCODE_SERVER_PASSWORD", password)]);
            // OpenCode picks the port and the plugin reports it, so nobody can take it in between.
            launch.args.extend(["--hostname", server::HOST, "--port", "0"].map(String::from));
            launch.env.extend(settings::proxy_exceptions(run.env));
        }
        let user_config = run.env.get(settings::CONTENT_VARIABLE).map_or("", String::as_str);
        // The variable names one file, so the user's own leaves no place for sayso's.
        let user_interface_config = run.env.get(INTERFACE_VARIABLE).map_or("", String::as_str);
        if serves && user_interface_config.is_empty() {
            launch.env.insert(INTERFACE_VARIABLE.into(), files.write_interface_config()?.to_string_lossy().into());
        }
        let options = json!({
            "asides": crate::aside::folder(&run.places.folder).to_string_lossy(),
            "ask": run.options.ask,
            "hook": run.places.hook_words("opencode"),
            "journal": files.journal().to_string_lossy(),
            "lockName": lock::NO_PLUGIN,
            "maxFileBytes": MAX_FILE_BYTES,
            "portFile": serves.then(|| files.port_file().to_string_lossy().into_owned()),
            "startVariables": for_start.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            "userConfig": user_config,
            "userInterfaceConfig": user_interface_config,
        });
        // A session that is only observed has no gate to lose.
        let locked = if run.options.observe { BTreeSet::new() } else { lock::agents(run) };
        let config = settings::with_plugin(user_config, &files.write_plugin(&options)?, &locked)?;
        launch.env.insert(settings::CONTENT_VARIABLE.into(), config);
        launch.env.extend(for_start.into_iter().map(|(name, value)| (name.into(), value)));
        launch.warning = warning(run).map(String::from);
        Ok(())
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        let files = Files::of(places);
        if options.one_shot {
            return Box::new(one_shot::OneShotConnection::new(terminal, &files));
        }
        Box::new(connection::OpenCodeConnection::new(terminal, files, options.yolo))
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        tools::event(payload)
    }

    fn steer(&self, _payload: &Value, steer: &Steer) -> String {
        steer.bare()
    }
}

/// OpenCode knows a model only as `PROVIDER/MODEL`.
fn name_provider(options: &RunOptions, args: &mut [String]) -> Result<()> {
    match (&options.provider, &options.model) {
        (Some(_), None) => bail!("OpenCode cannot honour --provider alone; add --model"),
        (None, Some(model)) if !model.contains('/') => {
            bail!("OpenCode needs the model's provider; add --provider, or write --model PROVIDER/{model}")
        }
        (Some(provider), Some(model)) => {
            if let Some(arg) = args.iter_mut().find(|arg| arg.starts_with("--model=")) {
                *arg = format!("--model={provider}/{model}");
            }
        }
        (None, _) => {}
    }
    Ok(())
}

fn warning(run: &Run) -> Option<&'static str> {
    match (run.options.ask || settings::ever_ask(run), run.options.one_shot) {
        (false, _) => {
            Some("OpenCode is set to run commands and edits unasked, so no approvals will come; --ask turns them on")
        }
        (true, true) => Some("OpenCode asks nothing in one-shot mode: it refuses what needs approval"),
        (true, false) => None,
    }
}

//! Codex: its interface and sayso are two clients of one private `app-server`.

mod arguments;
mod card;
mod chat;
mod connection;
mod hooks;
mod kept;
mod limits;
mod messages;
mod meter;
mod one_shot;
mod patch;
mod rollouts;
mod rpc;
mod server;
mod settings;
mod steered;
mod subject;
#[cfg(test)]
mod tests;
mod threads;
mod tools;
mod transcript;
mod trust;
mod turn;

use std::path::PathBuf;

use anyhow::Result;
use sayso_protocol::{Adoptable, RunOptions};
use serde_json::Value;

use crate::{
    Abilities, Connection, Launch, Places, Run, Steer, Terminal, ToolEvent, aside::Cue, catalogue::flags,
    seam::driver::Driver, transcript::followed::Followed,
};

pub struct Codex;

impl Driver for Codex {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities { channel: "a private server", veto: true, hints: true, tokens: true, ..Abilities::default() }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        Followed::begin(run)?;
        steered::Steered::open(&run.places.folder).outlive_their_server();
        let args = arguments::spelled_out(&launch.args);
        let folder = run
            .places
            .cwd
            .join(flags::value(&args, &["-C", "--cd"]).unwrap_or_default())
            .components()
            .collect::<PathBuf>();
        launch.without_hooks = settings::why_no_hooks(run, &args, &folder);
        let hooks = if launch.without_hooks.is_none() { hooks::flags(run)? } else { Vec::new() };
        // Codex starts each hook in this folder, and runs the call unchecked if it cannot.
        launch.needs_folder = (launch.without_hooks.is_none() && !run.options.observe).then(|| folder.clone());
        if run.options.one_shot {
            launch.warning = Some("Codex asks nothing in one-shot mode: it refuses what needs approval".into());
            arguments::add_settings(&mut launch.args, hooks);
            return Ok(());
        }
        launch.args = args;
        arguments::check(&launch.args)?;
        launch.warning = arguments::why_no_approvals(run, &launch.args)?;
        let address = format!("unix://{}", run.places.server_socket.display());
        let mut server_args = [vec!["app-server".into(), "--listen".into(), address.clone()], hooks].concat();
        server_args.extend(trust::flags(run, &folder));
        server_args.extend(arguments::shared(&launch.args));
        if run.resumes || run.args.first().is_some_and(|word| word == "resume" || word == "fork") {
            server_args.extend(arguments::take_permissions(&mut launch.args));
        }
        launch.server = Some((server_args, run.places.server_socket.clone()));
        if !flags::has(&launch.args, &["-C", "--cd"]) {
            launch.args.extend(["-C".into(), run.places.cwd.to_string_lossy().into()]);
        }
        launch.args.extend(["--remote".into(), address]);
        Ok(())
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn conversations(&self, run: &Run) -> Vec<Adoptable> {
        kept::list(run)
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        if options.one_shot {
            return Box::new(one_shot::OneShotConnection::new(terminal, places));
        }
        Box::new(connection::CodexConnection::new(terminal, places))
    }

    fn cue(&self, payload: &Value) -> Option<Cue> {
        (payload["hook_event_name"] == "UserPromptSubmit").then_some(Cue::Prompt)
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        tools::event(payload)
    }

    fn repeats_a_hook(&self, payload: &Value) -> bool {
        tools::parent_id(payload).is_some()
    }

    fn steer(&self, payload: &Value, steer: &Steer) -> String {
        tools::steer(payload, steer)
    }
}

//! Claude Code: approvals through its `PermissionRequest` hook, state through OSC 7501.

mod calls;
mod card;
mod chat;
mod connection;
mod dialog;
mod grants;
mod input;
mod meter;
mod requests;
mod settings;
#[cfg(test)]
mod tests;
pub mod tools;
mod transcript;

use anyhow::Result;
use sayso_protocol::RunOptions;
use serde_json::Value;

use crate::{Abilities, Connection, HookPower, Launch, Places, Run, Steer, Terminal, ToolEvent, seam::driver::Driver};

pub struct Claude;

impl Driver for Claude {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities { channel: "hooks", veto: true, hints: true, tokens: true, ..Abilities::default() }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        settings::check(run)?;
        let (users, rest) = settings::take_from_args(&launch.args, &run.places.cwd)?;
        launch.warning = settings::why_no_approvals(run, &users, &rest);
        let file = run.places.folder.join("claude-settings.json");
        std::fs::write(&file, settings::with_hooks(users, run.places)?.to_string())?;
        launch.args = ["--settings".into(), file.to_string_lossy().into()].into_iter().chain(rest).collect();
        Ok(())
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn connect(&self, terminal: Terminal, _places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::ClaudeConnection::new(terminal, options.one_shot))
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        tools::event(payload)
    }

    fn hook_power(&self) -> HookPower {
        HookPower::Decides
    }

    fn steer(&self, payload: &Value, steer: &Steer) -> String {
        tools::steer(payload, steer)
    }
}

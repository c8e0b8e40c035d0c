//! Claude Code: approvals through its `PermissionRequest` hook, state through OSC 7501.

mod calls;
mod card;
mod chat;
mod connection;
mod dialog;
mod edits;
mod grants;
mod grounds;
mod hooks;
mod input;
mod journal;
mod kept;
mod meter;
mod receipts;
mod requests;
mod settings;
mod sources;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;
mod unanswered;
mod wording;

use std::path::Path;

use anyhow::Result;
use sayso_protocol::{Adoptable, RunOptions};
use serde_json::Value;

use crate::{
    Abilities, Connection, HookPower, Launch, Places, Run, Steer, Terminal, ToolEvent, aside::Cue,
    seam::driver::Driver, transcript::followed::Followed,
};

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
        let (mut given, rest) = settings::take_from_args(&launch.args, &run.places.cwd)?;
        let layers = settings::Layers::read(run, &given, &rest);
        launch.warning = layers.why_no_approvals(&rest);
        launch.without_hooks = layers.why_no_hooks();
        Followed::begin(run)?;
        sources::note_folders(run)?;
        hooks::add(&mut given, run)?;
        // The switch is fixed for the run, so that an edit to a settings file cannot turn the gate off unseen.
        given["disableAllHooks"] = layers.disable_all_hooks().into();
        // The agent view hands the conversation to a process of Claude Code's own, outside this session.
        given["disableAgentView"] = true.into();
        let file = run.places.folder.join(settings::FILE);
        std::fs::write(&file, given.to_string())?;
        launch.args = ["--settings".into(), file.to_string_lossy().into()].into_iter().chain(rest).collect();
        Ok(())
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn has_conversation(&self, run: &Run) -> bool {
        run.upstream_id.is_some_and(|id| chat::has_messages(&(chat::TRANSCRIPTS.home)(run), id))
    }

    fn conversations(&self, run: &Run) -> Vec<Adoptable> {
        kept::list(run)
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::ClaudeConnection::new(terminal, places, options))
    }

    fn cue(&self, payload: &Value) -> Option<Cue> {
        Cue::among(payload, "UserPromptSubmit", ["PreToolUse", "Stop"])
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        tools::event(payload)
    }

    fn hook_power(&self) -> HookPower {
        HookPower::Decides
    }

    fn may_rewrite(&self, payload: &Value, session_folder: &Path) -> bool {
        sources::Sources::read(payload, session_folder).may_rewrite(payload["tool_name"].as_str().unwrap_or_default())
    }

    fn steer(&self, payload: &Value, steer: &Steer) -> String {
        tools::steer(payload, steer)
    }
}

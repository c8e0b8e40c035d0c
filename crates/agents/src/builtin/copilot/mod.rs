//! GitHub Copilot CLI. A plugin for the run brings the hooks, its transcript says what it asks, and keys answer.
//!
//! Two shorter ways would make it less safe. A hook's allow overrides the user's `--deny-tool`, and the server of
//! `--ui-server` lets in any process of the machine, whatever token is set.

mod card;
mod chat;
mod connection;
mod dialog;
mod events;
mod form;
mod hooks;
mod lag;
mod messages;
mod settings;
#[cfg(test)]
mod tests;
mod tools;

use anyhow::{Context, Result, bail};
use sayso_protocol::{RunOptions, holder::Screen};
use serde_json::{Value, json};

use crate::{
    Abilities, Connection, Launch, Places, Reading, Run, Steer, Terminal, ToolEvent,
    aside::Cue,
    catalogue::flags::{self, LEAVE_OUT, USE_ONE_SHOT},
    seam::driver::Driver,
    transcript::{Transcripts, followed::Followed},
};

const LABEL: &str = "Copilot CLI";
const UNSUPPORTED: [(&[&str], &str); 2] = [
    (&["--acp", "--cloud", "--connect", "--environment-host", "--headless", "--server"], LEAVE_OUT),
    (&["-C", "-w", "--worktree"], "run sayso in that folder, or give --worktree to sayso"),
];

pub struct Copilot;

impl Driver for Copilot {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        let channel = "the screen";
        Abilities { channel, screen_reader: true, veto: true, hints: true, tokens: true, ..Abilities::default() }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        if !run.is_sessionless() {
            flags::refuse(LABEL, run.args, &[(&["-p", "--prompt"], USE_ONE_SHOT)])?;
        }
        flags::refuse(LABEL, run.args, &UNSUPPORTED)?;
        match settings::what_skips_approvals(run) {
            Some(what) if run.options.ask => bail!("{LABEL} cannot honour --ask with {what}; remove that"),
            what => launch.warning = what.map(|what| format!("{LABEL} runs with {what}, so few approvals will come")),
        }
        if let (Some(prompt), Some(last)) = (run.prompt, launch.last_args.last_mut()) {
            let flag = last.strip_suffix(prompt).unwrap_or_default();
            *last = format!("{flag}{}", messages::guarded(prompt, &run.places.cwd));
        }
        let is_chosen = run.resumes || flags::has(run.args, &["-r", "--resume", "--continue", "--session-id"]);
        if !is_chosen && !run.is_sessionless() {
            let id = launch.upstream_id.insert(sayso_system::random_uuid());
            launch.args.push(format!("--session-id={id}"));
        }
        let transcripts = (chat::TRANSCRIPTS.home)(run);
        Followed::begin(run)?;
        if let Some(id) = &launch.upstream_id {
            Followed::new(&run.places.folder).add(&chat::file(&transcripts, id));
        }
        launch.without_hooks = settings::why_hooks_are_off(&run.places.cwd);
        let plugin = hooks::install(run.places, &transcripts).context("cannot write the hooks for Copilot CLI")?;
        // The last plugin's hook runs last, so it sees a call as the user's own hooks have rewritten it.
        launch.args.push(format!("--plugin-dir={}", plugin.display()));
        Ok(())
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::CopilotConnection::new(terminal, places, options.one_shot))
    }

    fn read_saved(&self, screen: &Screen) -> Reading {
        form::read(&screen.rows).unwrap_or_else(|| card::read(&screen.rows, &[]).0)
    }

    fn cue(&self, payload: &Value) -> Option<Cue> {
        Cue::among(payload, hooks::PROMPT, [hooks::BEFORE, hooks::STOP])
            .filter(|_| payload["input"]["parentAgentId"].is_null())
    }

    fn add_to_prompt(&self, _payload: &Value, text: &str) -> String {
        json!({"additionalContext": text}).to_string()
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        hooks::event(payload)
    }

    fn why_unclear(&self, payload: &Value) -> Option<String> {
        hooks::why_unclear(payload)
    }

    fn steer(&self, _payload: &Value, steer: &Steer) -> String {
        match steer {
            Steer::Refuse(why) => json!({"permissionDecision": "deny", "permissionDecisionReason": why}).to_string(),
            Steer::Hint(hint) => json!({"additionalContext": hint}).to_string(),
            Steer::Allow(_) | Steer::Ask(_) => String::new(),
        }
    }
}

//! Aider: every question is a line prompt on the screen, and its history file has the exact command.

mod chat;
mod connection;
mod copies;
mod leftover;
mod messages;
mod read_only;
mod root;
mod screen;
mod settings;
mod subject;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use sayso_protocol::{RunOptions, holder::Screen};

use crate::{Abilities, Connection, Launch, Places, Reading, Run, Terminal, seam::driver::Driver};
use copies::Copies;
use settings::Settings;

const HISTORY: &str = "aider-history.md";
const ANALYTICS: &str = "aider-events.jsonl";

pub struct Aider;

impl Driver for Aider {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            channel: "the screen",
            screen_reader: true,
            asks_first: true,
            tokens: true,
            cost: true,
            ..Abilities::default()
        }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        let (places, home) = (run.places, run.home_folder("HOME", ""));
        if run.options.ask {
            launch.env.insert("AIDER_YES_ALWAYS".into(), "false".into());
        }
        let env = run.env.clone().into_iter().chain(launch.env.clone()).collect();
        let settings = Settings { cwd: &places.cwd, home, args: run.args, env: &env };
        if let Some(place) = settings.where_yes_always() {
            // No flag turns it off again.
            ensure!(!run.options.ask, "Aider cannot honour --ask while {place} has yes-always on; remove that");
            launch.warning = Some(format!("{place} has yes-always on, so Aider asks nothing, and runs no commands"));
            launch.without_hooks = Some(format!("{place} has yes-always on"));
        }
        if let (Some(prompt), Some(last)) = (run.prompt, launch.last_args.last_mut()) {
            *last = format!("--message={}", messages::wrap(prompt));
        }
        Copies::begin(&settings, places)?;
        root::note_launch(&places.folder).context("cannot note where Aider's history ends")?;
        let history = places.folder.join(HISTORY);
        launch.args.push(format!("--chat-history-file={}", history.display()));
        launch.args.push(format!("--analytics-log={}", places.folder.join(ANALYTICS).display()));
        if places.worktree.is_some() {
            let inputs = copies::outside_worktree(&copies::users_inputs(&settings), places);
            launch.args.push(format!("--input-history-file={}", inputs.display()));
        }
        // It has no id for a conversation, which is that history file.
        launch.upstream_id = Some(history.to_string_lossy().into());
        Ok(())
    }

    /// It begins its history as it starts, so only a message makes that a conversation.
    fn has_conversation(&self, run: &Run) -> bool {
        let history = std::fs::read(run.places.folder.join(HISTORY)).unwrap_or_default();
        String::from_utf8_lossy(&history).contains("\n#### ")
    }

    fn hand_back(&self, places: &Places) -> Result<()> {
        let home = std::env::home_dir().unwrap_or_default();
        Copies::finish(&Settings { cwd: &places.cwd, home, args: &[], env: &BTreeMap::new() }, places)
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::AiderConnection::new(terminal, places, options.one_shot))
    }

    fn read_saved(&self, screen: &Screen) -> Reading {
        screen::read(&screen.rows, None, None)
    }
}

//! Aider: every question is a line prompt on the screen, and its history file has the exact command.

mod chat;
mod connection;
mod root;
mod screen;
mod settings;
mod subject;

use anyhow::{Context, Result, ensure};
use sayso_protocol::{RunOptions, holder::Screen};

use crate::{Abilities, Connection, Launch, Places, Reading, Run, Terminal, seam::driver::Driver};

const HISTORY: &str = "aider-history.md";
const ANALYTICS: &str = "aider-events.jsonl";

pub struct Aider;

impl Driver for Aider {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities { channel: "the screen", screen_reader: true, tokens: true, cost: true, ..Abilities::default() }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        let files =
            [("chat-history-file", HISTORY), ("input-history-file", "aider-input"), ("analytics-log", ANALYTICS)];
        launch.args.extend(files.map(|(flag, name)| format!("--{flag}={}", run.places.folder.join(name).display())));
        root::note_launch(&run.places.folder).context("cannot note where Aider's history ends")?;
        // It has no id for a conversation, which is that history file.
        launch.upstream_id = Some(run.places.folder.join(HISTORY).to_string_lossy().into());
        if let Some(place) = settings::where_yes_always(run) {
            // No flag or variable turns it off again.
            ensure!(!run.options.ask, "Aider cannot honour --ask while {place} has yes-always on; remove that");
            launch.warning = Some(format!("{place} has yes-always on, so Aider asks nothing, and runs no commands"));
        }
        if run.options.ask {
            launch.env.insert("AIDER_YES_ALWAYS".into(), "false".into());
        }
        Ok(())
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

//! Hermes. A plugin for one run reports its calls and requests. Where that cannot load, the screen is read.

mod card;
mod chat;
mod connection;
mod journal;
mod messaging;
mod patch;
mod screen;
mod settings;
mod subject;
#[cfg(test)]
mod tests;
mod tools;
mod typing;
mod wording;

use anyhow::Result;
use sayso_protocol::{RunOptions, holder::Screen};
use serde_json::Value;

use crate::{
    Abilities, Connection, Launch, Places, Reading, Run, Steer, Terminal, ToolEvent,
    catalogue::flags::{self, LEAVE_OUT, USE_ONE_SHOT},
    seam::driver::Driver,
};

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("plugin/", $name)))),*] };
}

const PLUGIN: &[(&str, &str)] = &files!(
    "plugin.yaml",
    "__init__.py",
    "arrival.py",
    "asides.py",
    "bundled.py",
    "calls.py",
    "folders.py",
    "guards.py",
    "journal.py",
    "ledger.py",
    "link.py",
    "lock.py",
    "messages.py",
    "metering.py",
    "panels.py",
    "parts.py",
    "session.py",
    "steering.py"
);
/// This file in the session's folder exists once this run's plugin has been seen to work.
const PLUGIN_MARK: &str = "hermes-plugin-works";
/// Hermes goes on without a plugin that fails or is turned off, and every call would then run unchecked. So a session
/// that needs its gate is told to preload a skill of this name. The plugin takes it away, and without it Hermes exits.
const NOT_LOADED: &str = "sayso's plugin did not load";
const PLUGINS_VARIABLE: &str = "HERMES_BUNDLED_PLUGINS";

pub struct Hermes;

impl Driver for Hermes {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            channel: "a plugin",
            screen_reader: true,
            veto: true,
            hints: true,
            tokens: true,
            cost: true,
            asks_first: false,
        }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        let options = run.options;
        anyhow::ensure!(!(options.tui && options.ask), "Hermes cannot honour --ask with --tui, which loads no plugin");
        flags::refuse("Hermes", run.args, &[(&["--safe-mode"], LEAVE_OUT), (&["-z", "--oneshot"], USE_ONE_SHOT)])?;
        launch.warning = settings::why_no_approvals(run).map(String::from);
        launch.without_hooks = settings::why_no_hooks(run).map(String::from);
        if options.tui || options.screen_only && !options.ask {
            return Ok(());
        }
        let _ = std::fs::remove_file(run.places.folder.join(PLUGIN_MARK));
        let plugins = run.places.folder.join("plugins");
        std::fs::create_dir_all(plugins.join("sayso"))?;
        for (name, text) in PLUGIN {
            std::fs::write(plugins.join("sayso").join(name), text)?;
        }
        journal::start_run(&run.places.folder)?;
        let is_locked = run.needs_gate && !options.screen_only;
        launch.args.extend(is_locked.then(|| format!("--skills={NOT_LOADED}")));
        let variables = [
            ("SAYSO_HERMES_ASIDES", Some(crate::aside::folder(&run.places.folder).to_string_lossy().into())),
            ("SAYSO_HERMES_LOCK", is_locked.then(|| NOT_LOADED.into())),
            ("SAYSO_HERMES_JOURNAL", Some(journal::file(&run.places.folder).to_string_lossy().into())),
            (PLUGINS_VARIABLE, Some(plugins.to_string_lossy().into())),
            ("SAYSO_HERMES_BUNDLED", run.env.get(PLUGINS_VARIABLE).cloned()),
            (
                "SAYSO_HERMES_SOCKET",
                (!options.screen_only && !run.is_sessionless())
                    .then(|| run.places.daemon_socket.to_string_lossy().into()),
            ),
            ("SAYSO_HERMES_ASK", options.ask.then(|| "1".into())),
            (
                "SAYSO_HERMES_HOOK",
                (!options.screen_only).then(|| Value::from(run.places.hook_words("hermes")).to_string()),
            ),
        ];
        launch.env.extend(variables.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        Ok(())
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    /// Hermes names a conversation at its start, and cannot resume one that has no message.
    fn has_conversation(&self, run: &Run) -> bool {
        run.upstream_id.is_some_and(|id| chat::has_messages(&(chat::TRANSCRIPTS.home)(run), id))
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::HermesConnection::new(terminal, options, &places.folder))
    }

    fn read_saved(&self, screen: &Screen) -> Reading {
        screen::picker(&screen.rows).unwrap_or_else(|| screen::read(&screen.rows, screen.columns))
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        tools::event(payload)
    }

    fn steer(&self, _payload: &Value, steer: &Steer) -> String {
        steer.bare()
    }
}

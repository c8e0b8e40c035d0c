//! Gemini CLI. Approvals are answered on the screen, hooks give their exact words, and the title gives the state.

mod arrivals;
mod cancels;
mod card;
mod chat;
mod connection;
mod dialog;
mod endings;
mod extension;
mod grounds;
mod health;
mod hooks;
mod input;
mod journal;
mod messages;
mod meter;
mod mirror;
mod settings;
mod sources;
mod start;
mod subject;
#[cfg(test)]
mod tests;
mod tools;
mod trust;
mod uploads;

use anyhow::{Context, Result};
use sayso_protocol::{RunOptions, holder::Screen};
use serde_json::Value;

use crate::{
    Abilities, Connection, Launch, Places, Reading, Run, Steer, Terminal, ToolEvent,
    aside::Cue,
    catalogue::flags::{self, LEAVE_OUT, USE_ONE_SHOT},
    seam::driver::Driver,
};
use mirror::Mirror;
use settings::Settings;
use sources::Sources;

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

pub struct Gemini;

impl Driver for Gemini {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            channel: "the screen",
            screen_reader: true,
            veto: true,
            hints: true,
            tokens: true,
            ..Abilities::default()
        }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        if !run.is_sessionless() {
            flags::refuse("Gemini CLI", run.args, &[(&["-p", "--prompt"], USE_ONE_SHOT)])?;
        }
        flags::refuse("Gemini CLI", run.args, &[(&["--acp", "--experimental-acp"], LEAVE_OUT)])?;
        self.hand_back(run.places)?;
        let sources = Sources::of(run, &launch.args);
        let (home, settings) = (&sources.home, Settings::read(&sources, &launch.args));
        let trust = run.env.get(TRUST_VARIABLE).filter(|path| !path.is_empty()).map(Into::into);
        let mut trust = trust.unwrap_or(home.join(".gemini/trustedFolders.json"));
        if let Some(copy) = trust::carry_over(&trust, run.places)? {
            launch.env.insert(TRUST_VARIABLE.into(), copy.to_string_lossy().into());
            trust = copy;
        }
        // It starts on a prompt behind the question of trust, and once more after the restart that follows.
        if !run.options.one_shot && settings.may_ask_for_trust(&trust, &run.places.cwd, run.env) {
            launch.last_args.clear();
            launch.typed_prompt = run.prompt.map(String::from);
        }
        if let (Some(prompt), Some(last)) = (run.prompt, launch.last_args.last_mut()) {
            let flag = last.strip_suffix(prompt).unwrap_or_default();
            *last = format!("{flag}{}", messages::wrap(prompt, &run.places.cwd));
        }
        let is_sandboxed = settings.is_sandboxed(run.env.get("GEMINI_SANDBOX"));
        launch.warning = if run.options.one_shot { settings.one_shot_warning() } else { settings.warning() };
        launch.without_hooks = is_sandboxed.then(|| "it runs in its sandbox".into()).or(settings.why_hooks_are_off());
        let kept = Sources { without_hooks: launch.without_hooks.clone(), ..sources.clone() };
        kept.save(&run.places.folder).context("cannot note where Gemini CLI keeps its settings")?;
        // sayso's hook cannot be reached from inside its sandbox.
        if is_sandboxed {
            return Ok(());
        }
        // It starts each hook in this folder, and runs the call of a hook that cannot start.
        launch.needs_folder = launch.without_hooks.is_none().then(|| run.places.cwd.clone());
        if !sources.picked_extensions.is_empty() {
            launch.args.push(format!("--extensions={}", extension::NAME));
        }
        extension::install(run.places, &sources.extensions()).context("cannot write the hooks for Gemini CLI")?;
        launch.env.extend(extension::variables(&run.places.folder, run.env));
        Ok(())
    }

    fn hand_back(&self, places: &Places) -> Result<()> {
        let Some(mirror) = Mirror::find(&places.folder) else { return Ok(()) };
        mirror.retire().with_context(|| format!("what Gemini CLI saved is still in {}", mirror.home().display()))
    }

    /// It writes a transcript from its start, and cannot resume one that has no message.
    fn has_conversation(&self, run: &Run) -> bool {
        run.upstream_id.is_some_and(|id| chat::has_message(&(chat::TRANSCRIPTS.home)(run), id))
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::GeminiConnection::new(terminal, places, options.one_shot))
    }

    fn read_saved(&self, screen: &Screen) -> Reading {
        card::read(&screen.rows, None).0
    }

    fn cue(&self, payload: &Value) -> Option<Cue> {
        Cue::among(payload, "BeforeAgent", ["BeforeTool", "AfterAgent"])
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        hooks::event(payload)
    }

    fn steer(&self, _payload: &Value, steer: &Steer) -> String {
        hooks::steer(steer)
    }
}

//! pi, which has no approvals of its own. An extension for one run gates its calls, asks in its interface, and takes
//! its messages.

mod chat;
mod connection;
mod edits;
mod journal;
mod messaging;
#[cfg(test)]
mod tests;
mod tools;
mod trust;

use std::fs;

use anyhow::{Context, Result, ensure};
use sayso_protocol::RunOptions;
use serde_json::{Value, json};

use crate::{
    Abilities, Connection, HookPower, Launch, Places, Run, Steer, Terminal, ToolEvent, aside,
    catalogue::flags::{self, LEAVE_OUT, USE_ONE_SHOT},
    seam::driver::Driver,
    transcript::Transcripts,
};

const EXTENSION: [(&str, &str); 11] = [
    ("index.ts", include_str!("extension/index.ts")),
    ("approvals.ts", include_str!("extension/approvals.ts")),
    ("gate.ts", include_str!("extension/gate.ts")),
    ("link.ts", include_str!("extension/link.ts")),
    ("messages.ts", include_str!("extension/messages.ts")),
    ("paths.ts", include_str!("extension/paths.ts")),
    ("preview.ts", include_str!("extension/preview.ts")),
    ("question.ts", include_str!("extension/question.ts")),
    ("session.ts", include_str!("extension/session.ts")),
    ("trust.ts", include_str!("extension/trust.ts")),
    ("take.js", aside::PLUGIN_MODULE),
];
/// pi is given a flag of this name, which only the extension registers. Without it, pi exits and prints the name.
const NOT_LOADED: &str = "sayso's extension did not load";

pub struct Pi;

impl Driver for Pi {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities { channel: "an extension", veto: true, hints: true, tokens: true, cost: true, ..Abilities::default() }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        let (options, places) = (run.options, run.places);
        if !options.one_shot {
            flags::refuse("pi", run.args, &[(&["-p", "--print"], USE_ONE_SHOT), (&["--mode"], LEAVE_OUT)])?;
        }
        let has_model = flags::has(&launch.args, &["--model"]);
        ensure!(options.provider.is_none() || has_model, "pi cannot honour --provider alone; add --model");
        let (folder, journal) = (places.folder.join("pi"), journal::file(&places.folder));
        let conversations = chat::conversations(&places.folder);
        // By its id, pi would find only a conversation of this folder.
        if let Some((id, file)) = run.upstream_id.and_then(|id| Some((id, chat::transcript(&conversations, id)?))) {
            launch.args.iter_mut().filter(|arg| *arg == id).for_each(|arg| *arg = file.to_string_lossy().into());
        }
        let told = json!({
            "asides": aside::folder(&places.folder).to_string_lossy(),
            "conversations": conversations.to_string_lossy(),
            "unasked": options.ask.then(|| [&tools::READING[..], &tools::CONVERSING].concat()),
            "hook": places.hook_words("pi"),
            "journal": journal.to_string_lossy(),
            "lock": NOT_LOADED,
            "socket": (!run.is_sessionless()).then(|| places.daemon_socket.to_string_lossy()),
            "worktree": places.worktree.as_ref().map(|it| json!({"path": it.path, "repository": it.repository})),
        });
        let write = || {
            fs::create_dir_all(&folder)?;
            EXTENSION.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
            fs::write(folder.join("options.json"), told.to_string())?;
            journal::start_run(&journal)
        };
        write().with_context(|| format!("cannot write pi's extension into {}", folder.display()))?;
        let entry = folder.join(EXTENSION[0].0).to_string_lossy().into();
        launch.args.splice(..0, ["--extension".into(), entry, format!("--{NOT_LOADED}=")]);
        let warning = "pi does not ask before a command or an edit; --ask makes it ask";
        launch.warning = (!options.ask).then(|| warning.into());
        Ok(())
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::PiConnection::new(terminal, &places.folder, options.one_shot))
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        tools::event(payload)
    }

    /// The user's own extensions have had their say before the hook runs, so its allow lifts only sayso's --ask.
    fn hook_power(&self) -> HookPower {
        HookPower::Decides
    }

    fn steer(&self, _payload: &Value, steer: &Steer) -> String {
        let said = match steer {
            Steer::Refuse(text) => json!({"refuse": text}),
            Steer::Allow(text) => json!({"allow": text}),
            Steer::Ask(text) => json!({"ask": text}),
            Steer::Hint(text) => json!({"hint": text}),
        };
        said.to_string()
    }
}

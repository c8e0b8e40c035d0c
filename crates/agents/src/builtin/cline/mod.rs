//! Cline: its interface and sayso are two clients of one private hub, in which the conversation runs.

mod aborts;
mod card;
mod chat;
mod commands;
mod connection;
mod endings;
mod events;
mod home;
mod hooks;
mod hub;
mod messaging;
mod plugins;
mod providers;
mod queue;
mod screen;
mod scripts;
mod stale;
#[cfg(test)]
mod tests;
mod tools;

use anyhow::{Context, Result, bail};
use sayso_protocol::RunOptions;
use serde_json::Value;

use crate::{
    Abilities, Connection, Launch, Places, Run, Steer, Terminal, ToolEvent,
    catalogue::flags::{self, LEAVE_OUT, USE_DETACH, USE_YOLO},
    seam::driver::Driver,
};

/// Each of these flags takes the conversation out of the private hub, or away from sayso's hooks or their folder.
const UNSUPPORTED_FLAGS: [(&[&str], &str); 7] = [
    (&["--yolo", "-y"], USE_YOLO),
    (&["--zen", "-z"], USE_DETACH),
    (&["--config"], "set CLINE_DIR"),
    (&["--data-dir"], "set CLINE_DATA_DIR"),
    (&["--cwd", "-c"], "start sayso in that folder"),
    (&["--worktree"], "give --worktree to sayso, before \"--\""),
    (&["--acp", "--kanban"], LEAVE_OUT),
];

pub struct Cline;

impl Driver for Cline {
    fn manifest(&self) -> &'static str {
        include_str!("manifest.toml")
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            channel: "a private hub",
            veto: true,
            hints: true,
            tokens: true,
            cost: true,
            ..Abilities::default()
        }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        flags::refuse("Cline", run.args, &UNSUPPORTED_FLAGS)?;
        if let Some(variable) = variable_against_hub(run) {
            bail!("{variable} would keep Cline out of its hub, where sayso hears its approvals; unset it");
        }
        let user = home::UserHome::of(run);
        user.mirror(run, launch)?;
        hub::add_server(run.places, launch)?;
        aborts::keep_logged(run, launch);
        if flags::has(&launch.args, &["--model", "-m", "--provider", "-P"]) {
            let diverted = providers::divert_first_save(&user.providers_file(run), run.places, launch);
            diverted.context("cannot keep the session's model out of Cline's providers.json")?;
        }
        home::hide_from_commands(run, launch)?;
        // Cline starts each hook in the work folder, and runs the call if the hook cannot start.
        launch.needs_folder = (!run.options.observe).then(|| run.places.cwd.clone());
        let provider = flags::value(&launch.args, &["--provider", "-P"]).map(String::from);
        launch.without_hooks = provider.or_else(|| user.saved_provider(run)).and_then(|it| providers::fault(&it));
        providers::note_need_for_gate(run)?;
        let settings = user.settings(run);
        // Otherwise a one-shot run takes Cline's yolo mode.
        if run.options.one_shot && settings["planActMode"] != "plan" {
            launch.args.insert(0, "--act".into());
        }
        launch.warning = match (asks(&launch.args, &settings), run.options.one_shot) {
            (true, false) => None,
            (true, true) => Some("Cline asks nothing in one-shot mode: it refuses what needs approval".into()),
            (false, false) => Some("Cline's auto-approve is on, so no approvals will come; --ask turns them on".into()),
            (false, true) => {
                Some("Cline's auto-approve is on, so no approvals will come; --ask makes it refuse".into())
            }
        };
        Ok(())
    }

    fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        Some(chat::TRANSCRIPTS)
    }

    /// Cline names a conversation at its start, before it has any message.
    fn has_conversation(&self, run: &Run) -> bool {
        run.upstream_id.is_some_and(|id| chat::has_messages(&(chat::TRANSCRIPTS.home)(run), id))
    }

    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        Box::new(connection::ClineConnection::new(terminal, places, options.one_shot))
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        hooks::event(payload)
    }

    fn steer(&self, payload: &Value, steer: &Steer) -> String {
        hooks::steer(payload, steer)
    }
}

/// Says whether Cline will ask. The last flag counts, then the user's settings. With neither,
/// Cline approves everything.
fn asks(args: &[String], settings: &Value) -> bool {
    let flag = flags::value(args, &["--auto-approve"]);
    flag.map_or(settings["toolAutoApprove"] == false, |flag| flag.eq_ignore_ascii_case("false"))
}

fn variable_against_hub(run: &Run) -> Option<&'static str> {
    let is = |name: &'static str, values: &[&str]| {
        run.env.get(name).is_some_and(|value| values.contains(&&*value.trim().to_lowercase())).then_some(name)
    };
    is("CLINE_SANDBOX", &["1"]).or(is("CLINE_SESSION_BACKEND_MODE", &["local", "remote"]))
}

//! What a built-in agent adds to its manifest.

use std::path::Path;

use anyhow::Result;
use sayso_protocol::{Adoptable, RunOptions, holder::Screen};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Connection, HookPower, Launch, Places, Reading, Run, Steer, Terminal, ToolEvent, aside::Cue,
    screen::reader::NOT_READ, transcript::Transcripts,
};

pub trait Driver: Sync {
    /// The text of its manifest, in the form that users write.
    fn manifest(&self) -> &'static str;

    fn abilities(&self) -> Abilities;

    /// Adds sayso's own flags, variables and files to what the manifest gave.
    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()>;

    /// Called for a new session, and again by each daemon that finds it running.
    fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection>;

    /// Where it keeps its conversations, and how they are read.
    fn transcripts(&self) -> Option<Transcripts> {
        None
    }

    /// Says whether the agent has a conversation that this run could resume. If not, it is started afresh.
    fn has_conversation(&self, run: &Run) -> bool {
        let is_kept = |id| self.transcripts().is_none_or(|kept| (kept.open)(&(kept.home)(run), id).is_some());
        run.upstream_id.is_some_and(is_kept)
    }

    /// Lists the conversations that it has kept for the run's folder, if sayso can adopt them.
    fn conversations(&self, _run: &Run) -> Vec<Adoptable> {
        Vec::new()
    }

    /// Gives the user whatever only the session's folder holds, such as a conversation, before that is removed.
    fn hand_back(&self, _places: &Places) -> Result<()> {
        Ok(())
    }

    /// Reads a saved screen, which has no cursor.
    fn read_saved(&self, _screen: &Screen) -> Reading {
        Reading::Clear(NOT_READ.into())
    }

    /// Gives the tool call that a hook's payload is about, if that hook can steer it. It may read files, and it also
    /// runs in a hook that has no daemon.
    fn tool_event(&self, _payload: &Value) -> Option<ToolEvent> {
        None
    }

    /// Says why the call that this hook comes before cannot be made out well enough for the rules, and so is refused.
    /// Only a hook with `--vet` asks. The text completes "sayso refused this call, because".
    fn why_unclear(&self, _payload: &Value) -> Option<String> {
        None
    }

    /// Says what a hook means for the asides, if the agent has a hook that can add to a prompt.
    fn cue(&self, _payload: &Value) -> Option<Cue> {
        None
    }

    /// Gives what that hook prints in order to add this text to the prompt. The default is the form that most share.
    fn add_to_prompt(&self, payload: &Value, text: &str) -> String {
        let added = json!({"hookEventName": payload["hook_event_name"], "additionalContext": text});
        json!({"hookSpecificOutput": added}).to_string()
    }

    /// Says whether this is the second hook that the agent runs before one and the same call.
    fn repeats_a_hook(&self, _payload: &Value) -> bool {
        false
    }

    fn hook_power(&self) -> HookPower {
        HookPower::Refuses
    }

    /// Says whether a hook of the user's may rewrite this call, and the agent would apply a [`Steer::Allow`] to the
    /// result. The allow is then left out, since nobody has ruled on that call.
    fn may_rewrite(&self, _payload: &Value, _session_folder: &Path) -> bool {
        false
    }

    /// Gives what the hook of a [`ToolEvent`] prints.
    fn steer(&self, _payload: &Value, _steer: &Steer) -> String {
        String::new()
    }
}

/// What sayso can do with an agent, as measured on the tested version.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Abilities {
    /// Where its approvals come from.
    pub channel: &'static str,
    /// Its approvals can be read from the screen.
    pub screen_reader: bool,
    /// A hook before each tool call can hold or refuse it.
    pub veto: bool,
    /// It has no such hook, but asks before each command, and before it first takes up a file.
    #[serde(skip)]
    pub asks_first: bool,
    /// A hook after each tool call can add text to the result.
    pub hints: bool,
    /// It reports its steps and tokens.
    pub tokens: bool,
    /// It reports dollars.
    pub cost: bool,
}

//! What a built-in agent adds to its manifest.

use anyhow::Result;
use sayso_protocol::{RunOptions, holder::Screen};
use serde::Serialize;
use serde_json::Value;

use crate::{Connection, Launch, Places, Reading, Run, Terminal, screen::reader::NOT_READ, transcript::Transcripts};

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

    /// Reads a saved screen, which has no cursor.
    fn read_saved(&self, _screen: &Screen) -> Reading {
        Reading::Clear(NOT_READ.into())
    }

    /// The tool call that a hook's payload is about, if that hook can steer it.
    fn tool_event(&self, _payload: &Value) -> Option<ToolEvent> {
        None
    }

    /// What the hook before a call prints to make the agent open its own dialog, if it can.
    fn force_dialog(&self, _payload: &Value, _why: &str) -> Option<String> {
        None
    }

    /// What the hook of a [`ToolEvent`] prints.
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
    /// A hook after each tool call can add text to the result.
    pub hints: bool,
    /// It reports its steps and tokens.
    pub tokens: bool,
    /// It reports dollars.
    pub cost: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolEvent {
    pub phase: Phase,
    pub tool: String,
    /// The shell command, if the tool runs one.
    pub command: Option<String>,
    /// The arguments of any other tool, as lines of `name: value`.
    pub details: Option<String>,
    /// Any other tool is known to change nothing, as one that reads, searches, plans or asks.
    pub only_reads: bool,
    /// The agent runs the command in the background, and whether it is then told of its end.
    pub background: bool,
    pub notify: bool,
}

impl ToolEvent {
    pub(crate) fn new(
        phase: Phase,
        tool: String,
        command: Option<String>,
        arguments: &Value,
        reading_tools: &[&str],
    ) -> Self {
        let details = command.is_none().then(|| crate::seam::describe::arguments(arguments)).flatten();
        Self { phase, only_reads: reading_tools.contains(&tool.as_str()), tool, command, details, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Before,
    /// `failed` is false where the agent does not say.
    After { failed: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Steer {
    /// Before a call: it does not run, and the model is told this.
    Refuse(String),
    /// After a call: the model gets this beside the result.
    Hint(String),
}

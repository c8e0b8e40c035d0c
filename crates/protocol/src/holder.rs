//! The holder's protocol: one JSON value per line on its Unix socket.
//!
//! The holder speaks first, with [`Notice::Hello`]. Holders outlive upgrades, so messages and fields are only ever
//! added, and each side passes over what it does not know.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Colours, Refusal, Size};

pub const VERSION: u32 = 2;
/// The first version that knows [`Instruction::OwnBanner`] and [`Instruction::Signal`].
pub const OWN_BANNER_VERSION: u32 = 2;
pub const MAX_LINE_BYTES: usize = 8 << 20;

/// What a new holder reads from its standard input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    pub agent: Program,
    pub server: Option<Server>,
    pub cwd: PathBuf,
    pub umask: Option<u32>,
    /// The limit on descriptors from before the daemon raised its own. A higher one breaks programs that use `select`.
    pub open_files: Option<u64>,
    pub size: Size,
    pub colours: Option<Colours>,
    /// Where the recording and the exit code go.
    pub folder: PathBuf,
    pub max_recording_bytes: u64,
    pub await_desk: bool,
    /// The agent's standard output is a pipe, which is shown on the terminal and also kept as it is.
    pub capture: bool,
    /// The agent's standard input, in place of the terminal.
    pub stdin: Option<String>,
    /// Ctrl+Z suspends the desk's client and never reaches the agent, which has no shell to return to.
    pub suspends_desk: bool,
    /// The agent starts its hooks in this folder and runs a call whose hook cannot start, so it must end with it.
    #[serde(default)]
    pub needs_folder: Option<PathBuf>,
    /// Started outside the session's tree on [`Instruction::StartDaemon`].
    pub daemon: Program,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub path: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

/// A private server. The agent starts once it has made the file `ready`, such as its socket.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Server {
    pub program: Program,
    pub ready: PathBuf,
}

/// The one line that a new holder prints.
pub type Started = Result<Pids, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pids {
    pub holder: u32,
    pub agent: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Instruction {
    /// Follows the report log from its start, and the screen if asked.
    Watch {
        screen: bool,
    },
    /// Answered with [`Notice::Screen`].
    Screen,
    /// Answered with [`Notice::Written`].
    Write(GuardedWrite),
    /// Answered with [`Notice::Environment`].
    Environment,
    /// Ends a lease that a write kept.
    Release,
    /// Rings and shows a line on every desk that has no [`Instruction::OwnBanner`], or takes the line away.
    Banner {
        text: Option<String>,
    },
    /// Shows a line on the client's own desk, or none. From then on that desk gets no [`Instruction::Banner`].
    OwnBanner {
        banner: Option<Banner>,
    },
    /// Writes sequences that draw nothing, such as a bell, to the client's own desk between two of the agent's.
    Signal {
        sequences: String,
    },
    /// Names the socket of the client's ssh agent, for a program that was started with one.
    SshAgent {
        socket: PathBuf,
    },
    /// Ends the whole tree once this client has gone.
    Tether,
    /// Shows a few lines on the client's own desk, until a key is pressed or some seconds have passed.
    Note {
        lines: Vec<String>,
    },
    /// Ends the whole tree.
    Kill,
    /// Comes with the terminal's descriptor, which the holder then reads and writes itself.
    Attach {
        size: Size,
        prefix: u8,
        keys: Vec<u8>,
    },
    Resize {
        size: Size,
    },
    /// Takes the terminal back after [`Notice::Paused`].
    Resume {
        size: Size,
        keys: Vec<u8>,
    },
    /// As [`Instruction::Attach`], for a terminal that takes the session's size. Answered with [`Notice::Sized`].
    View,
    /// Draws the client's terminal afresh.
    Repaint,
    /// The only instruction open to a process inside a session.
    StartDaemon,
    #[serde(other)]
    Unknown,
}

/// One line that a desk is shown over the agent's screen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Banner {
    /// It is cut to fit.
    pub text: String,
    /// The keys that act on it. They follow the text, and are cut last.
    pub keys: String,
    /// The screen holds a dialog, so the banner may cover no text at all.
    pub spares_text: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    Hello {
        version: u32,
        pids: Pids,
    },
    Refused {
        refusal: Refusal,
    },
    Report(Report),
    Screen(Screen),
    Written(Written),
    /// The agent's, which only the holder keeps.
    Environment {
        env: BTreeMap<String, String>,
    },
    /// How many terminals are attached. Watchers are told of each change.
    Desks {
        count: usize,
    },
    /// The session's size. Viewers are told of each change.
    Sized {
        size: Size,
    },
    /// The client has the terminal until it resumes. `keys` came after the key that paused it.
    Paused {
        cause: Pause,
        keys: Vec<u8>,
    },
    Exited {
        code: i32,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    Prefix,
    Suspend,
}

/// One entry of the numbered log of what the agent said about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub number: u64,
    pub kind: ReportKind,
    pub text: String,
    /// On the machine's monotonic clock, like every `_ms` here.
    pub at_ms: u64,
    /// The last key from a desk before it.
    pub last_key_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportKind {
    Title,
    /// The body of an OSC 7501 sequence.
    Status,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Screen {
    /// Without trailing spaces.
    pub rows: Vec<String>,
    pub cursor_row: usize,
    pub cursor_column: usize,
    pub cursor_visible: bool,
    pub columns: usize,
    /// The cursor's row without its faint cells, which is how a placeholder differs from a draft.
    pub typed_row: String,
    pub bracketed_paste: bool,
    /// How many rows have scrolled off the top.
    pub scrolled: u64,
    /// The rows whose text goes on in the next. A screen that was saved as text does not say.
    pub wrapped_rows: Option<Vec<usize>>,
    pub agent_in_foreground: bool,
    /// A write to the recording has failed.
    pub recording_stopped: bool,
    /// The terminal itself echoes and collects lines, so typing shows whether or not a program waits for it.
    pub line_mode: bool,
    /// The terminal reads whole lines without showing them, as for a password.
    pub hides_input: bool,
    /// The last desk key that could have answered something, which an arrow cannot.
    pub last_answer_key_ms: Option<u64>,
    /// Something has been typed at a desk since its last Enter.
    pub has_draft: bool,
    /// The program has not read all of its input. Only a screen that was asked for says so.
    pub input_waits: bool,
}

impl Screen {
    /// Says whether the rows down to the cursor's end with this text, however it is wrapped.
    pub fn ends_at_cursor(&self, text: &str) -> bool {
        let shown: String = self.rows.iter().take(self.cursor_row + 1).flat_map(|row| row.split_whitespace()).collect();
        shown.ends_with(&text.split_whitespace().collect::<String>())
    }
}

/// Takes the input lease, waits until earlier input has been read, then runs the stages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GuardedWrite {
    /// A write never runs twice: its id gets the remembered result.
    pub id: String,
    #[serde(rename = "steps")]
    pub stages: Vec<GuardedKeys>,
    /// How long the agent must have had to act on the last desk key.
    pub settle_ms: u64,
    pub timeout_ms: u64,
    /// Keeps the lease after the last stage, until [`Instruction::Release`] or the timeout.
    pub keep_lease: bool,
}

/// One stage of a guarded write: keys, and what must be true just before they are written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GuardedKeys {
    pub expect: Vec<Expect>,
    /// How long the expectations may take to come true, as after keys that move a cursor.
    pub patience_ms: u64,
    pub keys: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Expect {
    /// These rows, from this one down.
    Rows { top: usize, rows: Vec<Row> },
    /// See [`Screen::typed_row`].
    TypedRow { text: String, cursor_column: usize },
    /// The rows down to the cursor's end with this text, however it is wrapped. White space does not count.
    EndsAtCursor { text: String },
    /// The keys before were read at least this long ago. The stage's patience must be longer.
    Pause { ms: u64 },
    /// No status report has come after this one.
    LastStatus { number: Option<u64> },
    /// See [`Screen::last_answer_key_ms`].
    LastAnswerKey { at_ms: Option<u64> },
    /// Nothing has been typed at a desk since its last Enter.
    NoDraft,
    /// The agent's own process group has the terminal.
    AgentInForeground,
    /// The program gets each key as it is. See [`Screen::line_mode`].
    NoLineMode,
}

/// What one row of the screen must be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Is(String),
    /// The rest of the row ticks. With an empty text, all of it does.
    StartsWith(String),
    /// As for a row that a cursor may or may not be on.
    OneOf(Vec<String>),
}

impl Row {
    pub fn matches(&self, shown: &str) -> bool {
        match self {
            Self::Is(row) => row == shown,
            Self::StartsWith(start) => shown.starts_with(start),
            Self::OneOf(rows) => rows.iter().any(|row| row == shown),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub id: String,
    /// How many stages had their keys written.
    #[serde(rename = "steps_done")]
    pub stages_done: usize,
    pub failure: Option<WriteFailure>,
    /// Whether the agent was seen to read the last stage's keys.
    #[serde(default)]
    pub was_read: bool,
    pub last_key_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteFailure {
    /// Another write has the lease.
    Busy,
    /// The agent did not read its input in time.
    NotReading,
    Stopped,
    NotInForeground,
    Draft,
    ScreenChanged,
    /// The terminal is in line mode, which would cut a line this long.
    LineTooLong,
    /// Its client went away, or the agent ended.
    Abandoned,
}

/// A message as it goes on the wire.
pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

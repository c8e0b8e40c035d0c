use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    SessionId,
    limits::{MAX_COLUMNS, MAX_ROWS, MIN_COLUMNS},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: SessionId,
    pub name: String,
    /// The machine that it is on, whose name also begins its id. Null for this one.
    pub host: Option<String>,
    /// Its host is unreachable, so this is only the last that was heard.
    #[serde(default)]
    pub stale: bool,
    /// The adapter's id, or null for a plain command.
    pub agent: Option<String>,
    /// It was launched by a built-in adapter, and not by a manifest of the same id. Older sessions say false.
    #[serde(default)]
    pub built_in: bool,
    /// The agent's name for people, or the command line of a plain command.
    pub label: String,
    pub cwd: String,
    /// The first thing that it was told to do, on one line.
    #[serde(default)]
    pub task: Option<String>,
    /// The git branch that its folder is on, as last seen.
    #[serde(default)]
    pub branch: Option<String>,
    /// The agent's process.
    pub pid: Option<u32>,
    pub holder_pid: Option<u32>,
    /// 128 plus the signal's number when a signal ended the agent.
    pub exit_code: Option<i32>,
    /// The user stopped it, so its exit code tells of no failure.
    #[serde(default)]
    pub stopped: bool,
    /// The agent's own id for its conversation.
    pub upstream_id: Option<String>,
    pub model: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
    /// How full the model's context is, where the agent reports that.
    #[serde(default)]
    pub context: Option<crate::ContextUse>,
    /// The limits of the user's plan, where the agent reports them.
    #[serde(default)]
    pub plan_limits: Vec<crate::PlanLimit>,
    pub state: SessionState,
    /// When it came into that state, in milliseconds since the Unix epoch.
    #[serde(default)]
    pub state_since: i64,
    /// Why the session is blocked or lost, or what is wrong with its channel.
    pub note: Option<String>,
    /// Milliseconds since the Unix epoch.
    pub started_at: i64,
    pub ended_at: Option<i64>,
    /// Says why few or no approvals will come, or that a ceiling is near.
    pub warning: Option<String>,
    /// Whether its calls pass the gate. Null for a plain command.
    #[serde(default)]
    pub gate: Option<GateStatus>,
    /// Whether its calls can be undone. Null for a plain command that has asked about none.
    #[serde(default)]
    pub undo: Option<crate::UndoStatus>,
    pub options: RunOptions,
    /// What was passed to the agent, or the plain command.
    pub args: Vec<String>,
    pub worktree: Option<Worktree>,
    /// The judge's last confidence, from 0 to 3.
    pub judge_score: Option<u8>,
    /// The newest CI watch.
    pub ci: Option<crate::ci::CiStatus>,
    /// The messages that wait to be given to the agent, oldest first.
    #[serde(default)]
    pub queued: Vec<crate::QueuedMessage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GateStatus {
    pub state: GateState,
    /// Why it is not `on`.
    pub why: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GateState {
    /// Every call passes it.
    On,
    /// The agent has no hook in this mode, so only the calls that it asks about pass it.
    AsksOnly,
    /// The session is only observed.
    Off,
    /// Every call should pass it, but the agent does not run sayso's hooks.
    Broken,
}

impl GateStatus {
    pub const ON: Self = Self { state: GateState::On, why: None };

    pub fn limited(state: GateState, why: impl Into<String>) -> Self {
        Self { state, why: Some(why.into()) }
    }
}

impl fmt::Display for GateState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Session {
    /// Gives its state for people, as in "idle", "stopped" or "exited (1)".
    pub fn state_in_words(&self) -> String {
        match self.exit_code {
            _ if self.stopped && self.state.has_ended() => "stopped".into(),
            Some(code) => format!("{} ({code})", self.state),
            None => self.state.to_string(),
        }
    }

    /// Fills in `state_since` from its start or its end, if it has none.
    pub fn date_state(&mut self) {
        if self.state_since == 0 {
            self.state_since = self.ended_at.unwrap_or(self.started_at);
        }
    }

    /// Says why the gate of this running session is broken, if it is.
    pub fn gate_fault(&self) -> Option<&str> {
        let gate = self.gate.as_ref().filter(|gate| gate.state == GateState::Broken && !self.state.has_ended())?;
        Some(gate.why.as_deref().unwrap_or_default())
    }
}

/// What a session has used, by the agent's own figures. Each is null when unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    /// Calls to the model.
    pub steps: Option<u64>,
    pub input_tokens: Option<u64>,
    /// The part of the input that came from a cache.
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// The dollars come from tokens and the config's prices.
    pub cost_estimated: bool,
}

impl Usage {
    pub fn add_step(&mut self, input_tokens: Option<u64>, output_tokens: Option<u64>, cost_usd: Option<f64>) {
        fn add<T: std::ops::Add<Output = T> + Copy>(total: &mut Option<T>, more: Option<T>) {
            *total = total.zip(more).map(|(total, more)| total + more).or(*total).or(more);
        }
        add(&mut self.steps, Some(1));
        add(&mut self.input_tokens, input_tokens);
        add(&mut self.output_tokens, output_tokens);
        add(&mut self.cost_usd, cost_usd);
    }
}

/// The words that drive any agent. Without them, the user's own settings stand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// Answers the prompt and exits.
    pub one_shot: bool,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub tui: bool,
    /// Turns the agent's approvals off.
    pub yolo: bool,
    /// Turns them on.
    pub ask: bool,
    /// Leaves the native channel out.
    pub screen_only: bool,
    /// Shows everything and answers nothing.
    pub observe: bool,
    pub max_steps: Option<u64>,
    pub max_usd: Option<f64>,
}

impl RunOptions {
    pub fn has_ceiling(&self) -> bool {
        self.max_steps.is_some() || self.max_usd.is_some()
    }
}

/// A git worktree that sayso made for a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Worktree {
    pub path: String,
    pub branch: String,
    /// The checkout that it was made from.
    pub repository: String,
    /// The branch that it came from. Null if that checkout was on none.
    #[serde(default)]
    pub base: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SessionState {
    #[default]
    Starting,
    Working,
    Idle,
    /// An ask is open.
    Asking,
    /// A dialog is up that only the terminal can answer.
    Blocked,
    Exited,
    /// The holder is gone and left no exit code.
    Lost,
}

impl SessionState {
    pub const ALL: [Self; 7] =
        [Self::Starting, Self::Working, Self::Idle, Self::Asking, Self::Blocked, Self::Exited, Self::Lost];

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Exited | Self::Lost)
    }

    /// Says whether the agent can go on only once a person has done something.
    pub fn needs_user(self) -> bool {
        matches!(self, Self::Asking | Self::Blocked)
    }
}

impl fmt::Display for SessionState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for SessionState {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|state| state.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("the states are {}", Self::ALL.map(|state| state.to_string()).join(", ")))
    }
}

/// A terminal's size in cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

impl Size {
    pub fn clamped(self) -> Self {
        Self { columns: self.columns.clamp(MIN_COLUMNS, MAX_COLUMNS), rows: self.rows.clamp(1, MAX_ROWS) }
    }

    pub fn checked(self) -> Result<Self, String> {
        if self == self.clamped() {
            return Ok(self);
        }
        Err(format!("a size has {MIN_COLUMNS} to {MAX_COLUMNS} columns and 1 to {MAX_ROWS} rows"))
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { columns: 120, rows: 40 }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text
            .split_once(['x', 'X'])
            .and_then(|(columns, rows)| Some(Self { columns: columns.parse().ok()?, rows: rows.parse().ok()? }));
        parsed.ok_or("write the size as COLUMNSxROWS, such as 120x40")?.checked()
    }
}

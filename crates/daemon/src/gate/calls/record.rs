//! What is kept of one tool call, and how its asks complete that. Nothing here does I/O.

use sayso_protocol::{
    Action, AskId, CallId, CallState, Class, Outcome, Reach, SessionId, TimelineEntry, ToolCall, text::shortened,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    asks::Files,
    checkpoints::Label,
    foresight::Scope,
    gate::{
        moves::{self, Earlier, Judgement},
        note::Role,
    },
};

const CALL_ID_BYTES: usize = 6;
/// A longer command, path or list of arguments is cut in the record, though never for a decision.
const MAX_TEXT_CHARS: usize = 16_000;
const MAX_PATHS: usize = 1_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The call, in the state that it has apart from its asks.
    pub entry: TimelineEntry,
    pub session: SessionId,
    /// The key of the hook or the request that first told of it.
    pub key: String,
    /// The key of the hook that told of its end.
    #[serde(default)]
    pub end_key: Option<String>,
    pub marks: Marks,
    /// A hook told of it before it ran.
    pub has_hook: bool,
    /// A second hook has told of it.
    pub is_repeated: bool,
    /// sayso allowed it in the hook.
    pub is_spared: bool,
    pub judgement: Option<Judgement>,
    #[serde(default)]
    pub aftermath: Aftermath,
    /// Its turn ended before it did, and that closed its span.
    #[serde(default)]
    pub was_cut_short: bool,
}

/// What is known of a call's effects apart from its checkpoints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Aftermath {
    pub may_write: bool,
    /// It can change only the paths that it names.
    #[serde(default)]
    pub is_plain: bool,
    /// Why the tree was not saved around it.
    pub trouble: Option<String>,
    /// What it does that no undo takes back, in plain words.
    pub lasting: Vec<String>,
    /// How it reaches beyond the project, in plain words.
    pub outside: Vec<String>,
    /// The secret files that it may have copied.
    #[serde(default)]
    pub secrets: Vec<String>,
}

impl Aftermath {
    pub fn of(scope: &Scope, trouble: Option<String>) -> Self {
        let secrets = scope.secrets.iter().take(MAX_PATHS).map(|path| path.to_string_lossy().into()).collect();
        Self {
            may_write: scope.may_write,
            is_plain: scope.is_plain,
            trouble,
            lasting: scope.lasting.clone(),
            outside: scope.outside.clone(),
            secrets,
        }
    }
}

/// Whether a call was free to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    Given,
    Withheld,
    /// Its request went away with no answer that sayso knows of.
    Unknown,
}

/// What shows that two pieces of news are about the same call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    /// The agent's id for the call. It never counts alone, because some models repeat their ids.
    pub id: Option<String>,
    /// A digest of what the call does and in which folder.
    pub gist: String,
    /// A digest of an edit's diff, which differs once the file has changed.
    pub diff: Option<String>,
}

/// An ask about a call, as far as it matters to the record.
#[derive(Clone, Debug)]
pub struct Asked {
    pub id: AskId,
    pub role: Role,
    pub reach: Reach,
    /// The files that the call would edit, as the card saw them.
    pub files: Files,
    /// Whether the answer at the agent's own dialog was yes.
    pub accepted: Option<bool>,
    /// The outcome and the decider, also of an answer that is still on its way to the agent.
    pub ending: Option<(Outcome, String)>,
}

impl Marks {
    pub fn of(call: &ToolCall) -> Self {
        let (does, diff) = match &call.action {
            Action::Shell(shell) => (json!(["shell", shell.text]), None),
            Action::Edit { paths, diff } => (json!(["edit", format!("{paths:?}")]), diff.as_deref()),
            Action::Read { paths } => (json!(["read", format!("{paths:?}")]), None),
            Action::Fetch { urls } => (json!(["fetch", urls]), None),
            Action::Mcp { server, tool, arguments } => (json!(["mcp", server, tool, arguments]), None),
            Action::Converse { arguments } | Action::Other { arguments } => {
                (json!(["tool", call.tool, arguments]), None)
            }
        };
        let digest = |text: &str| hex::encode(Sha256::digest(text));
        Self { id: call.id.clone(), gist: digest(&format!("{:?} {does}", call.folder)), diff: diff.map(digest) }
    }

    pub fn agree(&self, other: &Self) -> bool {
        self.gist == other.gist && (self.id.is_none() || other.id.is_none() || self.id == other.id)
    }

    /// Says whether a decision on this call is also one on another that agrees with it, as two edits of one file do.
    pub fn vouch_for(&self, other: &Self) -> bool {
        self.share_an_id(other) || self.diff.is_none() || other.diff.is_none() || self.diff == other.diff
    }

    pub fn share_an_id(&self, other: &Self) -> bool {
        self.id.is_some() && self.id == other.id
    }
}

impl Record {
    pub fn new(session: &SessionId, key: &str, call: &ToolCall, class: Class, at: i64) -> Self {
        let kept = |text: &str| shortened(text, MAX_TEXT_CHARS);
        // The moment tells apart the requests of a resumed agent, which counts its keys from the start again.
        let id = Sha256::digest(format!("{session} {key} {at}"));
        let entry = TimelineEntry {
            id: CallId(hex::encode(&id[..CALL_ID_BYTES])),
            at,
            tool: kept(&call.tool),
            command: call.command().map(kept),
            paths: call.action.paths().iter().take(MAX_PATHS).map(|path| kept(&path.to_string_lossy())).collect(),
            urls: call.action.urls().iter().take(MAX_PATHS).map(|url| kept(url)).collect(),
            arguments: call.action.arguments().map(kept),
            folder: call.folder.as_ref().map(|folder| kept(&folder.to_string_lossy())),
            unsandboxed: call.leaves_sandbox(),
            class,
            state: CallState::Waiting,
            decided_by: None,
            asks: Vec::new(),
        };
        let (session, key, marks) = (session.clone(), key.into(), Marks::of(call));
        Self {
            entry,
            session,
            key,
            end_key: None,
            marks,
            has_hook: false,
            is_repeated: false,
            is_spared: false,
            judgement: None,
            aftermath: Aftermath::default(),
            was_cut_short: false,
        }
    }

    /// Gives the name of its spans. A hook's key is the same for every daemon and for none, which the id is not.
    pub fn label(&self) -> Label {
        let name = if self.has_hook { self.key.clone() } else { self.entry.id.0.clone() };
        Label { name, gist: self.marks.gist.clone(), id: self.marks.id.clone(), lingers: false }
    }

    /// Gives the record with later news of its call. Some agents report the end of a call that was refused, too.
    pub fn followed_by(self, news: Self) -> Self {
        if news.has_run() && self.entry.state == CallState::Refused {
            return self;
        }
        let (state, by) = (news.entry.state, news.entry.decided_by.clone());
        let (kept_by, is_rewritten) = (self.entry.decided_by.clone(), self.marks.gist != news.marks.gist);
        let mut aftermath = if news.has_hook { news.aftermath.clone() } else { self.aftermath.clone() };
        aftermath.trouble = aftermath.trouble.or(news.aftermath.trouble.clone());
        let end_key = news.has_run().then(|| news.key.clone());
        let mut record = Self { aftermath, end_key, ..if is_rewritten { self.changed_to(news) } else { self } };
        record.entry.state = state;
        record.entry.decided_by = if record.has_run() { kept_by.or(by) } else { by };
        record
    }

    /// Gives the record with the call that a hook of the user's put in its place, under the same id and decision.
    /// The folder stays, because after a `cd` an agent reports the one that the call ended in.
    pub fn changed_to(self, other: Self) -> Self {
        let TimelineEntry { id, at, folder, state, decided_by, .. } = self.entry;
        Self { entry: TimelineEntry { id, at, folder, state, decided_by, ..other.entry }, marks: other.marks, ..self }
    }

    /// Says whether the answer at the agent's own dialog was yes, if the call's end tells.
    /// A failure does not, because some agents report a refusal as one.
    pub fn desk_answer(&self) -> Option<bool> {
        match self.entry.state {
            CallState::Ran => Some(true),
            CallState::Refused if self.entry.decided_by.as_deref() == Some(moves::DESK) => Some(false),
            _ => None,
        }
    }

    pub fn settle(&mut self, state: CallState, by: &str) {
        (self.entry.state, self.entry.decided_by) = (state, Some(by.into()));
    }

    pub fn has_run(&self) -> bool {
        matches!(self.entry.state, CallState::Ran | CallState::Failed)
    }

    pub fn leave(&self, asks: &[Asked]) -> Leave {
        match asks.last().filter(|_| !self.has_run()) {
            Some(last) if last.is_refused() || last.role == Role::Held && !last.is_standing() => Leave::Withheld,
            Some(last) if !last.is_standing() => Leave::Unknown,
            _ => Leave::Given,
        }
    }

    /// Says what has happened to the call that matters to a new request with this reach, about these files.
    ///
    /// An answer serves one more plain request at most, and one with the reach that its card named. It serves none that
    /// wants more, or other files, than that card showed. Of an agent that asks in stages, it serves each stage.
    pub fn earlier(&self, asks: &[Asked], reach: &Reach, files: &Files, in_stages: bool) -> Earlier {
        let is_spent =
            !in_stages && asks.iter().any(|it| it.role == Role::Carried && it.is_standing() && it.reach == *reach);
        let covers = |asked: &&Asked| {
            let is_yes = asked.ending.as_ref().is_some_and(|(outcome, _)| outcome.allows());
            is_yes && asked.files.change(files).is_none() && (*reach == Reach::Inside || *reach == asked.reach)
        };
        let was_refused = asks.iter().any(Asked::is_refused);
        let givers = || asks.iter().filter(covers).filter(|_| self.has_hook && !is_spent && !was_refused);
        let is_persons = |asked: &&Asked| asked.ending.as_ref().is_some_and(|(_, by)| moves::is_person(by));
        let named = |asked: &Asked| format!("ask {}", asked.id);
        Earlier {
            allowed_by: givers().find(is_persons).map(named),
            ruled_on: givers().find(|asked| asked.role == Role::Held).map(named),
            judgement: self.judgement.clone(),
        }
    }

    /// Gives the call as people see it, with what its asks say.
    pub fn shown(self, asks: &[Asked]) -> TimelineEntry {
        let has_run = self.has_run();
        let mut entry = TimelineEntry { asks: asks.iter().map(|asked| asked.id.clone()).collect(), ..self.entry };
        entry.unsandboxed |= asks.iter().any(|asked| asked.reach != Reach::Inside);
        let Some(last) = asks.last().filter(|it| entry.state != CallState::Refused || it.is_refused()) else {
            return entry;
        };
        let deciding = match &last.ending {
            Some((outcome, _)) if outcome.allows() => asks.iter().rfind(|asked| asked.role != Role::Carried),
            _ => None,
        };
        entry.decided_by = deciding.unwrap_or(last).ending.as_ref().map(|(_, by)| by.clone());
        entry.state = match last.ending.as_ref().map(|(outcome, _)| *outcome) {
            _ if last.is_refused() => CallState::Refused,
            Some(Outcome::Cancelled) if entry.state != CallState::Ran => CallState::Cancelled,
            _ if has_run => entry.state,
            None => CallState::Waiting,
            Some(Outcome::AnsweredElsewhere) if last.accepted.is_none() && entry.state != CallState::Cancelled => {
                CallState::AnsweredElsewhere
            }
            Some(_) if entry.state == CallState::Cancelled => CallState::Cancelled,
            Some(_) => CallState::Released,
        };
        entry
    }
}

impl Asked {
    /// Says whether it is open or was answered, and so was not withdrawn.
    pub fn is_standing(&self) -> bool {
        !matches!(self.ending, Some((Outcome::Cancelled, _)))
    }

    pub fn is_refused(&self) -> bool {
        self.accepted == Some(false) || matches!(self.ending, Some((Outcome::Rejected | Outcome::Unavailable, _)))
    }
}

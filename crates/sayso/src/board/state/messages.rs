//! What goes into the state machine, and what comes out of it.

use ratatui::layout::Rect;
use sayso_holder::Stretch;
use sayso_protocol::{Agent, Answer, AskId, Event, Mention, NewSession, Session, SessionId};

use super::{Field, Sheet};
use crate::board::keys::Key;

pub enum Input {
    /// The keys that came in one read. Several at once were pasted or typed ahead.
    Keys(Vec<Key>),
    /// No key has come until this time.
    Quiet {
        until: u64,
    },
    /// The screen may have been out of sight.
    Uncovered,
    Event(Box<Event>),
    /// The event stream broke off, with the reason if there is one. A snapshot says that the daemon is back.
    DaemonAway(Option<String>),
    Screen(SessionId, Screen),
    Reply(Ticket, Box<Reply>),
    /// A bell and a notification, which draw nothing.
    Signal(String),
}

pub enum Order {
    Send(Ticket, Box<Request>),
    Signal(String),
    Suspend,
    Repaint,
    /// Closes the board, in order to attach to the session if there is one.
    Leave(Option<Box<Session>>),
}

/// Ties a reply to its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

#[derive(Clone, Debug)]
pub enum Request {
    Answer { ask: AskId, answer: Answer, is_at_desk: bool },
    Act(Box<Session>, Action),
    ListAgents,
    Start(Box<NewSession>),
    ResumeAll(Vec<Session>),
    Search(String),
    StartDaemon,
}

/// Something done to one session. A plan changes nothing, and its reply offers the step itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Message {
        text: String,
        command: bool,
    },
    Interrupt,
    Stop,
    Resume,
    Remove {
        force: bool,
    },
    ShowDiff,
    ShowTimeline,
    /// Without the digest of a preview, it is a dry run.
    Undo {
        preview: Option<String>,
    },
    /// `accepted_hooks` is the digest of the changed git hooks that the user was shown, and lets git run.
    Plan {
        goal: Goal,
        accepted_hooks: Option<String>,
    },
    Commit {
        message: String,
        accepted_hooks: Option<String>,
    },
    Merge {
        squash: bool,
        accepted_hooks: Option<String>,
    },
    OpenPullRequest {
        accepted_hooks: Option<String>,
    },
}

/// A step in finishing a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Commit,
    Merge,
    PullRequest,
}

/// A commit whose message is being written.
pub struct CommitDraft {
    pub session: Session,
    pub message: Field,
    pub files: usize,
    pub accepted_hooks: Option<String>,
}

pub enum Reply {
    Done(String),
    Answered(String),
    Failed(String),
    Sheet(Sheet),
    Agents(Vec<Agent>),
    Started(Box<Session>),
    /// The words that were searched for, and where they were found.
    Mentions(String, Vec<Mention>),
    CommitDraft(Box<CommitDraft>),
}

impl From<Sheet> for Reply {
    fn from(sheet: Sheet) -> Self {
        Self::Sheet(sheet)
    }
}

/// The session whose screen the board shows.
#[derive(Clone, PartialEq, Eq)]
pub struct Watched {
    pub session: SessionId,
    /// The holder of this run, or `None` once the session has ended.
    pub process: Option<u32>,
}

pub enum Screen {
    Rows(Vec<Vec<Stretch>>),
    /// Why there is none.
    Missing(String),
}

/// What a drawing put on the screen.
#[derive(Default)]
pub struct Drawn {
    /// Where the card or the sheet begins, and how wide it is. It is `None` if there is neither, or no room to read it.
    pub place: Option<Rect>,
    /// The selected session's screen has room.
    pub has_screen: bool,
    /// How far the card or the sheet can scroll, and how many of its rows are in sight.
    pub max_scroll: usize,
    pub page: usize,
    /// The first row of the list that is in sight.
    pub list_top: usize,
    /// How long it is until a time that is shown would change.
    pub holds_for_ms: Option<u64>,
}

impl Request {
    pub fn starts_an_agent(&self) -> bool {
        matches!(self, Self::Start(_) | Self::ResumeAll(_) | Self::Act(_, Action::Resume))
    }

    /// Says whether it changes nothing, so that nobody needs to stay for its reply.
    pub fn only_looks(&self) -> bool {
        use Action::*;
        matches!(
            self,
            Self::ListAgents
                | Self::Search(_)
                | Self::Act(_, ShowDiff | ShowTimeline | Plan { .. } | Undo { preview: None })
        )
    }
}

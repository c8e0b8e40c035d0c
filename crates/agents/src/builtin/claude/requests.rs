//! The requests whose hooks wait for an answer, and what became of the others.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    task::Poll,
    time::{Duration, Instant},
};

use sayso_protocol::{Card, CheckedAnswer, RunOptions, limits::MAX_OPEN_ASKS_PER_ASKER, option};
use sayso_system::process;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    calls::Calls,
    card, dialog, grants,
    sources::Sources,
    transcript::{self, Transcript},
};
use crate::{Fate, Hook, Record, Request, Sweep, seam::edits::Before, terminal::Seen};

/// How long the hooks of open asks get to find a new daemon.
const RECONNECT_GRACE: Duration = Duration::from_secs(4);
/// How long a hook gets whose process is still there. This has a limit because a pid can be used again.
const LIVING_HOOK_GRACE: Duration = Duration::from_secs(60);
/// How far a hook's start or end and the status report of the same dialog may lie apart.
pub const REPORT_LAG: Duration = Duration::from_millis(500);

pub struct Requests {
    /// A one-shot run has no dialogs.
    has_dialogs: bool,
    session_folder: PathBuf,
    held: Vec<Held>,
    /// The sweeps that the last view gave.
    announced: Vec<Sweep>,
    /// The keys of the requests that sayso's last answer has released with its own.
    swept: Vec<String>,
    /// Until then, a request that is not held may yet come back or be explained.
    unsure_until: Instant,
    connected: Instant,
    answered: Option<Answered>,
}

struct Held {
    hook: Hook,
    request: Request,
    memo: Memo,
    /// Its dialog has been reported, or it has none.
    shown: bool,
    dialog_missing_since: Option<Instant>,
}

/// The request that was last answered.
struct Answered {
    key: String,
    /// The number and time of the last status before the answer.
    status: Option<u64>,
    status_ms: u64,
    hook_ended: Option<Instant>,
}

impl Answered {
    /// Whether Claude Code seems to have acted on it. A hook that still runs has not passed it on, and one that died
    /// without doing so leaves a dialog up or, for a subagent, opens one.
    fn took_effect(&mut self, memo: &Memo, seen: &Seen) -> bool {
        if memo.hook_runs() {
            return false;
        }
        let ended = self.hook_ended.get_or_insert_with(Instant::now);
        // The hook may have died, and its dialog opened, just before the answer.
        let from_ms = self.status_ms.max(memo.started_ms);
        let mut since = seen.statuses.iter().filter(|status| status.at_ms >= from_ms);
        match memo.messages {
            Some(_) => self.status != seen.last_status_number,
            None => ended.elapsed() > REPORT_LAG && since.all(|status| status.dialog().is_none()),
        }
    }
}

/// What the daemon keeps with an ask, so that a later daemon can tell what became of the request.
#[derive(Default, Serialize, Deserialize)]
struct Memo {
    started_ms: u64,
    hook_pid: Option<u32>,
    call: Option<String>,
    transcript: Option<PathBuf>,
    /// The status messages that may name its dialog, or `None` if it has no dialog at the desk.
    #[serde(rename = "subjects")]
    messages: Option<Vec<String>>,
}

impl Memo {
    fn hook_runs(&self) -> bool {
        self.hook_pid.is_some_and(process::exists)
    }

    fn answered_at_desk(&self, seen: &Seen) -> bool {
        let answered = |messages: &Vec<_>| dialog::answered_at_desk(seen.statuses.iter(), self.started_ms, messages);
        self.messages.as_ref().is_some_and(answered)
    }

    fn record(&self) -> Option<Record> {
        self.call.as_deref().and_then(|call| Transcript::read_tail(self.transcript.as_deref()).record(call))
    }
}

/// Says whether the answer at the desk was yes, for a call that has no result yet.
pub fn desk_answer(memo: &Value) -> Option<bool> {
    let memo = Memo::deserialize(memo).ok()?;
    Transcript::read_tail(memo.transcript.as_deref()).has_started(memo.call.as_deref()?).then_some(true)
}

impl Requests {
    pub fn new(session_folder: &Path, options: &RunOptions) -> Self {
        let connected = Instant::now();
        Self {
            has_dialogs: !options.one_shot,
            session_folder: session_folder.into(),
            held: Vec::new(),
            announced: Vec::new(),
            swept: Vec::new(),
            unsure_until: connected + RECONNECT_GRACE,
            connected,
            answered: None,
        }
    }

    pub fn hold(&mut self, hook: Hook, calls: &mut Calls) {
        let payload = &hook.call.payload;
        let Some(card) = self.card(payload).filter(|_| self.held.len() < MAX_OPEN_ASKS_PER_ASKER) else { return };
        let transcript = transcript::path(payload);
        let call = calls.take_id(payload, || Transcript::read_tail(transcript.as_deref()));
        let messages = card.desk_dialog.then(|| dialog::messages(payload));
        let memo = Memo { started_ms: hook.call.started_ms, hook_pid: Some(hook.pid), call, transcript, messages };
        let (shown, request) = (!card.desk_dialog, self.request(&hook, card, &memo));
        self.forget(&request.key);
        self.held.push(Held { hook, request, memo, shown, dialog_missing_since: None });
    }

    fn card(&self, payload: &Value) -> Option<Card> {
        card::card(payload, Before::of).map(|card| Card { desk_dialog: card.desk_dialog && self.has_dialogs, ..card })
    }

    fn request(&self, hook: &Hook, card: Card, memo: &Memo) -> Request {
        let payload = &hook.call.payload;
        let sources = Sources::read(payload, &self.session_folder);
        let subject = card::subject(payload, &card, memo.call.clone(), &sources).map(Arc::new);
        Request { key: hook.call.key.clone(), card: Arc::new(card), subject, memo: json!(memo) }
    }

    pub fn reread(&mut self, key: &str) {
        let Some(index) = self.held.iter().position(|held| held.request.key == key) else { return };
        let held = &self.held[index];
        if let Some(card) = self.card(&held.hook.call.payload) {
            self.held[index].request = self.request(&held.hook, card, &held.memo);
        }
    }

    /// Says which grants would release other requests. Only those that have a dialog are checked again after a grant.
    fn sweeps(&self) -> Vec<Sweep> {
        let mut sweeps = Vec::new();
        for held in &self.held {
            let (key, payload) = (&held.request.key, &held.hook.call.payload);
            let others = self.held.iter().filter(|other| other.request.key != *key && other.memo.messages.is_some());
            for other in others {
                let grants =
                    [(option::SESSION, grants::for_session(payload)), (option::ALWAYS, grants::for_always(payload))];
                for (option, grant) in grants {
                    if grant.is_some_and(|grant| grant.releases(&other.hook.call.payload)) {
                        sweeps.push(Sweep {
                            key: key.clone(),
                            option: option.into(),
                            other: other.request.key.clone(),
                        });
                    }
                }
            }
        }
        sweeps
    }

    pub fn announce_sweeps(&mut self) -> Vec<Sweep> {
        self.announced = self.sweeps();
        self.announced.clone()
    }

    /// Releases the hooks whose requests are over, with no output: a late answer could disturb the next turn.
    pub fn release_stale_hooks(&mut self, seen: &Seen) {
        // A Claude Code that reports no status is taken at its hook's word.
        let dialog_up = seen.statuses.back().is_none_or(|status| status.dialog().is_some());
        let before = self.held.len();
        self.held.retain_mut(|held| {
            if dialog_up || held.memo.messages.is_none() {
                (held.shown, held.dialog_missing_since) = (true, None);
            } else if held.dialog_missing_since.get_or_insert_with(Instant::now).elapsed() > REPORT_LAG {
                // One that was never shown may be waiting its turn, as while someone types.
                held.shown = false;
                if held.memo.record().is_some() {
                    return false;
                }
            }
            !held.hook.reply.is_closed() && !held.memo.answered_at_desk(seen)
        });
        if self.held.len() < before {
            self.unsure_until = self.unsure_until.max(Instant::now() + REPORT_LAG);
        }
    }

    /// Returns when a hook has hung up.
    pub async fn changed(&mut self) {
        std::future::poll_fn(|context| {
            let hung_up = self.held.iter_mut().any(|held| held.hook.reply.poll_closed(context).is_ready());
            if hung_up { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    pub fn shown(&self) -> Vec<Request> {
        self.held.iter().filter(|held| held.shown).map(|held| held.request.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub fn await_a_dialog(&self) -> bool {
        self.held.iter().any(|held| !held.shown)
    }

    /// Whether time alone may yet change what is shown.
    pub fn are_unsettled(&self) -> bool {
        self.held.iter().any(|held| held.dialog_missing_since.is_some_and(|since| since.elapsed() < REPORT_LAG * 4))
    }

    pub fn fate(&mut self, key: &str, memo: &Value, seen: &Seen) -> Fate {
        let memo = Memo::deserialize(memo).unwrap_or_default();
        if let Some(record) = memo.record() {
            return Fate::Closed(record);
        }
        let is_shown = self.held.iter().any(|held| held.shown && held.request.key == key);
        if !is_shown && self.swept.iter().any(|swept| swept == key) {
            return Fate::Closed(Record::Swept { accepted: true });
        }
        let may_return =
            Instant::now() < self.unsure_until || self.connected.elapsed() < LIVING_HOOK_GRACE && memo.hook_runs();
        let moved_on = match &mut self.answered {
            Some(answered) if answered.key == key => answered.took_effect(&memo, seen),
            _ if !may_return && !memo.answered_at_desk(seen) => return Fate::Withdrawn,
            _ => false,
        };
        if moved_on || memo.answered_at_desk(seen) { Fate::Closed(Record::Awaited) } else { Fate::Unknown }
    }

    pub fn reply(&mut self, key: &str, checked: &CheckedAnswer, seen: &Seen) -> bool {
        self.release_stale_hooks(seen);
        let open = |held: &Held| held.request.key == key && held.dialog_missing_since.is_none();
        let Some(index) = self.held.iter().position(open) else { return false };
        let option = match checked {
            CheckedAnswer::Session => Some(option::SESSION),
            CheckedAnswer::Always => Some(option::ALWAYS),
            _ => None,
        };
        let mut sweeps = self.sweeps();
        sweeps.retain(|sweep| sweep.key == key && Some(sweep.option.as_str()) == option);
        if !sweeps.iter().all(|sweep| self.announced.contains(sweep)) {
            return false;
        }
        let held = self.held.remove(index);
        let Some(output) = card::hook_output(&held.hook.call.payload, checked) else { return false };
        if held.memo.record().is_some() {
            return false;
        }
        let status = seen.last_status_number;
        let status_ms = seen.statuses.back().map_or(0, |status| status.at_ms);
        let sent = held.hook.reply.send(output).is_ok();
        self.answered = sent.then(|| Answered { key: key.into(), status, status_ms, hook_ended: None });
        self.swept = sweeps.into_iter().filter(|_| sent).map(|sweep| sweep.other).collect();
        sent
    }

    pub fn forget(&mut self, key: &str) {
        self.held.retain(|held| held.request.key != key);
    }
}

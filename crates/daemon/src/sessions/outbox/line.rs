//! One session's messages in their order: which goes next, and what is shown of them. Nothing here does I/O.

use sayso_protocol::{
    ErrorCode, MessageState, QueuedMessage, Refusal,
    limits::{MAX_OUTBOX_BYTES, MAX_OUTBOX_MESSAGES},
};
use tokio::sync::watch;

use crate::store::{Letter, LetterKind, Stage};

const STRANDED: &str = "the session ended while it was handed over; resuming the session settles it";
pub const ENDED: &str = "the session has ended; resuming it delivers the message";
pub const HELD: &str = "the agent has it in a queue of its own, and has not yet taken it up";

/// What the sender of a message is told.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Untried,
    /// It has been tried. The text says what it waits for.
    Waiting(String),
    Sending,
    Held,
    Ended(Result<(), Refusal>),
}

pub struct Entry {
    pub letter: Letter,
    /// Each sender that waits holds a receiver of this.
    pub standing: watch::Sender<Standing>,
    /// How often the agent was given the message and did not keep it.
    pub returns: u32,
}

impl Entry {
    pub fn new(letter: Letter) -> Self {
        let standing = if matches!(letter.stage, Stage::Sending(_)) { Standing::Sending } else { Standing::Untried };
        Self { letter, standing: watch::Sender::new(standing), returns: 0 }
    }

    /// Says whether its sender was to wait for it, and has gone.
    pub fn is_orphan(&self) -> bool {
        self.letter.kind == LetterKind::Awaited && self.standing.receiver_count() == 0
    }

    fn shown(&self) -> Option<QueuedMessage> {
        let (state, reason) = match (&self.letter.stage, &*self.standing.borrow()) {
            (Stage::Waiting, Standing::Waiting(why)) => (MessageState::Waiting, Some(why.clone())),
            (Stage::Waiting, _) => (MessageState::Waiting, None),
            (Stage::Sending(_), standing) => {
                (MessageState::Sending, (*standing == Standing::Held).then(|| HELD.into()))
            }
            (Stage::Stranded(_), _) => (MessageState::Unconfirmed, Some(STRANDED.into())),
            (Stage::Lodged(_), _) => return None,
            (Stage::Refused(why), _) => (MessageState::Refused, Some(why.clone())),
            (Stage::Unconfirmed(why), _) => (MessageState::Unconfirmed, Some(why.clone())),
        };
        let Letter { id, text, is_command, key, .. } = self.letter.clone();
        Some(QueuedMessage { id, text, state, reason, command: is_command, key })
    }
}

/// Whether an agent is at rest, with no turn running or about to begin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Busy,
    Idle,
}

#[derive(Default)]
pub struct Line(pub Vec<Entry>);

impl Line {
    pub fn find(&mut self, id: &str) -> Option<&mut Entry> {
        self.0.iter_mut().find(|entry| entry.letter.id == id)
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.letter.stage == Stage::Waiting)
    }

    /// Gives the letter to deal with next. An attempt that has begun is settled before any other is made.
    pub fn next(&self, moment: Moment) -> Option<&Letter> {
        let is_begun = |entry: &&Entry| matches!(entry.letter.stage, Stage::Sending(_) | Stage::Stranded(_));
        let is_first_prompt = |entry: &&Entry| entry.letter.kind == LetterKind::FirstPrompt;
        let may_go = |entry: &&Entry| moment == Moment::Idle || entry.letter.kind != LetterKind::News;
        let next = self.0.iter().find(is_begun).or_else(|| self.waiting().find(is_first_prompt));
        next.or_else(|| self.waiting().find(may_go)).map(|entry| &entry.letter)
    }

    /// Lists the messages for the session's `queued`. One whose sender waits for it is that sender's affair.
    pub fn shown(&self) -> Vec<QueuedMessage> {
        let is_shown = |entry: &&Entry| entry.letter.kind != LetterKind::Awaited || entry.is_orphan();
        self.0.iter().filter(is_shown).filter_map(Entry::shown).collect()
    }

    /// Refuses a text for which there is no room. `replacing` names the letter whose text it replaces.
    pub fn check_room(&self, text: &str, replacing: Option<&str>) -> Result<(), Refusal> {
        let others = || self.0.iter().filter(|entry| Some(entry.letter.id.as_str()) != replacing);
        let bytes: usize = others().map(|entry| entry.letter.text.len()).sum();
        if others().count() < MAX_OUTBOX_MESSAGES && bytes + text.len() <= MAX_OUTBOX_BYTES {
            return Ok(());
        }
        let limit = format!("{MAX_OUTBOX_MESSAGES} messages or {} MiB", MAX_OUTBOX_BYTES >> 20);
        Err(Refusal::new(ErrorCode::TooMany, format!("a session may have {limit} waiting; withdraw some, or wait")))
    }
}

#[cfg(test)]
mod tests {
    use LetterKind::{Awaited, FirstPrompt, News, Queued};

    use super::*;

    fn line(letters: &[(LetterKind, Stage)]) -> Line {
        let entry = |(at, (kind, stage)): (usize, &(LetterKind, Stage))| {
            Entry::new(Letter { id: at.to_string(), kind: *kind, stage: stage.clone(), ..Letter::default() })
        };
        Line(letters.iter().enumerate().map(entry).collect())
    }

    #[test]
    fn a_message_passes_only_those_that_failed_and_news_that_waits_for_an_idle_agent() {
        let next = |letters: &[_], moment| line(letters).next(moment).map(|letter| letter.id.clone()).unwrap();
        let [awaited, first, news, queued] = [Awaited, FirstPrompt, News, Queued].map(|kind| (kind, Stage::Waiting));
        let failed = [Stage::Refused("no".into()), Stage::Unconfirmed("maybe".into())].map(|stage| (Queued, stage));
        assert_eq!(next(&[queued.clone(), awaited.clone()], Moment::Busy), "0");
        assert_eq!(next(&[&failed[..], std::slice::from_ref(&awaited)].concat(), Moment::Busy), "2");
        assert_eq!(next(&[news.clone(), awaited.clone()], Moment::Busy), "1");
        assert_eq!(next(&[news, awaited], Moment::Idle), "0");
        assert_eq!(next(&[queued, first], Moment::Busy), "1");
    }

    #[test]
    fn a_full_line_has_room_only_for_an_edit() {
        let full = line(&vec![(Queued, Stage::Waiting); MAX_OUTBOX_MESSAGES]);
        assert_eq!(full.check_room("more", None).unwrap_err().code, ErrorCode::TooMany);
        assert_eq!(full.check_room("other", Some("0")), Ok(()));
        assert!(full.check_room(&"a".repeat(MAX_OUTBOX_BYTES + 1), Some("0")).is_err());
    }
}

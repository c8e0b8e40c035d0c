//! What a session's supervisor does with the outbox.

use sayso_agents::Attempt;
use sayso_protocol::{ErrorCode, Refusal, SessionId};

use super::{ENDED, Entry, Moment, Outbox, Standing, require_stored};
use crate::store::{KeyFate, Letter, LetterKind, Stage};

/// A message that the agent has been given this often without keeping it is refused.
const MAX_RETURNS: u32 = 5;

pub const ENDED_IN_QUEUE: &str = "the session ended while it may still have waited in the agent's own queue";

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Taken,
    /// The agent has taken it into a queue that ends with the agent.
    Lodged,
    /// Nothing reached the agent. The text says what the message waits for.
    NotSent(String),
    /// The agent was given the message, and did not keep it.
    Returned(&'static str),
    Refused(Refusal),
    InDoubt(&'static str),
}

impl Outbox {
    pub fn next(&self, session: &SessionId, moment: Moment) -> Option<Letter> {
        if self.read(session, |line| line.waiting().any(Entry::is_orphan))? {
            self.change(session, |_| ());
        }
        self.read(session, |line| line.next(moment).cloned())?
    }

    /// Says whether a letter of this kind waits or is on its way.
    pub fn has(&self, session: &SessionId, kind: LetterKind) -> bool {
        let is_live =
            |it: &Entry| it.letter.kind == kind && matches!(it.letter.stage, Stage::Waiting | Stage::Sending(_));
        self.read(session, |line| line.0.iter().any(is_live)) == Some(true)
    }

    pub fn is_orphan(&self, session: &SessionId, id: &str) -> bool {
        self.read(session, |line| line.0.iter().any(|it| it.letter.id == id && it.is_orphan())) == Some(true)
    }

    /// Says of every waiting message what it waits for.
    pub fn explain(&self, session: &SessionId, why: &str) {
        let standing = Standing::Waiting(why.into());
        if self.read(session, |line| line.waiting().any(|it| *it.standing.borrow() != standing)) == Some(true) {
            self.change(session, |open| {
                open.line.waiting().for_each(|it| drop(it.standing.send_replace(standing.clone())))
            });
        }
    }

    /// Fails every message whose sender waits, unless an attempt at it is underway.
    pub fn refuse_awaited(&self, session: &SessionId, refusal: &Refusal) {
        if self.has(session, LetterKind::Awaited) {
            self.change(session, |open| {
                let awaited = open.line.waiting().filter(|entry| entry.letter.kind == LetterKind::Awaited);
                for id in awaited.map(|entry| entry.letter.id.clone()).collect::<Vec<_>>() {
                    open.end(&id, KeyFate::Freed, Err(refusal.clone()));
                }
            });
        }
    }

    /// Stores an attempt at a letter. It gives false if the letter has changed or gone since it was read.
    pub fn begin(&self, session: &SessionId, read: &Letter, attempt: &Attempt) -> Result<bool, Refusal> {
        self.change(session, |open| {
            let Some(entry) = open.line.find(&read.id).filter(|entry| entry.letter == *read) else { return Ok(false) };
            let letter = Letter { stage: Stage::Sending(Box::new(attempt.clone())), ..read.clone() };
            // An attempt that is taken up again is stored already.
            if read.stage == Stage::Waiting {
                require_stored(&letter, open.store.save_letter(session, &letter))?;
            }
            entry.letter = letter;
            entry.standing.send_replace(Standing::Sending);
            Ok(true)
        })
    }

    /// Notes that the agent keeps the message in a queue of its own.
    pub fn note_held(&self, session: &SessionId, id: &str) {
        self.change(session, |open| open.line.find(id).map(|entry| entry.standing.send_replace(Standing::Held)));
    }

    /// Settles the letter as it was `read`. A refusal may also come before any attempt.
    pub fn settle(&self, session: &SessionId, read: &Letter, ending: Ending) {
        self.change(session, |open| {
            let Some(entry) = open.line.find(&read.id).filter(|entry| entry.letter.text == read.text) else { return };
            entry.returns += u32::from(matches!(ending, Ending::Returned(_)));
            let (id, is_awaited) = (&read.id, entry.letter.kind == LetterKind::Awaited);
            let (refusal, fate, stage) = match ending {
                Ending::Taken => return open.end(id, KeyFate::Done, Ok(())),
                Ending::Lodged => return open.lodge(id),
                Ending::NotSent(why) => return open.move_on(id, Stage::Waiting, Standing::Waiting(why)),
                Ending::Returned(why) if entry.returns < MAX_RETURNS => {
                    return open.move_on(id, Stage::Waiting, Standing::Waiting(why.into()));
                }
                Ending::Returned(why) => {
                    let why = format!("the agent did not take the message in {MAX_RETURNS} tries, because {why}");
                    (Refusal::agent_blocked(&why), KeyFate::Freed, Stage::Refused(why))
                }
                Ending::Refused(refusal) => (refusal.clone(), KeyFate::Freed, Stage::Refused(refusal.message)),
                Ending::InDoubt(why) => (in_doubt(why), KeyFate::InDoubt, Stage::Unconfirmed(why.into())),
            };
            if is_awaited {
                open.end(id, fate, Err(refusal));
            } else {
                open.move_on(id, stage, Standing::Untried);
            }
        });
    }

    /// Gives the id and the attempt of each message that may still wait in the agent's own queue.
    pub fn lodged(&self, session: &SessionId) -> Vec<(String, Attempt)> {
        let lodged = |entry: &Entry| match &entry.letter.stage {
            Stage::Lodged(attempt) => Some((entry.letter.id.clone(), (**attempt).clone())),
            _ => None,
        };
        self.read(session, |line| line.0.iter().filter_map(lodged).collect()).unwrap_or_default()
    }

    /// Lets go of a message that has left the agent's own queue.
    pub fn release(&self, session: &SessionId, id: &str) {
        self.change(session, |open| open.end(id, KeyFate::Done, Ok(())));
    }

    /// Has a message wait again, in its old place, because the agent's own queue has lost it.
    pub fn take_back(&self, session: &SessionId, id: &str) {
        self.change(session, |open| open.move_on(id, Stage::Waiting, Standing::Untried));
    }

    /// Hears that a session has ended. Its queued messages wait for it to be resumed.
    pub fn session_ended(&self, session: &SessionId) {
        self.refuse_awaited(session, &Refusal::not_running());
        self.change(session, |open| {
            for letter in open.line.0.iter().map(|entry| entry.letter.clone()).collect::<Vec<_>>() {
                match letter.stage {
                    Stage::Sending(_) if letter.kind == LetterKind::Awaited => {
                        let doubt = in_doubt("the session ended while it was handed over");
                        open.end(&letter.id, KeyFate::InDoubt, Err(doubt));
                    }
                    Stage::Sending(attempt) => open.move_on(&letter.id, Stage::Stranded(attempt), Standing::Untried),
                    Stage::Lodged(_) => {
                        open.move_on(&letter.id, Stage::Unconfirmed(ENDED_IN_QUEUE.into()), Standing::Untried);
                    }
                    _ => {}
                }
            }
        });
        self.explain_end(session);
    }

    /// Says what becomes of an ended session's messages. A plain command is never resumed, so its messages fail.
    pub fn explain_end(&self, session: &SessionId) {
        if self.roster.find(&session.0).is_ok_and(|it| it.agent.is_some()) {
            return self.explain(session, ENDED);
        }
        self.change(session, |open| {
            let failed = |entry: &Entry| {
                let stage = match entry.letter.stage {
                    Stage::Waiting => Stage::Refused("the command ended before it took the message".into()),
                    Stage::Stranded(_) => Stage::Unconfirmed("the command ended while it was handed over".into()),
                    _ => return None,
                };
                Some((entry.letter.id.clone(), stage))
            };
            for (id, stage) in open.line.0.iter().filter_map(failed).collect::<Vec<_>>() {
                open.move_on(&id, stage, Standing::Untried);
            }
        });
    }
}

fn in_doubt(why: &str) -> Refusal {
    let message = format!("the message may or may not have arrived, because {why}; look before you send it again");
    Refusal::new(ErrorCode::Unconfirmed, message)
}

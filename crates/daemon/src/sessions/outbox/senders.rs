//! What senders do with the outbox.

use std::time::Duration;

use sayso_protocol::{ErrorCode, QueuedMessage, Refusal, SessionId};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::{Entry, Open, Outbox, Standing, require_stored};
use crate::{
    asks::Courier,
    store::{KeyFate, Letter, LetterKind, Stage},
};

const ID_BYTES: usize = 4;
const ATTEMPT_PATIENCE: Duration = Duration::from_secs(1);

pub fn letter(kind: LetterKind, text: &str) -> Result<Letter, Refusal> {
    let id = sayso_system::random_hex(ID_BYTES).map_err(Refusal::internal)?;
    Ok(Letter { id, text: text.into(), kind, ..Letter::default() })
}

impl Outbox {
    /// Puts a letter at the end of the line, and gives its standing. If its key is known, it gives the standing of the
    /// earlier message instead.
    pub fn post(&self, session: &SessionId, letter: Letter) -> Result<watch::Receiver<Standing>, Refusal> {
        let standing = self.change(session, |open| {
            if let Some(standing) = open.repeated(&letter)? {
                return Ok(standing);
            }
            open.line.check_room(&letter.text, None)?;
            require_stored(&letter, open.store.add_letter(session, &letter, &digest(&letter)))?;
            let entry = Entry::new(letter);
            let standing = entry.standing.subscribe();
            open.line.0.push(entry);
            Ok(standing)
        });
        self.supervisors.nudge(session);
        standing
    }

    /// Gives the standing of the earlier message that has this letter's key, if there is one.
    pub fn repeated(&self, session: &SessionId, letter: &Letter) -> Result<Option<watch::Receiver<Standing>>, Refusal> {
        self.change(session, |open| open.repeated(letter))
    }

    /// Puts a letter that is stored already at the end of the line.
    pub fn adopt(&self, session: &SessionId, letter: Letter) {
        self.change(session, |open| open.line.0.push(Entry::new(letter)));
        self.supervisors.nudge(session);
    }

    /// Stops waiting for a message, and gives the standing that it had then. If no other sender waits for it and no
    /// attempt is underway, it is dropped in the same step.
    pub fn give_up(&self, session: &SessionId, standing: watch::Receiver<Standing>) -> (Standing, bool) {
        self.change(session, |open| {
            let entry = open.line.0.iter().find(|entry| entry.standing.subscribe().same_channel(&standing));
            let last = standing.borrow().clone();
            drop(standing);
            (last, entry.is_some_and(|entry| entry.letter.stage == Stage::Waiting && entry.is_orphan()))
        })
    }

    pub fn is_command(&self, session: &SessionId, id: &str) -> bool {
        self.read(session, |line| line.0.iter().any(|it| it.letter.id == id && it.letter.is_command)) == Some(true)
    }

    /// Waits a moment for an attempt at a queued message to end, since many end with nothing sent.
    pub async fn await_attempt(&self, session: &SessionId, id: &str) {
        let is_it = |entry: &&Entry| entry.letter.id == id && entry.letter.kind != LetterKind::Awaited;
        let standing = self.read(session, |line| line.0.iter().find(is_it).map(|entry| entry.standing.subscribe()));
        if let Some(mut standing) = standing.flatten() {
            let _ = tokio::time::timeout(ATTEMPT_PATIENCE, standing.wait_for(|it| *it != Standing::Sending)).await;
        }
    }

    /// Gives a message a new text. It keeps its place, and one that had failed is tried again.
    pub fn edit(&self, session: &SessionId, id: &str, text: String) -> Result<(), Refusal> {
        self.change(session, |open| {
            open.line.check_room(&text, Some(id))?;
            let store = open.store;
            let entry = open.changeable(id)?;
            let kind = if entry.letter.kind == LetterKind::Awaited { LetterKind::Queued } else { entry.letter.kind };
            let letter = Letter { text, kind, stage: Stage::Waiting, ..entry.letter.clone() };
            store.save_letter(session, &letter).map_err(Refusal::internal)?;
            (entry.letter, entry.returns) = (letter, 0);
            entry.standing.send_replace(Standing::Untried);
            Ok::<_, Refusal>(())
        })?;
        self.supervisors.nudge(session);
        Ok(())
    }

    pub fn withdraw(&self, session: &SessionId, id: &str) -> Result<(), Refusal> {
        self.change(session, |open| {
            let letter = open.changeable(id)?.letter.clone();
            open.store.remove_letter(session, &letter, KeyFate::Done).map_err(Refusal::internal)?;
            open.end(id, KeyFate::Done, Err(Refusal::new(ErrorCode::AlreadySettled, "the message was withdrawn")));
            Ok(())
        })
    }

    /// Drops the prompt of a start that failed. The `earlier` messages, which may hold a prompt too, go on waiting.
    pub fn drop_first_prompt(&self, session: &SessionId, earlier: &[QueuedMessage]) {
        self.change(session, |open| {
            let is_new = |entry: &Entry| earlier.iter().all(|message| message.id != entry.letter.id);
            let prompt = open.line.waiting().find(|it| it.letter.kind == LetterKind::FirstPrompt && is_new(it));
            if let Some(id) = prompt.map(|entry| entry.letter.id.clone()) {
                open.end(&id, KeyFate::Freed, Ok(()));
            }
        });
    }

    /// Lets go of the line of a session that has been removed, whose rows went with it.
    pub fn forget(&self, session: &SessionId) {
        crate::lock(&self.lines).remove(session);
    }
}

impl Open<'_> {
    fn repeated(&self, letter: &Letter) -> Result<Option<watch::Receiver<Standing>>, Refusal> {
        let Some(key) = &letter.key else { return Ok(None) };
        let Some(used) = self.store.key_use(self.session, key).map_err(Refusal::internal)? else { return Ok(None) };
        if used.digest != digest(letter) {
            return Err(Refusal::bad_request("this key came with another message before; give each its own key"));
        }
        let doubt =
            || Refusal::new(ErrorCode::Unconfirmed, "it is not known whether the message with this key arrived");
        Ok(Some(match self.line.0.iter().find(|entry| entry.letter.key == letter.key) {
            Some(entry) => entry.standing.subscribe(),
            None => watch::channel(Standing::Ended(used.is_done.then_some(()).ok_or_else(doubt))).1,
        }))
    }

    fn changeable(&mut self, id: &str) -> Result<&mut Entry, Refusal> {
        let too_late = |why: &str| Refusal::new(ErrorCode::AlreadySettled, format!("message {id} {why}"));
        match self.line.find(id) {
            None | Some(Entry { letter: Letter { stage: Stage::Lodged(_), .. }, .. }) => {
                Err(too_late("is not queued, so nothing was changed; it may have been delivered"))
            }
            Some(Entry { letter: Letter { stage: Stage::Sending(_), .. }, .. }) => {
                Err(too_late("is being handed to the agent, so nothing was changed"))
            }
            Some(entry) => Ok(entry),
        }
    }
}

/// Sums up what a sender asked for, so that a key cannot pass one message off as another.
fn digest(letter: &Letter) -> String {
    let manner = [u8::from(letter.is_command), u8::from(letter.kind == LetterKind::Awaited)];
    hex::encode(Sha256::new().chain_update(manner).chain_update(&letter.text).finalize())
}

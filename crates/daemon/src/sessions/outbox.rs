//! The messages that wait for a session's next idle moment.

use anyhow::Result;
use sayso_protocol::SessionId;

use crate::store::Store;

pub struct Outbox(Store);

/// A message that has been taken out in order to be sent.
pub struct Letter {
    number: i64,
    pub text: String,
}

impl Outbox {
    pub fn new(store: Store) -> Self {
        Self(store)
    }

    pub fn post(&self, session: &SessionId, text: &str) -> Result<()> {
        self.0.post(session, None, text)
    }

    pub fn has_mail(&self, session: &SessionId) -> bool {
        self.0.has_mail(session)
    }

    /// Takes the oldest message out before it is sent, so that a crash can lose one but never double it.
    pub fn take(&self, session: &SessionId) -> Result<Option<Letter>> {
        Ok(self.0.take_letter(session)?.map(|(number, text)| Letter { number, text }))
    }

    /// Returns a message that could not be sent to its place in line.
    pub fn put_back(&self, session: &SessionId, letter: &Letter) -> Result<()> {
        self.0.post(session, Some(letter.number), &letter.text)
    }

    pub fn empty(&self, session: &SessionId) -> Result<()> {
        self.0.drop_mail(session)
    }
}

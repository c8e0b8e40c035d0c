//! A request to send, queue or edit a message: checking it, and waiting for what comes of it.

use std::time::Duration;

use sayso_protocol::{
    ErrorCode, NewMessage, Refusal, Session, SessionId,
    limits::MAX_MESSAGE_KEY_BYTES,
    text::{check_message, without_marks},
};
use tokio::{sync::watch::Receiver, time::timeout};

use super::{
    Sessions,
    outbox::{self, HELD, Standing},
};
use crate::store::{Letter, LetterKind};

const DEFAULT_SEND_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_SEND_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
/// However short its timeout, a message waits this long for its first try.
const FIRST_TRY_WITHIN: Duration = Duration::from_secs(8);
/// An attempt that is underway at the timeout gets this long to end.
const ATTEMPT_ENDS_WITHIN: Duration = Duration::from_secs(30);

impl Sessions {
    /// Returns once the agent has taken the message, or once it is queued if that is what it asks for.
    pub async fn send(&self, session: &Session, message: NewMessage) -> Result<(), Refusal> {
        if message.key.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_MESSAGE_KEY_BYTES) {
            return Err(Refusal::bad_request(format!("a message's key has 1 to {MAX_MESSAGE_KEY_BYTES} bytes")));
        }
        let kind = if message.queue { LetterKind::Queued } else { LetterKind::Awaited };
        let text = without_marks(&message.text);
        let letter = Letter { is_command: message.command, key: message.key, ..outbox::letter(kind, &text)? };
        let standing = match self.outbox.repeated(&session.id, &letter)? {
            Some(standing) => standing,
            None => {
                self.admit(session, &letter).await?;
                self.outbox.post(&session.id, letter)?
            }
        };
        if message.queue {
            self.explain_if_ended(&session.id);
            return Ok(());
        }
        let patience = message.timeout_ms.map_or(DEFAULT_SEND_TIMEOUT, Duration::from_millis).min(MAX_SEND_TIMEOUT);
        self.await_outcome(&session.id, standing, patience).await
    }

    pub async fn edit_message(&self, session: &Session, id: &str, text: String) -> Result<(), Refusal> {
        let (text, is_command) = (without_marks(&text), self.outbox.is_command(&session.id, id));
        check_text(&text, is_command)?;
        self.gate.check_mentions(session, &text)?;
        self.supervisors.check_message(&session.id, &text, is_command).await?;
        self.outbox.await_attempt(&session.id, id).await;
        self.outbox.edit(&session.id, id, text).inspect(|()| self.explain_if_ended(&session.id))
    }

    pub async fn withdraw_message(&self, session: &Session, id: &str) -> Result<(), Refusal> {
        self.outbox.await_attempt(&session.id, id).await;
        self.outbox.withdraw(&session.id, id)
    }

    /// With no supervisor, nothing else says what a message waits for.
    fn explain_if_ended(&self, id: &SessionId) {
        if self.roster.find(&id.0).is_ok_and(|session| session.state.has_ended()) {
            self.outbox.explain_end(id);
        }
    }

    /// Refuses a new message that is known not to get through.
    async fn admit(&self, session: &Session, letter: &Letter) -> Result<(), Refusal> {
        check_text(&letter.text, letter.is_command)?;
        self.gate.check_mentions(session, &letter.text)?;
        match (session.state.has_ended(), letter.kind) {
            (true, LetterKind::Queued) if session.agent.is_some() => Ok(()),
            (true, _) => Err(Refusal::not_running()),
            _ if session.options.one_shot => {
                Err(Refusal::agent_blocked("a one-shot run takes no messages; resume it when it has ended"))
            }
            (false, LetterKind::Queued) => {
                self.supervisors.check_message(&session.id, &letter.text, letter.is_command).await
            }
            (false, _) => self.gate.clone().check_message(session),
        }
    }

    async fn await_outcome(
        &self,
        id: &SessionId,
        mut standing: Receiver<Standing>,
        patience: Duration,
    ) -> Result<(), Refusal> {
        let waiting = async {
            let _ = timeout(patience, standing.wait_for(|it| matches!(it, Standing::Ended(_)))).await;
            let _ = timeout(FIRST_TRY_WITHIN, standing.wait_for(|it| *it != Standing::Untried)).await;
            let _ = timeout(ATTEMPT_ENDS_WITHIN, standing.wait_for(|it| *it != Standing::Sending)).await;
        };
        let has_ended = tokio::select! {
            () = waiting => false,
            () = self.supervisors.ended(id) => true,
        };
        let unconfirmed = |why: &str| {
            let message = format!("the message may still arrive, because {why}; look before you send it again");
            Refusal::new(ErrorCode::Unconfirmed, message)
        };
        Err(match self.outbox.give_up(id, standing) {
            (Standing::Ended(result), _) => return result,
            (Standing::Held, _) => unconfirmed(HELD),
            (Standing::Sending, _) => unconfirmed("it is being handed over"),
            (_, false) => unconfirmed("another request with its key waits for it"),
            _ if has_ended => Refusal::not_running(),
            (Standing::Waiting(why), true) => Refusal::agent_blocked(format!(
                "the agent could not take the message in time, because {why}; nothing was sent, and --queue would wait"
            )),
            (Standing::Untried, true) => Refusal::new(
                ErrorCode::Timeout,
                "the session's holder does not answer, so nothing was sent; \"sayso show\" gives its pid",
            ),
        })
    }
}

fn check_text(text: &str, is_command: bool) -> Result<(), Refusal> {
    check_message(text)?;
    if is_command && (!text.starts_with('/') || text.trim_end().contains(['\n', '\r'])) {
        return Err(Refusal::bad_request("a command is one line that starts with a slash"));
    }
    Ok(())
}

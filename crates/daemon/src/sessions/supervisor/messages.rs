//! Chat messages, which wait their turn and never outlast their deadline.

use sayso_agents::{Hindrance, Progress, Sending};
use sayso_protocol::{ErrorCode, Refusal, SessionState};
use tokio::time::Instant;

use super::{
    Reply, Supervisor, TurnDue,
    choices::{Tries, after_sending},
};

pub struct Message {
    text: String,
    is_command: bool,
    deadline: Instant,
    reply: Reply<()>,
    first_tried: Option<Instant>,
}

impl Message {
    pub fn new(text: String, is_command: bool, deadline: Instant, reply: Reply<()>) -> Self {
        Self { text, is_command, deadline, reply, first_tried: None }
    }
}

impl Supervisor<'_> {
    /// Returns whether the oldest message is done with, one way or the other.
    pub(super) async fn send_next_message(&mut self) -> bool {
        if self.send_mail().await {
            return true;
        }
        self.messages.retain(|message| !message.reply.is_closed());
        let Some(mut message) = self.messages.pop_front() else { return false };
        let (now, is_overdue) = (Instant::now(), message.first_tried.is_some() && Instant::now() >= message.deadline);
        let tries = Tries { since_first: now - *message.first_tried.get_or_insert(now), is_overdue };
        let sending = match self.dialog_in_the_way() {
            Some(refusal) => Err(refusal),
            None if self.turn_due == TurnDue::OnceReady => Ok(Sending::NotYet("its first prompt comes first")),
            None => self.hand_over(&message.text, message.is_command).await,
        };
        let Some(result) = sending.map_or_else(|refusal| Some(Err(refusal)), |it| after_sending(it, tries)) else {
            self.messages.push_front(message);
            tokio::time::sleep(super::RECHECK).await;
            return false;
        };
        if result.is_ok() {
            self.expect_turn();
        }
        let _ = message.reply.send(result);
        true
    }

    /// Sends the oldest message that waits for an idle moment. Returns whether there was one and it is done with.
    async fn send_mail(&mut self) -> bool {
        if !self.is_ready || self.turn_due.is_awaited(Instant::now()) {
            return false;
        }
        let Ok(Some(letter)) = self.sessions.outbox.take(self.id) else { return false };
        match self.hand_over(&letter.text, false).await {
            Ok(Sending::Sent | Sending::Underway) => self.expect_turn(),
            Err(refusal) if refusal.code != ErrorCode::AgentBlocked => {
                let warning = format!("a message could not be sent: {refusal}");
                self.sessions.roster.update(self.id, |session| session.warning = Some(warning));
            }
            // Whatever clears the way also changes the screen, which brings the next try.
            Ok(Sending::Draft | Sending::NotYet(_)) | Err(_) => {
                let _ = self.sessions.outbox.put_back(self.id, &letter);
                return false;
            }
        }
        true
    }

    async fn hand_over(&mut self, text: &str, is_command: bool) -> Result<Sending, Refusal> {
        let hindered = |hindrance| match hindrance {
            Hindrance::Draft => Sending::Draft,
            Hindrance::Other(why) => Sending::NotYet(why),
        };
        let mut handover = match self.agent.prepare(text, is_command).await? {
            Ok(handover) => handover,
            Err(hindrance) => return Ok(hindered(hindrance)),
        };
        while self.terminal.end().is_none() {
            match self.agent.advance(&mut handover).await {
                Progress::Underway | Progress::Held => {
                    self.wait(true).await;
                    self.reconcile().await;
                }
                Progress::Taken => return Ok(Sending::Sent),
                Progress::NotSent(hindrance) => return Ok(hindered(hindrance)),
                Progress::Refused(refusal) => return Err(refusal),
                Progress::InDoubt(why) => return Err(Refusal::new(ErrorCode::Unconfirmed, why)),
            }
        }
        Err(Refusal::not_running())
    }

    pub(super) fn dialog_in_the_way(&self) -> Option<Refusal> {
        if self.is_blind {
            let fix = "see \"sayso doctor\", mend it, then run \"sayso daemon stop\"";
            return Some(Refusal::agent_blocked(format!(
                "its manifest cannot be read, so a dialog could be open; {fix}"
            )));
        }
        if let Some(open) = self.sessions.asks.ledger().open_asks_of(self.id).find(|open| open.ask.card.desk_dialog) {
            let id = &open.ask.id;
            return Some(Refusal::agent_blocked(format!("ask {id} holds the input; answer it, then try again")));
        }
        let session = self.sessions.roster.find(&self.id.0).ok().filter(|it| it.state == SessionState::Blocked)?;
        let (why, name) = (session.note.unwrap_or_default(), session.name);
        Some(Refusal::agent_blocked(format!(
            "the agent waits at the desk ({why}); answer it with \"sayso attach {name}\""
        )))
    }

    /// Shows the session as working, so that `send` followed by `wait --for idle` waits for the turn.
    fn expect_turn(&mut self) {
        self.sessions.roster.update(self.id, |session| {
            if session.state != SessionState::Working {
                session.state = SessionState::Working;
                self.turn_due = TurnDue::after_prompt(Instant::now());
            }
        });
    }
}

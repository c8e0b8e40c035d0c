//! How far an agent's word on its own state is believed around a prompt.
//!
//! An agent reports idle just before it starts on a prompt. A script that sends one and then waits for idle must not
//! return in that moment.

use std::time::Duration;

use sayso_agents::Activity;
use tokio::time::Instant;

/// How long a turn may take to begin. Some prompts start none at all.
const TURN_DUE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnDue {
    No,
    /// The session has a first prompt, which its agent takes once it is ready.
    OnceReady,
    By(Instant),
}

/// What else is known when an agent reports its state.
#[derive(Clone, Copy, Default)]
pub struct Circumstances {
    pub first_prompt_waits: bool,
    pub dialog_has_card: bool,
}

impl TurnDue {
    pub fn after_prompt(now: Instant) -> Self {
        Self::By(now + TURN_DUE)
    }

    pub fn is_awaited(self, now: Instant) -> bool {
        matches!(self, Self::By(due) if now < due)
    }

    /// Gives the activity to record, or `None` to leave the session's state as it is.
    pub fn believe(&mut self, reported: Option<Activity>, known: Circumstances, now: Instant) -> Option<Activity> {
        let activity = match (reported, *self) {
            (Some(Activity::Idle), Self::OnceReady) if known.first_prompt_waits => Some(Activity::Starting),
            (Some(Activity::Idle), Self::OnceReady) => {
                *self = Self::after_prompt(now);
                None
            }
            (Some(Activity::Idle), due) if due.is_awaited(now) => None,
            (Some(Activity::Blocked(_)), _) if known.dialog_has_card => Some(Activity::Working),
            (activity, _) => activity,
        };
        let awaits_prompt = *self == Self::OnceReady && (known.dialog_has_card || known.first_prompt_waits);
        if matches!(activity, Some(Activity::Working | Activity::Idle)) && !awaits_prompt {
            *self = Self::No;
        }
        activity
    }
}

#[cfg(test)]
mod tests {
    use Activity::{Idle, Starting, Working};

    use super::*;

    const NOTHING: Circumstances = Circumstances { first_prompt_waits: false, dialog_has_card: false };

    #[test]
    fn idle_is_not_believed_until_the_prompts_turn_has_begun_or_is_overdue() {
        let now = Instant::now();
        let mut due = TurnDue::after_prompt(now);
        assert_eq!(
            [Idle, Working, Idle].map(|it| due.believe(Some(it), NOTHING, now)),
            [None, Some(Working), Some(Idle)]
        );
        let mut due = TurnDue::after_prompt(now);
        assert_eq!((due.believe(Some(Idle), NOTHING, now + TURN_DUE), due), (Some(Idle), TurnDue::No));
    }

    #[test]
    fn a_session_is_starting_until_its_first_prompt_is_typed() {
        let (now, mut due) = (Instant::now(), TurnDue::OnceReady);
        let waits = Circumstances { first_prompt_waits: true, ..NOTHING };
        assert_eq!(due.believe(Some(Idle), waits, now), Some(Starting));
        assert_eq!((due.believe(Some(Idle), NOTHING, now), due), (None, TurnDue::after_prompt(now)));
    }

    #[test]
    fn a_dialog_with_a_card_is_no_block_and_does_not_pass_for_the_first_turn() {
        let (now, mut due, blocked) = (Instant::now(), TurnDue::OnceReady, Some(Activity::Blocked("trust".into())));
        let has_card = Circumstances { dialog_has_card: true, ..NOTHING };
        assert_eq!((due.believe(blocked.clone(), has_card, now), due), (Some(Working), TurnDue::OnceReady));
        assert_eq!(due.believe(blocked.clone(), NOTHING, now), blocked);
    }
}

//! The role of a connection whose agent has dialogs that only keys can answer.

use async_trait::async_trait;
use sayso_protocol::{Card, CheckedAnswer, Refusal, holder::Screen};

use crate::{Reading, Subject};

/// Why an agent with no reader never gets a card from its screen.
pub const NOT_READ: &str = "this agent's approvals are not read from the screen";

#[async_trait]
pub trait ScreenReader: Send {
    /// Finds the dialog on this screen. It becomes an ask of the screen channel.
    fn read(&mut self, screen: &Screen) -> Reading;

    /// Gives the tool call behind the dialog that [`Self::read`] found on this screen, and why the agent asks.
    fn subject(&self, _screen: &Screen, card: &Card) -> Option<Subject> {
        Subject::shown_on(card)
    }

    /// Gives a number that differs between two showings of the same dialog, where the agent lets them be told apart.
    fn occurrence(&self, _screen: &Screen) -> u64 {
        0
    }

    /// Gives how much longer than most agents this one may go on showing a dialog that the desk has answered.
    fn key_lag_ms(&self) -> u64 {
        0
    }

    /// Says whether another dialog may still take the place of the one on the screen. No answer is typed meanwhile.
    fn may_be_replaced(&self) -> bool {
        false
    }

    /// Gets the dialog ready for this answer's keys, or refuses an answer that cannot be typed.
    async fn prepare_for(&mut self, _checked: &CheckedAnswer) -> Result<Pace, Refusal> {
        Ok(Pace::AtOnce)
    }
}

/// How soon a key may follow the screen that it is meant for.
#[derive(Clone, Copy)]
pub enum Pace {
    AtOnce,
    /// The agent loses a key that comes within this many milliseconds of drawing.
    AfterMs(u64),
}

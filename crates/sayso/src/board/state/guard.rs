//! Keeping a key from deciding something that its user has not seen.
//!
//! A card, or a sheet that offers an action, takes a key only after it has stood still on the screen for a moment in
//! which no key came. Typing therefore never arms it, however long the typing goes on.

use ratatui::layout::Rect;
use sayso_protocol::Ask;

/// Longer than it takes to stop a finger that is already on its way.
pub const STEADY_AFTER_MS: u64 = 600;

/// What a key could decide.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// A card with all that it says, and the option that waits for its second press.
    Card(Box<Ask>, Option<String>),
    /// A sheet, by its number.
    Sheet(u64),
}

#[derive(Default)]
pub struct Guard {
    shown: Option<(Subject, Rect)>,
    disturbed_at: u64,
    is_armed: bool,
}

impl Guard {
    /// Notes what a drawing has put on the screen, and where.
    pub fn note_shown(&mut self, shown: Option<(Subject, Rect)>, now: u64) {
        if shown != self.shown {
            self.shown = shown;
            self.disturb(now);
        }
    }

    pub fn disturb(&mut self, now: u64) {
        (self.disturbed_at, self.is_armed) = (now, false);
    }

    /// Gives the time at which quiet would arm it.
    pub fn due_at(&self) -> Option<u64> {
        (self.shown.is_some() && !self.is_armed).then_some(self.disturbed_at + STEADY_AFTER_MS)
    }

    /// Notes that no key has come until this time. The clock alone never arms it, since a key may be read long after
    /// it was pressed.
    pub fn note_quiet(&mut self, until: u64) {
        self.is_armed |= self.due_at().is_some_and(|due| due <= until);
    }

    pub fn admits(&self, subject: &Subject) -> bool {
        self.is_armed && self.shown.as_ref().is_some_and(|(shown, _)| shown == subject)
    }

    pub fn is_at(&self, place: Rect) -> bool {
        self.shown.as_ref().is_some_and(|(_, shown)| *shown == place)
    }
}

//! A sheet is a text that covers the selected session until it is closed. It may offer actions.

use sayso_protocol::Session;

use super::{Action, Request};
use crate::board::{keys::Key, passage::Passage};

pub struct Sheet {
    pub title: String,
    pub body: Vec<Passage>,
    pub offers: Vec<Offer>,
    pub scroll: usize,
}

pub struct Offer {
    pub key: Key,
    pub label: &'static str,
    pub request: Request,
}

impl Sheet {
    pub fn new(title: impl Into<String>, body: Vec<Passage>) -> Self {
        Self { title: title.into(), body, offers: Vec::new(), scroll: 0 }
    }

    /// Offers an action on Enter. No key that opens a sheet is Enter, so holding one down confirms nothing.
    pub fn offering(self, label: &'static str, session: &Session, action: Action) -> Self {
        self.offering_request(label, Request::Act(session.clone().into(), action))
    }

    pub fn offering_request(self, label: &'static str, request: Request) -> Self {
        self.with(Key::Enter, label, request)
    }

    pub fn offering_on(self, key: char, label: &'static str, session: &Session, action: Action) -> Self {
        self.with(Key::Char(key), label, Request::Act(session.clone().into(), action))
    }

    fn with(mut self, key: Key, label: &'static str, request: Request) -> Self {
        self.offers.push(Offer { key, label, request });
        self
    }
}

/// Gives where a key scrolls to, if it is one that scrolls.
pub fn scrolled(key: &Key, from: usize, page: usize, max: usize) -> Option<usize> {
    let (from, page) = (from.min(max), page.saturating_sub(1).max(1));
    let to = match key {
        Key::Down | Key::Char('j') => from + 1,
        Key::Up | Key::Char('k') => from.saturating_sub(1),
        Key::PageDown | Key::Char(' ') => from + page,
        Key::PageUp | Key::Char('b') => from.saturating_sub(page),
        Key::Home | Key::Char('g') => 0,
        Key::End | Key::Char('G') => max,
        _ => return None,
    };
    Some(to.min(max))
}

//! What each key does.

use sayso_protocol::{Session, SessionState};

use super::{
    Action, Board, Field, Goal, Link, Mode, Order, Request, Row, card::Effect, guard::STEADY_AFTER_MS, sheet::scrolled,
};
use crate::{
    board::{keys::Key, sheets},
    start::lost,
};

const TOO_EARLY: &str = "That key came too soon, so it did nothing. Read, then press it again.";
const LIST_PAGE: isize = 10;

/// Says whether a message is a slash command, as opposed to one that begins with a path.
pub fn is_slash_command(text: &str) -> bool {
    text.strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next()).is_some_and(|it| !it.contains('/'))
}

impl Board {
    pub(super) fn take_keys(&mut self, keys: &[Key], now: u64) {
        for key in keys {
            let was_armed = self.is_armed();
            let is_for_card = *key != Key::Focus && self.press(key, was_armed && keys.len() == 1, now);
            if !(was_armed && is_for_card) {
                self.guard.disturb(now);
            }
            self.choose_card();
        }
    }

    /// Says whether the key was typed into the card, which leaves it armed.
    fn press(&mut self, key: &Key, is_armed: bool, now: u64) -> bool {
        (self.notice, self.attaching) = (None, None);
        let was_leaving = self.leaving.take().is_some();
        match key {
            Key::Control('z') => self.orders.push(Order::Suspend),
            Key::Control('l') => self.orders.push(Order::Repaint),
            _ if !matches!(self.mode, Mode::List) => self.press_in_mode(key, is_armed),
            _ => match self.press_on_card(key, is_armed, now) {
                Some(stays_armed) => return stays_armed,
                None if self.is_in_place => self.press_in_place(key),
                None => self.press_in_list(key, is_armed, now),
            },
        }
        if was_leaving {
            self.orders.extend(self.leaving.take());
        }
        false
    }

    /// Gives `None` if the key is not the card's, and else whether the card stays armed.
    fn press_on_card(&mut self, key: &Key, is_armed: bool, now: u64) -> Option<bool> {
        let card = self.card.as_mut().filter(|_| !self.peeks)?;
        let scrolls = match key {
            Key::PageDown | Key::PageUp => true,
            Key::Char(' ' | 'b') => !card.is_typed_in(),
            _ => self.is_in_place && !card.is_typed_in(),
        };
        if let Some(to) = scrolled(key, card.scroll, self.drawn.page, self.drawn.max_scroll).filter(|_| scrolls) {
            card.scroll = to;
            card.stop_confirming();
            return Some(false);
        }
        let (ask, is_unreachable) = (card.ask.id.clone(), card.ask.stale || self.link != Link::Up);
        match card.press(key, is_armed, now) {
            Effect::Passed => return None,
            Effect::Taken => return Some(card.is_typed_in()),
            Effect::TooEarly if is_unreachable => self.complain("This ask cannot be reached now, so nothing was sent"),
            Effect::TooEarly => self.complain(TOO_EARLY),
            Effect::Refused(why) => self.complain(why),
            Effect::Answer(answer) => self.send(Request::Answer { ask, answer, is_at_desk: self.is_in_place }),
        }
        Some(false)
    }

    fn press_in_place(&mut self, key: &Key) {
        match key {
            Key::Escape | Key::Char('q') | Key::Control('c') => self.leave(None),
            Key::Enter if self.card.is_none() => self.leave(None),
            _ => {}
        }
    }

    fn press_in_list(&mut self, key: &Key, is_armed: bool, now: u64) {
        match key {
            Key::Char('q') | Key::Control('c') => self.leave(None),
            Key::Down | Key::Char('j') | Key::Control('n') => self.list.step(1),
            Key::Up | Key::Char('k') | Key::Control('p') => self.list.step(-1),
            Key::PageDown => self.list.step(LIST_PAGE),
            Key::PageUp => self.list.step(-LIST_PAGE),
            Key::Home | Key::Char('g') => self.list.select(0),
            Key::End | Key::Char('G') => self.list.select(usize::MAX),
            Key::Tab => {
                if !self.list.select_next_in_need(&self.overview) {
                    self.tell("Nobody here needs you");
                }
            }
            Key::Char('z') => self.toggle_fold(),
            Key::Enter if self.list.selected == Some(Row::Fold) => self.toggle_fold(),
            Key::Char('/') => self.mode = Mode::Filtering,
            Key::Escape => self.set_filter(Field::default()),
            Key::Char('?') => self.open(sheets::help()),
            Key::Char('r') if matches!(self.link, Link::Away(_)) => self.send(Request::StartDaemon),
            Key::Char('c') => match self.creation.take() {
                Some(creation) => self.mode = Mode::Creating(creation),
                None => self.send_and_wait(Request::ListAgents),
            },
            Key::Char('R') => match lost(&self.overview.sessions).into_iter().cloned().collect::<Vec<_>>() {
                lost if lost.is_empty() => self.tell("No session was lost"),
                lost if lost.iter().any(|session| session.agent.is_none()) => self.open(sheets::rerun(lost)),
                lost => self.send_and_wait(Request::ResumeAll(lost)),
            },
            _ => {
                if let Some(session) = self.selected_session().cloned() {
                    self.press_on_session(key, session, is_armed, now);
                }
            }
        }
    }

    fn press_on_session(&mut self, key: &Key, session: Session, is_armed: bool, now: u64) {
        let (name, has_ended) = (session.full_name(), session.state.has_ended());
        let action = match key {
            Key::Enter => return self.attach(session, now),
            Key::Char('v') => return self.peeks = !self.peeks && self.card.is_some(),
            Key::Char('m' | 'i' | 'x') if has_ended => return self.complain(format!("{name} has ended; r resumes it")),
            Key::Char('r' | 'X') if !has_ended => return self.complain(format!("{name} still runs; x stops it")),
            Key::Char('m') => {
                let draft = self.drafts.remove(&session.id).unwrap_or_default();
                return self.mode = Mode::Messaging(session.into(), draft);
            }
            Key::Char('i') if self.peeks => return self.complain("That would refuse its ask; v shows the card first"),
            // An interrupt would refuse the ask, so it waits for the card as an answer does.
            Key::Char('i') if self.card.is_some() && !is_armed => return self.complain(TOO_EARLY),
            Key::Char('i') => return self.send(Request::Act(session.into(), Action::Interrupt)),
            Key::Char('x') => return self.open(sheets::stop(&session)),
            Key::Char('X') => return self.open(sheets::remove(&session)),
            Key::Char('r') if session.agent.is_none() && session.state == SessionState::Lost => {
                return self.open(sheets::rerun(vec![session]));
            }
            Key::Char('r') => Action::Resume,
            Key::Char('d') => Action::ShowDiff,
            Key::Char('t') => Action::ShowTimeline,
            Key::Char('u') => Action::Undo { preview: None },
            Key::Char('C') => Action::Plan { goal: Goal::Commit, accepted_hooks: None },
            Key::Char('M') => Action::Plan { goal: Goal::Merge, accepted_hooks: None },
            Key::Char('P') => Action::Plan { goal: Goal::PullRequest, accepted_hooks: None },
            _ => return,
        };
        self.send_and_wait(Request::Act(session.into(), action));
    }

    fn press_in_mode(&mut self, key: &Key, is_armed: bool) {
        let closes = matches!(key, Key::Escape | Key::Control('c'));
        match std::mem::take(&mut self.mode) {
            Mode::Filtering if closes => self.set_filter(Field::default()),
            Mode::Filtering if *key == Key::Enter => {
                if !self.list.filter.is_blank() {
                    self.send(Request::Search(self.list.filter.text()));
                }
            }
            Mode::Filtering => {
                self.mode = Mode::Filtering;
                self.edit_filter(key);
            }
            Mode::Messaging(session, text) if closes || text.is_blank() && *key == Key::Enter => {
                self.drafts.insert(session.id, text);
            }
            Mode::Messaging(session, text) if *key == Key::Enter => {
                let session = self.overview.session(&session.id).cloned().map_or(session, Box::new);
                let message = Action::Message { command: is_slash_command(&text.text()), text: text.text() };
                self.send(Request::Act(session, message));
            }
            Mode::Messaging(session, mut text) => {
                text.edit(key);
                self.mode = Mode::Messaging(session, text);
            }
            Mode::Committing(draft) if *key == Key::Enter && !draft.message.is_blank() => {
                let commit =
                    Action::Commit { message: draft.message.text(), accepted_hooks: draft.accepted_hooks.clone() };
                self.send_and_wait(Request::Act(draft.session.into(), commit));
            }
            Mode::Committing(mut draft) if !closes => {
                draft.message.edit(key);
                self.mode = Mode::Committing(draft);
            }
            Mode::Creating(creation) if closes || *key == Key::Enter => {
                if !closes {
                    self.send_and_wait(Request::Start(creation.request(&self.folder).into()));
                }
                self.creation = Some(creation);
            }
            Mode::Creating(mut creation) => {
                creation.edit(key);
                self.mode = Mode::Creating(creation);
            }
            Mode::Sheet(number, mut sheet) => {
                let offer = sheet.offers.iter().find(|offer| offer.key == *key);
                match (offer, scrolled(key, sheet.scroll, self.drawn.page, self.drawn.max_scroll)) {
                    (Some(offer), _) if is_armed => return self.send_and_wait(offer.request.clone()),
                    (Some(_), _) => self.complain(TOO_EARLY),
                    (None, Some(to)) => sheet.scroll = to,
                    (None, None) => return,
                }
                self.mode = Mode::Sheet(number, sheet);
            }
            Mode::Waiting(ticket) if !closes => self.mode = Mode::Waiting(ticket),
            Mode::List | Mode::Waiting(_) | Mode::Committing(_) => {}
        }
    }

    fn edit_filter(&mut self, key: &Key) {
        let mut filter = self.list.filter.clone();
        filter.edit(key);
        match key {
            Key::Down => self.list.step(1),
            Key::Up => self.list.step(-1),
            _ if filter.text() == self.list.filter.text() => self.list.filter = filter,
            _ => {
                self.set_filter(filter);
                self.list.select(0);
            }
        }
    }

    pub(super) fn set_filter(&mut self, filter: Field) {
        self.list.filter = filter;
        self.list.mentions.clear();
        self.list.arrange(&self.overview);
    }

    fn toggle_fold(&mut self) {
        self.list.is_unfolded ^= true;
        self.list.arrange(&self.overview);
    }

    fn attach(&mut self, session: Session, now: u64) {
        match session.state.has_ended() {
            true => self.complain(format!("{} has ended; r resumes it", session.full_name())),
            false if session.stale => self.complain(format!("The host of {} is unreachable", session.full_name())),
            // The agent's own dialog would take the keys that follow, such as a held Enter, so it waits to see that none do.
            false if self.card.is_some() || session.state.needs_user() => {
                self.tell("Attaching…");
                self.attaching = Some((session, now + STEADY_AFTER_MS));
            }
            false => self.leave(Some(session)),
        }
    }

    pub(super) fn leave(&mut self, session: Option<Session>) {
        self.leaving = Some(Order::Leave(session.map(Box::new)));
        self.tell("Waiting for the last action to end. The same key again leaves at once.");
    }
}

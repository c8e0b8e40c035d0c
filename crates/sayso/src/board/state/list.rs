//! The rows of the list: their order, the filter, the fold, and which of them is selected.

use std::collections::{BTreeMap, BTreeSet};

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};
use sayso_protocol::{Ask, AskId, Session, SessionId, SessionState};

use super::Field;
use crate::overview::{Overview, need};

/// The sessions that ended before this many others are folded away.
const RECENTLY_ENDED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    Session(SessionId),
    /// An ask that belongs to no session.
    Ask(AskId),
    /// It stands for the older ended sessions.
    Fold,
}

#[derive(Default)]
pub struct List {
    pub rows: Vec<Row>,
    pub selected: Option<Row>,
    pub filter: Field,
    /// The sessions whose conversations hold the filter's words, each with an excerpt.
    pub mentions: BTreeMap<SessionId, String>,
    pub is_unfolded: bool,
    /// How many sessions the fold stands for.
    pub folded: usize,
}

impl Row {
    /// Gives its oldest open ask.
    pub fn ask<'a>(&self, overview: &'a Overview) -> Option<&'a Ask> {
        overview.asks.iter().find(|ask| self.holds(ask))
    }

    pub fn holds(&self, ask: &Ask) -> bool {
        match self {
            Self::Session(id) => ask.session.as_ref() == Some(id),
            Self::Ask(id) => ask.id == *id,
            Self::Fold => false,
        }
    }

    pub fn session<'a>(&self, overview: &'a Overview) -> Option<&'a Session> {
        match self {
            Self::Session(id) => overview.session(id),
            Self::Ask(_) => overview.session(self.ask(overview)?.session.as_ref()?),
            Self::Fold => None,
        }
    }

    fn needs_user(&self, overview: &Overview) -> bool {
        self.ask(overview).is_some() || self.session(overview).is_some_and(|session| session.state.needs_user())
    }
}

impl List {
    pub fn position(&self) -> Option<usize> {
        self.rows.iter().position(|row| Some(row) == self.selected.as_ref())
    }

    /// Orders the rows anew. The selection stays with its session. If that is gone, it goes to the nearest row that
    /// has no card, or to none, so that no card comes under a finger by itself.
    pub fn arrange(&mut self, overview: &Overview) {
        let before = self.position().unwrap_or(0);
        self.rows = self.ordered(overview);
        if self.position().is_none() {
            let calm = self.rows.iter().enumerate().filter(|(_, row)| !row.needs_user(overview));
            self.selected = calm.min_by_key(|(index, _)| index.abs_diff(before)).map(|(_, row)| row.clone());
        }
    }

    fn ordered(&mut self, overview: &Overview) -> Vec<Row> {
        let mut fits = matcher(&self.filter.text());
        let mut keyed = Vec::new();
        for session in &overview.sessions {
            let (task, branch) = (session.task.as_deref(), session.branch.as_deref());
            let texts = [&session.full_name(), task.unwrap_or(&session.label), branch.unwrap_or_default()];
            if self.mentions.contains_key(&session.id) || fits(&texts.join(" ")) {
                keyed.push((need(session), session.state == SessionState::Exited, Row::Session(session.id.clone())));
            }
        }
        let known: BTreeSet<_> = overview.sessions.iter().map(|session| &session.id).collect();
        for ask in overview.asks.iter().filter(|ask| ask.session.as_ref().is_none_or(|id| !known.contains(id))) {
            if fits(&format!("{} {}", ask.card.title, ask.card.subject())) {
                keyed.push(((if ask.stale { 3 } else { 0 }, ask.asked_at), false, Row::Ask(ask.id.clone())));
            }
        }
        keyed.sort_by_key(|(need, ..)| *need);
        let (mut rows, mut older, mut ended) = (Vec::new(), Vec::new(), 0);
        for (_, has_exited, row) in keyed {
            ended += usize::from(has_exited);
            let is_old = has_exited && ended > RECENTLY_ENDED && self.filter.is_blank();
            if is_old { older.push(row) } else { rows.push(row) }
        }
        self.folded = older.len();
        rows.extend((!older.is_empty()).then_some(Row::Fold));
        rows.extend(older.into_iter().filter(|row| self.is_unfolded || Some(row) == self.selected.as_ref()));
        rows
    }

    pub fn select(&mut self, index: usize) {
        self.selected = self.rows.get(index).or(self.rows.last()).cloned();
    }

    pub fn step(&mut self, rows: isize) {
        self.select(self.position().map_or(0, |at| at.saturating_add_signed(rows)));
    }

    /// Selects the next row that needs the user, going round, and says whether there is one.
    pub fn select_next_in_need(&mut self, overview: &Overview) -> bool {
        let (before, after) = self.rows.split_at(self.position().map_or(0, |at| at + 1));
        let next = after.iter().chain(before).find(|row| row.needs_user(overview)).cloned();
        next.map(|row| self.selected = Some(row)).is_some()
    }
}

/// Each typed word must fit within one word of the text, since a long task holds almost any letters scattered.
fn matcher(words: &str) -> impl FnMut(&str) -> bool + use<> {
    let pattern = Pattern::new(words, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut buffer) = ((!pattern.atoms.is_empty()).then(|| Matcher::new(Config::DEFAULT)), Vec::new());
    move |text| {
        let Some(matcher) = &mut matcher else { return true };
        pattern.atoms.iter().all(|atom| {
            text.split_whitespace().any(|word| atom.score(Utf32Str::new(word, &mut buffer), matcher).is_some())
        })
    }
}

//! Binding an ask to one showing of a dialog, which has no id of its own.
//!
//! A showing ends as soon as anything could have answered it. If the same dialog is still there, that is a new one.

use std::{cmp::Ordering, collections::VecDeque, sync::Arc};

use sayso_protocol::{
    Card, CheckedAnswer, MessageUse,
    holder::{Expect, GuardedKeys, Screen},
    option,
};
use sayso_system::clock::{monotonic_ms, unix_ms};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    Fate, Record, Request,
    screen::{reader::Pace, reading::Dialog},
};

const KEY_PREFIX: &str = "screen ";
/// A dialog may be missing for this long in a redraw, and an agent has this long to act on a desk key.
const REDRAW_MS: u64 = 300;
/// A dialog that outlasts sayso's answer by this long is taken for the next one.
const OUTLASTED_MS: u64 = 3000;
/// A countdown shows whole seconds, and is drawn late.
const COUNTDOWN_JITTER_MS: u64 = 2500;
/// Keys may take this long to show their effect.
const STROKE_PATIENCE_MS: u64 = 1500;
const KEPT_FATES: usize = 16;

#[derive(Default)]
pub struct ScreenAsks {
    showing: Option<Showing>,
    fates: VecDeque<(String, Fate)>,
    /// Time alone will change what is shown.
    pub unsettled: bool,
    /// As [`ScreenReader::key_lag_ms`](crate::ScreenReader::key_lag_ms).
    pub key_lag_ms: u64,
}

#[derive(Default)]
struct Showing {
    key: String,
    card: Option<Arc<Card>>,
    memo: Memo,
    /// The countdown as last seen.
    seconds_left: Option<u32>,
    missing_since: Option<u64>,
    answered_at: Option<u64>,
}

/// What tells one showing from the next, kept with the ask for the next daemon.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Memo {
    fingerprint: String,
    /// The reader's own number for the showing, by which it can later look up the answer.
    #[serde(default)]
    occurrence: Option<u64>,
    last_answer_key_ms: Option<u64>,
    expires_ms: Option<u64>,
}

/// What a reader sees on the screen now.
pub enum Sight<'a> {
    /// A dialog, and the reader's number that differs between two showings of it.
    Dialog(&'a Dialog, u64),
    /// A dialog that gets no card.
    Unreadable,
    Nothing,
}

pub fn is_screen_key(key: &str) -> bool {
    key.starts_with(KEY_PREFIX)
}

impl ScreenAsks {
    /// Takes up an ask that an earlier daemon raised.
    pub fn recall(&mut self, key: &str, memo: &Value) {
        let memo = Memo::deserialize(memo).unwrap_or_default();
        self.showing = Some(Showing { key: key.into(), memo, ..Showing::default() });
    }

    pub fn observe(&mut self, screen: &Screen, sight: &Sight, now: u64) {
        let seen = if let Sight::Dialog(dialog, occurrence) = sight {
            Some((*dialog, memo(screen, dialog, *occurrence, now)))
        } else {
            None
        };
        self.unsettled = false;
        if let Some(fate) = self.showing_ends(screen, sight, seen.as_ref().map(|(_, memo)| memo), now) {
            self.fates.extend(self.showing.take().map(|showing| (showing.key, fate)));
            self.fates.drain(..self.fates.len().saturating_sub(KEPT_FATES));
        }
        let Some((dialog, memo)) = seen else { return };
        if self.showing.is_none() && screen.last_answer_key_ms.is_some_and(|key| now < key + REDRAW_MS) {
            return self.unsettled = true;
        }
        let expires_at = dialog.seconds_left.map(|seconds| unix_ms() + i64::from(seconds) * 1000);
        let key = || format!("{KEY_PREFIX}{}", sayso_system::random_uuid());
        let showing = self.showing.get_or_insert_with(|| Showing { key: key(), memo, ..Showing::default() });
        showing.seconds_left = dialog.seconds_left;
        showing.card.get_or_insert_with(|| Arc::new(Card { expires_at, ..dialog.card.clone() }));
    }

    fn showing_ends(&mut self, screen: &Screen, sight: &Sight, seen: Option<&Memo>, now: u64) -> Option<Fate> {
        let showing = self.showing.as_mut()?;
        let seconds_left = if let Sight::Dialog(dialog, _) = sight { dialog.seconds_left } else { None };
        let restarted = |seen: &Memo| match seconds_left.zip(showing.seconds_left).map(|(new, old)| new.cmp(&old)) {
            Some(Ordering::Greater) => true,
            // An agent that is stopped or busy draws nothing.
            Some(Ordering::Equal) => false,
            Some(Ordering::Less) | None => {
                seen.expires_ms.zip(showing.memo.expires_ms).is_some_and(|(new, old)| new > old + COUNTDOWN_JITTER_MS)
            }
        };
        let same = seen.is_some_and(|seen| seen.fingerprint == showing.memo.fingerprint && !restarted(seen));
        let closed = Fate::Closed(Record::NotKept);
        if let Some(answered_at) = showing.answered_at {
            self.unsettled = true;
            return if same { (now > answered_at + OUTLASTED_MS).then_some(Fate::Withdrawn) } else { Some(closed) };
        }
        let key = screen.last_answer_key_ms.filter(|_| screen.last_answer_key_ms != showing.memo.last_answer_key_ms);
        // A desk key is heard of only with the next screen, which may come after the reader has lost the dialog.
        let patience_ms = REDRAW_MS + self.key_lag_ms;
        match (key, sight) {
            (None, _) if same => showing.missing_since = None,
            (None, Sight::Dialog(..)) => return Some(Fate::Withdrawn),
            (None, _) if now > *showing.missing_since.get_or_insert(now) + patience_ms => return Some(Fate::Withdrawn),
            (Some(_), Sight::Nothing) => return Some(closed),
            (Some(_), Sight::Dialog(..)) if !same => return Some(closed),
            (Some(key), _) if now > key + patience_ms => return Some(Fate::Withdrawn),
            (Some(_), _) | (None, _) => {
                showing.missing_since.get_or_insert(now);
                self.unsettled = true;
            }
        }
        None
    }

    pub fn request(&self) -> Option<Request> {
        let showing = self.showing.as_ref().filter(|it| it.missing_since.is_none() && it.answered_at.is_none())?;
        Some(Request {
            key: showing.key.clone(),
            card: showing.card.clone()?,
            subject: None,
            memo: json!(showing.memo),
        })
    }

    pub fn fate(&self, key: &str) -> Fate {
        if self.showing.as_ref().is_some_and(|showing| showing.key == key) {
            return Fate::Unknown;
        }
        self.fates.iter().find(|(ended, _)| ended == key).map_or(Fate::Withdrawn, |(_, fate)| *fate)
    }

    pub fn mark_answered(&mut self, key: &str) {
        if let Some(showing) = self.showing.as_mut().filter(|showing| showing.key == key) {
            showing.answered_at.get_or_insert_with(monotonic_ms);
        }
    }
}

fn memo(screen: &Screen, dialog: &Dialog, occurrence: u64, now: u64) -> Memo {
    // The screen does not show whether a denial takes a message, so that must not tell two dialogs apart.
    let mut card = dialog.card.clone();
    card.options.iter_mut().filter(|it| it.id == option::DENY).for_each(|it| it.message = MessageUse::None);
    Memo {
        fingerprint: hex::encode(Sha256::digest(json!([card, occurrence]).to_string())),
        occurrence: Some(occurrence),
        last_answer_key_ms: screen.last_answer_key_ms,
        expires_ms: dialog.seconds_left.map(|seconds| now + u64::from(seconds) * 1000),
    }
}

/// Gives the guarded write that chooses an option of the dialog on this screen.
pub fn stages(screen: &Screen, dialog: &Dialog, chosen: &str, checked: &CheckedAnswer) -> Option<Vec<GuardedKeys>> {
    let route = dialog.routes.get(dialog.card.options.iter().position(|it| it.id.eq_ignore_ascii_case(chosen))?)?;
    let message = match checked {
        CheckedAnswer::Answers(answers) if chosen.eq_ignore_ascii_case(option::TEXT) => answers.concat().concat(),
        _ => String::new(),
    };
    let stage = |(index, stroke): (usize, &crate::screen::reading::Stroke)| GuardedKeys {
        expect: vec![
            Expect::AgentInForeground,
            Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms },
            Expect::Rows { top: stroke.top, rows: stroke.rows.clone() },
        ],
        patience_ms: if index == 0 { REDRAW_MS } else { STROKE_PATIENCE_MS },
        keys: stroke.keys.replace("{message}", &format!("\x1b[200~{message}\x1b[201~")),
    };
    Some(route.iter().enumerate().map(stage).collect())
}

/// Slows stages to the agent's pace: the screen of each is first seen, and its keys follow after a pause.
pub fn paced(stages: Vec<GuardedKeys>, pace: Pace) -> Vec<GuardedKeys> {
    let Pace::AfterMs(ms) = pace else { return stages };
    let in_two = |mut stage: GuardedKeys| {
        let look = GuardedKeys { keys: String::new(), ..stage.clone() };
        stage.expect.push(Expect::Pause { ms });
        stage.patience_ms += ms;
        [look, stage]
    };
    stages.into_iter().flat_map(in_two).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A time, a dialog's command and countdown, and the last desk key.
    type Moment<'a> = (u64, Option<(&'a str, u32)>, Option<u64>);

    /// Gives the ask's key at each moment.
    fn keys(moments: &[Moment]) -> Vec<Option<String>> {
        let mut asks = ScreenAsks::default();
        let observe = |&(now, shown, last_answer_key_ms): &(u64, Option<(&str, u32)>, _)| {
            let dialog = shown.map(|(command, seconds)| Dialog {
                card: Card { command: Some(command.into()), ..Card::approval("Run") },
                selected: now as usize % 2 + 1,
                seconds_left: Some(seconds),
                routes: Vec::new(),
            });
            let sight = dialog.as_ref().map_or(Sight::Nothing, |dialog| Sight::Dialog(dialog, 0));
            asks.observe(&Screen { last_answer_key_ms, ..Screen::default() }, &sight, now);
            asks.request().map(|request| request.key)
        };
        moments.iter().map(observe).collect()
    }

    #[test]
    fn a_countdown_a_moved_cursor_and_a_redraw_change_nothing() {
        let keys = keys(&[
            (0, Some(("a", 60)), None),
            (9001, Some(("a", 51)), None),
            (9100, None, None),
            (9200, Some(("a", 51)), None),
        ]);
        assert!(keys[0].is_some() && keys[1] == keys[0] && keys[2].is_none() && keys[3] == keys[0]);
    }

    #[test]
    fn a_countdown_that_stands_still_is_the_same_ask_and_one_that_rises_is_not() {
        let keys = keys(&[(0, Some(("a", 59)), None), (9000, Some(("a", 59)), None), (9100, Some(("a", 60)), None)]);
        assert!(keys[0].is_some() && keys[1] == keys[0] && keys[2].is_some() && keys[2] != keys[0]);
    }

    #[test]
    fn a_slow_agents_dialog_takes_no_answer_after_a_desk_key_and_then_counts_as_answered() {
        let mut asks = ScreenAsks { key_lag_ms: 2000, ..ScreenAsks::default() };
        let dialog = Dialog { card: Card::approval("Run"), selected: 1, seconds_left: None, routes: Vec::new() };
        asks.observe(&Screen::default(), &Sight::Dialog(&dialog, 0), 0);
        let (key, pressed) = (asks.request().unwrap().key, Screen { last_answer_key_ms: Some(9), ..Screen::default() });
        [10, 500].into_iter().for_each(|now| asks.observe(&Screen::default(), &Sight::Nothing, now));
        asks.observe(&pressed, &Sight::Dialog(&dialog, 0), 1000);
        assert!(asks.request().is_none() && asks.fate(&key) == Fate::Unknown);
        asks.observe(&pressed, &Sight::Nothing, 1100);
        assert_eq!(asks.fate(&key), Fate::Closed(Record::NotKept));
    }

    #[test]
    fn another_command_a_new_countdown_or_a_desk_key_makes_another_ask() {
        for later in [(9000, Some(("b", 51)), None), (9000, Some(("a", 59)), None), (9000, Some(("a", 51)), Some(8000))]
        {
            let keys = keys(&[(0, Some(("a", 60)), None), later]);
            assert!(keys[1].is_some() && keys[1] != keys[0], "{later:?}");
        }
    }
}

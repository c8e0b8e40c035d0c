//! The input lease and the guarded write, as a state machine over what the holder observes.

use sayso_protocol::holder::{Expect, GuardedWrite, Row, Screen, WriteFailure, Written};

const MAX_LEASE_MS: u64 = 10_000;
/// The kernel cuts a longer line when the terminal is in line mode.
const MAX_LINE_MODE_BYTES: usize = 4000;

pub struct Lease {
    pub owner: u64,
    write: GuardedWrite,
    deadline: u64,
    stages_done: usize,
    /// Since when all input has been read.
    read_since: Option<u64>,
    /// The desk's last key had not been read when the lease began.
    found_unread: bool,
    reported: bool,
}

/// Whether the write answers a dialog, which an earlier key could have answered first.
pub fn is_an_answer(write: &GuardedWrite) -> bool {
    write.stages.iter().flat_map(|stage| &stage.expect).any(|expect| matches!(expect, Expect::LastAnswerKey { .. }))
}

/// The terminal at one moment.
pub struct Observed {
    pub now: u64,
    pub screen: Screen,
    pub all_input_read: bool,
    /// Output is waiting or a frame is half drawn, so the screen is not yet what the agent shows.
    pub drawing: bool,
    pub stopped: bool,
    pub draft: bool,
    pub last_status: Option<u64>,
    pub last_key_ms: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Move {
    Wait,
    Type(String),
    Report(Written),
}

impl Lease {
    pub fn new(owner: u64, write: GuardedWrite, now: u64) -> Self {
        let deadline = now + write.timeout_ms.min(MAX_LEASE_MS);
        Self { owner, write, deadline, stages_done: 0, read_since: None, found_unread: false, reported: false }
    }

    /// Whether the write has yet to report.
    pub fn is_writing(&self) -> bool {
        !self.reported
    }

    pub fn deadline(&self) -> u64 {
        self.deadline
    }

    pub fn is_over(&self, now: u64) -> bool {
        self.reported && now >= self.deadline
    }

    pub fn advance(&mut self, seen: &Observed) -> Move {
        let late = seen.now >= self.deadline;
        let finished = self.stages_done == self.write.stages.len();
        // The last keys are out; all that is left to learn is whether they were read.
        if finished && self.stages_done > 0 {
            if !(seen.all_input_read || late) {
                return Move::Wait;
            }
            return Move::Report(Written { was_read: seen.all_input_read, ..self.end(None, seen.last_key_ms) });
        }
        let failure = match self.obstacle(seen) {
            Some((failure, passing)) if !passing || late => failure,
            Some(_) => return Move::Wait,
            // The deadline may stand for the end of the agent's own countdown.
            None if late => WriteFailure::NotReading,
            None if finished => return Move::Report(self.end(None, seen.last_key_ms)),
            None => {
                self.stages_done += 1;
                self.read_since = None;
                return Move::Type(self.write.stages[self.stages_done - 1].keys.clone());
            }
        };
        Move::Report(self.end(Some(failure), seen.last_key_ms))
    }

    /// What stands in the way of the next stage, and whether it may yet pass.
    fn obstacle(&mut self, seen: &Observed) -> Option<(WriteFailure, bool)> {
        if seen.stopped {
            return Some((WriteFailure::Stopped, false));
        }
        if !seen.all_input_read {
            self.read_since = None;
            self.found_unread = true;
            return Some((WriteFailure::NotReading, true));
        }
        let read_since = *self.read_since.get_or_insert(seen.now);
        let acted_from = seen.last_key_ms.map(|key| if self.found_unread { read_since } else { key });
        if self.stages_done == 0 && acted_from.is_some_and(|from| seen.now < from.saturating_add(self.write.settle_ms))
        {
            return Some((WriteFailure::NotReading, true));
        }
        let stage = self.write.stages.get(self.stages_done)?;
        if seen.drawing && stage.expect.iter().any(reads_output) {
            return Some((WriteFailure::ScreenChanged, true));
        }
        if seen.screen.line_mode && stage.keys.split(['\r', '\n']).any(|line| line.len() > MAX_LINE_MODE_BYTES) {
            return Some((WriteFailure::LineTooLong, false));
        }
        let failure = stage.expect.iter().find_map(|expect| unmet(expect, seen, read_since))?;
        Some((
            failure,
            failure == WriteFailure::ScreenChanged && seen.now < read_since.saturating_add(stage.patience_ms),
        ))
    }

    pub fn end(&mut self, failure: Option<WriteFailure>, last_key_ms: Option<u64>) -> Written {
        self.reported = true;
        // Keys that are out cannot be called back.
        let failure = failure.filter(|_| self.stages_done == 0 || self.stages_done < self.write.stages.len());
        if failure.is_some() || !self.write.keep_lease {
            self.deadline = 0;
        }
        Written { id: self.write.id.clone(), stages_done: self.stages_done, failure, was_read: false, last_key_ms }
    }
}

fn reads_output(expect: &Expect) -> bool {
    matches!(
        expect,
        Expect::Rows { .. } | Expect::TypedRow { .. } | Expect::EndsAtCursor { .. } | Expect::LastStatus { .. }
    )
}

fn unmet(expect: &Expect, seen: &Observed, read_since: u64) -> Option<WriteFailure> {
    let screen = &seen.screen;
    let (holds, failure) = match expect {
        Expect::Rows { top, rows } => {
            let shown = screen.rows.get(*top..).and_then(|below| below.get(..rows.len()));
            let same = |(wanted, shown): (&Row, &String)| wanted.matches(shown);
            (shown.is_some_and(|shown| rows.iter().zip(shown).all(same)), WriteFailure::ScreenChanged)
        }
        Expect::TypedRow { text, cursor_column } => {
            (screen.typed_row == *text && screen.cursor_column == *cursor_column, WriteFailure::ScreenChanged)
        }
        Expect::EndsAtCursor { text } => (screen.ends_at_cursor(text), WriteFailure::ScreenChanged),
        Expect::Pause { ms } => (seen.now.saturating_sub(read_since) >= *ms, WriteFailure::ScreenChanged),
        Expect::LastStatus { number } => (seen.last_status == *number, WriteFailure::ScreenChanged),
        Expect::LastAnswerKey { at_ms } => (screen.last_answer_key_ms == *at_ms, WriteFailure::ScreenChanged),
        Expect::NoLineMode => (!screen.line_mode, WriteFailure::ScreenChanged),
        Expect::NoDraft => (!seen.draft, WriteFailure::Draft),
        Expect::AgentInForeground => (screen.agent_in_foreground, WriteFailure::NotInForeground),
    };
    (!holds).then_some(failure)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use sayso_protocol::holder::GuardedKeys;

    use super::*;

    fn lease() -> Lease {
        let stage = |row: &str, keys: &str| GuardedKeys {
            expect: vec![Expect::AgentInForeground, Expect::Rows { top: 0, rows: vec![Row::Is(row.into())] }],
            patience_ms: 30,
            keys: keys.into(),
        };
        let stages = vec![stage("> Yes", "down"), stage("> No", "enter")];
        Lease::new(1, GuardedWrite { id: "w".into(), stages, settle_ms: 20, timeout_ms: 200, keep_lease: false }, 0)
    }

    fn observed(now: u64, row: &str, faults: [bool; 4]) -> Observed {
        Observed {
            now,
            screen: Screen { rows: vec![row.into()], agent_in_foreground: !faults[3], ..Screen::default() },
            all_input_read: !faults[0],
            drawing: faults[1],
            stopped: faults[2],
            draft: false,
            last_status: None,
            last_key_ms: Some(0),
        }
    }

    #[test]
    fn an_undisturbed_write_lets_the_last_desk_key_settle_and_then_types_each_stage() {
        let mut lease = lease();
        let moves = [(5, "> Yes"), (20, "> Yes"), (25, "> Yes"), (30, "> No"), (35, "")]
            .map(|(now, row)| lease.advance(&observed(now, row, [false; 4])));
        let written = Written { id: "w".into(), stages_done: 2, failure: None, was_read: true, last_key_ms: Some(0) };
        let typed = |keys: &str| Move::Type(keys.into());
        assert_eq!(moves, [Move::Wait, typed("down"), Move::Wait, typed("enter"), Move::Report(written)]);
        assert!(lease.is_over(35));
    }

    #[test]
    fn no_key_goes_after_the_deadline() {
        let mut lease = lease();
        lease.advance(&observed(20, "> Yes", [false; 4]));
        let late = lease.advance(&observed(200, "> No", [false; 4]));
        assert!(matches!(late, Move::Report(Written { stages_done: 1, failure: Some(_), .. })), "{late:?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn keys_go_only_to_the_expected_screen_and_every_write_ends(
            moments in prop::collection::vec((prop::bool::ANY, prop::array::uniform4(prop::bool::weighted(0.05))), 25)
        ) {
            let (mut lease, mut typed) = (lease(), Vec::new());
            for (tick, (on_no, faults)) in (0..).zip(moments) {
                match lease.advance(&observed(tick * 10, if on_no { "> No" } else { "> Yes" }, faults)) {
                    Move::Type(keys) => {
                        prop_assert_eq!((faults, on_no), ([false; 4], keys == "enter"));
                        typed.push(keys);
                    }
                    Move::Report(written) => {
                        prop_assert_eq!(typed, &["down", "enter"][..written.stages_done]);
                        prop_assert_eq!(written.failure.is_none(), written.stages_done == 2);
                        break;
                    }
                    Move::Wait => {}
                }
            }
            prop_assert!(lease.is_over(250));
        }
    }
}

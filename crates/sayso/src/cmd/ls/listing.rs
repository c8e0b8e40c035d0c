//! The table of sessions for a person: live ones first, old ones folded away, and no wider than the terminal.

use sayso_protocol::{
    GateState, Session, SessionState,
    text::{shortened, visible_line},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    output::{counted, duration, table, wrap},
    overview::need,
    start::lost,
};

const HEADING: [&str; 9] = ["ID", "NAME", "STATE", "FOR", "GATE", "RUNS", "BRANCH", "FOLDER", "TASK"];
const TASK: usize = 8;
/// While the table is too wide, these columns are left out in turn.
const DISPENSABLE: [&str; 5] = ["FOLDER", "ID", "RUNS", "BRANCH", "GATE"];
const MIN_TASK_COLUMNS: usize = 24;
const MAX_TASK_COLUMNS: usize = 100;
const MAX_CELL_CHARS: usize = 32;
const GAP: usize = 2;
/// Of the sessions that have exited, this many are listed, and none for longer than a day.
const RECENT_COUNT: usize = 5;
const RECENT_MS: i64 = 24 * 3600 * 1000;

pub struct Listing {
    pub now: i64,
    /// The terminal's width, if there is one.
    pub columns: Option<usize>,
    pub is_unfolded: bool,
}

impl Listing {
    pub fn describe(&self, sessions: &[Session]) -> String {
        if sessions.is_empty() {
            return "No sessions. Start one with \"sayso claude\", or try \"sayso demo\".".into();
        }
        let mut shown: Vec<_> = sessions.iter().collect();
        shown.sort_by_key(|session| (need(session), -since(session)));
        let mut exited = 0;
        shown.retain(|session| {
            exited += usize::from(session.state == SessionState::Exited);
            let is_recent = exited <= RECENT_COUNT && self.now - since(session) < RECENT_MS;
            self.is_unfolded || session.state != SessionState::Exited || is_recent
        });
        let mut lines = Vec::from_iter((!shown.is_empty()).then(|| self.table(&shown)));
        if let folded @ 1.. = sessions.len() - shown.len() {
            let folded = counted(folded, "older session");
            lines.push(format!("{folded} ended: \"sayso ls --all\" lists them, \"sayso prune\" clears up."));
        }
        if let count @ 1.. = lost(sessions).len() {
            lines.push(format!("\"sayso resume --all\" brings back {}.", counted(count, "lost session")));
        }
        lines.join("\n")
    }

    fn table(&self, sessions: &[&Session]) -> String {
        let cells = sessions.iter().map(|session| self.row(session).map(|cell| visible_line(&cell)));
        let mut rows: Vec<_> = [HEADING.map(String::from)].into_iter().chain(cells).collect();
        let widths: [usize; 9] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
        // The gate earns its column only where it is not simply on.
        let is_limited =
            |it: &&Session| !it.state.has_ended() && it.gate.as_ref().is_some_and(|it| it.state != GateState::On);
        let says_something = |at: &usize| match HEADING[*at] {
            "GATE" => sessions.iter().any(is_limited),
            _ => rows[1..].iter().any(|row| !row[*at].is_empty()),
        };
        let mut kept: Vec<_> = (0..HEADING.len()).filter(says_something).collect();
        let room = |kept: &[usize]| {
            let used: usize = kept.iter().filter(|at| **at != TASK).map(|at| widths[*at] + GAP).sum();
            self.columns.map_or(MAX_TASK_COLUMNS, |columns| columns.saturating_sub(used))
        };
        for heading in DISPENSABLE {
            if room(&kept) < widths[TASK].min(MIN_TASK_COLUMNS) {
                kept.retain(|at| HEADING[*at] != heading);
            }
        }
        for row in &mut rows {
            row[TASK] = cut(&row[TASK], room(&kept));
            *row = std::array::from_fn(|at| kept.get(at).map(|at| row[*at].clone()).unwrap_or_default());
        }
        let fit = |line| cut(line, self.columns.unwrap_or(usize::MAX));
        table(rows).lines().map(fit).collect::<Vec<_>>().join("\n")
    }

    fn row(&self, session: &Session) -> [String; 9] {
        let state = match session.queued.len() {
            0 => session.state_in_words(),
            queued => format!("{}, {queued} queued", session.state_in_words()),
        };
        let state = if session.stale { format!("{state} (stale)") } else { state };
        let gate = session.gate.as_ref().filter(|_| !session.state.has_ended());
        // A plain command is its own task.
        let task = session.task.as_ref().or(session.agent.is_none().then_some(&session.label));
        [
            session.id.to_string(),
            session.full_name(),
            state,
            duration(self.now - since(session)),
            gate.map(|it| it.state.to_string()).unwrap_or_default(),
            session.agent.as_ref().map(|_| shortened(&session.label, MAX_CELL_CHARS)).unwrap_or_default(),
            shortened(session.branch.as_deref().unwrap_or_default(), MAX_CELL_CHARS),
            session.cwd.clone(),
            task.cloned().unwrap_or_default(),
        ]
    }
}

/// Gives when it came into its state. A session of an older sayso has only its start and its end.
fn since(session: &Session) -> i64 {
    if session.state_since > 0 { session.state_since } else { session.ended_at.unwrap_or(session.started_at) }
}

fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns { text.into() } else { wrap(text, columns.saturating_sub(1)).swap_remove(0) + "…" }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 100 * RECENT_MS;

    fn session(name: &str, state: SessionState, minutes: i64) -> Session {
        Session {
            name: name.into(),
            agent: Some("claude".into()),
            label: "Claude Code".into(),
            cwd: "/home/user/projects/shop".into(),
            task: Some("税を直す: mend the rounding of taxes in the cart, and add tests for it".into()),
            branch: Some("fix-tax".into()),
            state,
            state_since: NOW - minutes * 60_000,
            ..Session::default()
        }
    }

    #[test]
    fn live_sessions_come_first_and_old_ones_are_folded() {
        use SessionState::*;
        let sessions = [
            ("old", Exited, 2000),
            ("done", Exited, 1),
            ("gone", Lost, 9000),
            ("busy", Working, 2),
            ("tax", Asking, 3),
        ];
        let sessions = sessions.map(|(name, state, minutes)| session(name, state, minutes));
        let starts = |is_unfolded| {
            let text = Listing { now: NOW, columns: None, is_unfolded }.describe(&sessions);
            text.lines().filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(starts(false), "NAME tax busy gone done 1 \"sayso");
        assert_eq!(starts(true), "NAME tax busy gone done old \"sayso");
    }

    #[test]
    fn the_table_fits_any_terminal_and_keeps_the_task_longest() {
        for columns in 1..200 {
            let listing = Listing { now: NOW, columns: Some(columns), is_unfolded: false };
            let text = listing.describe(&[session("tax", SessionState::Asking, 3)]);
            assert!(text.lines().all(|line| line.width() <= columns), "{text}");
            assert!(
                columns < 60 || ["asking", "3m", "fix-tax", "税を直す"].iter().all(|it| text.contains(it)),
                "{text}"
            );
        }
    }
}

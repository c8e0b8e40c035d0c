//! Where a session's turns begin and end, and when the user last looked at it.

use anyhow::Result;
use rusqlite::params;
use sayso_protocol::{Session, SessionId, ci::Verdict, text::shortened};
use serde::{Deserialize, Serialize};

use super::Store;

const MAX_PROMPT_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub enum TurnMark {
    /// The user's message began a turn.
    Prompt(String),
    End,
}

/// How a session stood when the user last looked at it.
#[derive(Default, Serialize, Deserialize)]
pub struct Visit {
    pub at: i64,
    pub cost_usd: Option<f64>,
    /// The commit of the newest CI watch, and its verdict.
    pub ci: Option<(Option<String>, Option<Verdict>)>,
}

impl Visit {
    pub fn to(session: &Session, at: i64) -> Self {
        Self { at, cost_usd: session.usage.cost_usd, ci: session.ci.as_ref().map(|ci| (ci.sha.clone(), ci.verdict)) }
    }
}

impl Store {
    pub fn mark_turn(&self, session: &SessionId, at: i64, mark: &TurnMark) -> Result<()> {
        let prompt = if let TurnMark::Prompt(text) = mark { shortened(text, MAX_PROMPT_CHARS) } else { String::new() };
        let sql = "INSERT OR IGNORE INTO turn_marks (session, at, is_end, prompt) VALUES (?, ?, ?, ?)";
        self.execute(sql, params![session.0, at, *mark == TurnMark::End, prompt]).map(drop)
    }

    /// Gives a session's marks, oldest first.
    pub fn turn_marks(&self, session: &SessionId) -> Result<Vec<(i64, TurnMark)>> {
        let sql = "SELECT at, is_end, prompt FROM turn_marks WHERE session = ? ORDER BY at, is_end DESC";
        self.rows(sql, [&session.0], |row| {
            Ok((row.get(0)?, if row.get(1)? { TurnMark::End } else { TurnMark::Prompt(row.get(2)?) }))
        })
    }

    pub fn save_visit(&self, session: &SessionId, visit: &Visit) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO visits (session, body) VALUES (?, ?)";
        self.execute(sql, params![session.0, serde_json::to_string(visit)?]).map(drop)
    }

    pub fn last_visit(&self, session: &SessionId) -> Result<Option<Visit>> {
        Ok(self.bodies("SELECT body FROM visits WHERE session = ?", [&session.0])?.pop())
    }
}

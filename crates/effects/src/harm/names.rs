//! The ways in which a command names files.

use std::{path::Path, sync::Arc};

use sayso_shell::{SUBSTITUTED, Word};

use super::Search;
use crate::command::SOME_NUMBER;

/// How many words a sequence such as `{1..9}` may give before it counts as unknown.
const MAX_SEQUENCE: usize = 10_000;

#[derive(Clone, Debug)]
pub enum Name {
    Literal(String),
    /// It has wildcards. If part of it was quoted, a bracket in it may be only a bracket.
    Pattern {
        text: String,
        is_partly_quoted: bool,
    },
    /// Each path that `find` picks.
    Found(Arc<Search>),
    /// It is known only when the command runs. The text is as it was written.
    Unknown(String),
}

impl Name {
    pub(super) fn all_of(word: &Word, home: Option<&Path>) -> Vec<Self> {
        // `$$` is the id of the shell's process.
        let with_id = word.text.replace("$$", SOME_NUMBER);
        if word.expands && with_id != word.text && !with_id.contains(['$', '{']) {
            return Self::all_of(&Word { expands: false, ..word.with_text(&with_id) }, home);
        }
        let unknown = || vec![Self::Unknown(word.text.replace(SUBSTITUTED, "$(…)").replace("$_", "{}"))];
        let text = match (word.text.strip_prefix('~'), home.and_then(Path::to_str)) {
            _ if word.expands => return unknown(),
            (Some(rest), _) if word.quoted && !rest.starts_with('/') => word.text.clone(),
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => format!("{home}{rest}"),
            (Some(_), _) => return unknown(),
            (None, _) => word.text.clone(),
        };
        if !word.glob && !text.contains(SOME_NUMBER) {
            return vec![Self::Literal(text)];
        }
        let text = text.replace(SOME_NUMBER, "[0-9]*");
        let name = |text: String| match text.contains(['*', '?', '[']) {
            true => Self::Pattern { text, is_partly_quoted: word.quoted },
            false => Self::Literal(text),
        };
        with_sequences(&text).map_or_else(unknown, |texts| texts.into_iter().map(name).collect())
    }
}

/// Gives the texts that one becomes once each sequence in it is spelled out.
fn with_sequences(text: &str) -> Option<Vec<String>> {
    let Some((before, (inside, after))) = text.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) else {
        return Some(vec![text.into()]);
    };
    let members = match inside.split_once("..") {
        Some((from, to)) => sequence(from, to)?,
        None => vec![format!("{{{inside}}}")],
    };
    let ends = with_sequences(after).filter(|ends| ends.len() * members.len() <= MAX_SEQUENCE)?;
    Some(members.iter().flat_map(|member| ends.iter().map(move |end| format!("{before}{member}{end}"))).collect())
}

fn sequence(from: &str, to: &str) -> Option<Vec<String>> {
    if let (&[from], &[to]) = (from.as_bytes(), to.as_bytes()) {
        return Some((from.min(to)..=from.max(to)).map(|letter| char::from(letter).to_string()).collect());
    }
    let is_padded = [from, to].iter().any(|number| number.len() > 1 && number.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()) } else { 0 };
    let (from, to): (usize, usize) = (from.parse().ok()?, to.parse().ok()?);
    (from.abs_diff(to) < MAX_SEQUENCE).then(|| (from.min(to)..=from.max(to)).map(|n| format!("{n:0width$}")).collect())
}

//! What has happened in a session since the user last looked. Nothing here does I/O.

use std::collections::BTreeSet;

use sayso_protocol::{CallState, Recap, Session, text::shortened};

use super::{
    history::{Deed, History},
    words::listed,
};
use crate::store::Visit;

/// How many paths, effects and refused calls are given.
const MAX_LISTED: usize = 20;
/// How many of them a line names.
const NAMED_IN_A_LINE: usize = 3;
const MAX_NAME_CHARS: usize = 80;

pub fn since(visit: &Visit, history: &History, session: &Session) -> Recap {
    let is_new = |deed: &&Deed| deed.at > visit.at || deed.spans.iter().any(|(_, span)| span.ended_at > Some(visit.at));
    let calls: Vec<_> = history.deeds.iter().filter(is_new).filter_map(|deed| Some((deed, deed.record()?))).collect();
    let begun = (1..).zip(&history.turns).filter(|(_, turn)| turn.at > visit.at).map(|(number, _)| number);
    let turns: BTreeSet<u32> = begun.chain(calls.iter().map(|(deed, _)| deed.turn)).collect();
    let standing = calls.iter().filter(|(deed, _)| deed.undone_by.is_none());
    let paths: BTreeSet<_> =
        standing.flat_map(|(deed, _)| listed(&deed.changes)).map(|it| history.file_change(it).path).collect();
    let acted = calls.iter().filter(|(deed, _)| deed.has_acted());
    let outside = distinct(acted.flat_map(|(_, record)| record.aftermath.outside.clone()));
    let refusals = calls.iter().filter(|(_, record)| record.entry.state == CallState::Refused);
    let refused = distinct(refusals.map(|(_, record)| record.entry.subject()));
    let ci = session.ci.clone().filter(|ci| ci.verdict.is_some() && visit.ci != Visit::to(session, 0).ci);
    let cost_usd = session.usage.cost_usd.map(|now| now - visit.cost_usd.unwrap_or(0.0)).filter(|cost| *cost > 0.0);
    let paths: Vec<_> = paths.into_iter().collect();

    let mut lines = Vec::new();
    if !turns.is_empty() {
        let cost = cost_usd.map(|cost| if cost < 0.005 { ", under $0.01".into() } else { format!(", ${cost:.2}") });
        lines.push(format!(
            "{}, {}{}",
            counted(turns.len(), "turn"),
            counted(calls.len(), "call"),
            cost.unwrap_or_default()
        ));
    }
    lines.extend(line(&format!("{} changed", counted(paths.len(), "file")), &paths, ", "));
    lines.extend(line("Beyond the project", &outside, "; "));
    lines.extend(line("Refused", &refused, "; "));
    lines.extend(ci.as_ref().and_then(|ci| ci.verdict).map(|verdict| format!("CI: {verdict}")));

    let (turns, calls, changed) = (turns.len(), calls.len(), paths.len());
    let [paths, outside, refused] = [paths, outside, refused].map(|list| list.into_iter().take(MAX_LISTED).collect());
    Recap { since: visit.at, turns, calls, changed, paths, outside, refused, ci, cost_usd, lines }
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect()
}

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

fn line(heading: &str, things: &[String], between: &str) -> Option<String> {
    let one_line = |text: &String| shortened(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_NAME_CHARS);
    let named: Vec<_> = things.iter().take(NAMED_IN_A_LINE).map(one_line).collect();
    let more = Some(things.len() - named.len()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    (!things.is_empty()).then(|| format!("{heading}: {}{}", named.join(between), more.unwrap_or_default()))
}

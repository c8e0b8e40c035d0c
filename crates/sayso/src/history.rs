//! Reading past asks as they come, since there may be millions.

use anyhow::Result;
use sayso_protocol::{
    Ask, SessionId,
    limits::{DEFAULT_HISTORY_ASKS, MAX_DECISIONS_PER_PAGE},
};

use crate::{
    api::Api,
    output::{Output, note},
};

/// Oldest first. With no limit a script gets them all, and a person the newest.
pub fn read(
    api: &Api,
    session: Option<SessionId>,
    limit: Option<u32>,
    out: Output,
    mut take: impl FnMut(Ask) -> Result<()>,
) -> Result<()> {
    let wanted = limit.unwrap_or(if out.json { u32::MAX } else { DEFAULT_HISTORY_ASKS });
    let mut query = vec![("all", "true".into()), ("limit", wanted.to_string())];
    query.extend(session.map(|id| ("session", id.0)));
    let mut count = 0;
    for line in api.lines(&["asks"], &query)? {
        let line = line?;
        let ask = line.trim_matches(['[', ',', ']']);
        if !ask.is_empty() {
            take(serde_json::from_str(ask)?)?;
            count += 1;
        }
    }
    if limit.is_none() && count == wanted {
        note(format!("this goes back {wanted} asks; --limit goes further, and --json gives them all"));
    }
    Ok(())
}

/// Gives the asks that were decided last, in the order of deciding, without those that only passed an answer on.
pub fn decisions(api: &Api, session: Option<SessionId>, limit: Option<u32>) -> Result<Vec<Ask>> {
    let wanted = limit.unwrap_or(DEFAULT_HISTORY_ASKS) as usize;
    let (mut decided, mut before) = (Vec::new(), None);
    while decided.len() < wanted {
        let size = (wanted - decided.len()).min(MAX_DECISIONS_PER_PAGE as usize);
        let mut query = vec![("limit", size.to_string())];
        query.extend(session.iter().map(|id| ("session", id.0.clone())).chain(before.take()));
        let page: Vec<Ask> = api.get_with(&["decisions"], &query)?;
        let Some((at, id)) = page.last().map(Ask::place_in_log) else { break };
        before = Some(("before", format!("{at},{id}")));
        decided.extend(page.into_iter().filter(|ask| !ask.is_carried()));
    }
    if limit.is_none() && decided.len() == wanted {
        note(format!("this goes back {wanted} asks; --limit goes further, and --json gives them all"));
    }
    decided.reverse();
    Ok(decided)
}

//! Every ask, open or settled. There may be millions, so they are read a page at a time, and answers go on in between.

use std::{cmp::Reverse, collections::VecDeque, path::Path};

use anyhow::Result;
use sayso_protocol::{Ask, SessionId, split_host};

use crate::store::Store;

const ASKS_PER_PAGE: u32 = 100;

/// Hands over the newest `limit` asks, oldest first, from the database and from `of_hosts` together.
pub fn read_history(
    database: &Path,
    of_hosts: Vec<Ask>,
    session: Option<&SessionId>,
    limit: u32,
    mut take: impl FnMut(&[Ask]) -> Result<()>,
) -> Result<()> {
    let mut remote = VecDeque::from(of_hosts);
    remote.retain(|ask| session.is_none() || ask.session.as_ref() == session);
    // A connection of its own needs no lock, and nothing holds a reading open while the client is slow.
    let store = Store::open_to_read(database)?;
    let (count, mut numbers) = store.newest_asks(session, limit)?;
    let mut too_old = (count as usize + remote.len()).saturating_sub(limit as usize);
    loop {
        let local = store.take_asks(session, &mut numbers, ASKS_PER_PAGE)?;
        let (is_last, mut page) = (local.is_empty(), Vec::new());
        for ask in local {
            page.extend(std::iter::from_fn(|| remote.pop_front_if(|older| older.asked_at < ask.asked_at)));
            page.push(ask);
        }
        if is_last {
            page.extend(remote.drain(..));
        }
        let skipped = too_old.min(page.len());
        too_old -= skipped;
        take(&page[skipped..])?;
        if is_last {
            return Ok(());
        }
    }
}

/// Gives the `limit` asks that were decided last before this place in the log, newest first, the hosts' among them.
pub fn read_decisions(
    database: &Path,
    of_hosts: Vec<Ask>,
    session: Option<&SessionId>,
    before: (i64, &str),
    limit: u32,
) -> Result<Vec<Ask>> {
    // Within one millisecond, the hosts' asks count as the later ones.
    let before_of_hosts = if split_host(before.1).is_some() { before } else { (before.0, "") };
    let mut page = of_hosts;
    page.retain(|ask| session.is_none() || ask.session.as_ref() == session);
    page.retain(|ask| ask.outcome.is_some() && ask.place_in_log() < before_of_hosts);
    page.sort_by(|one, other| other.place_in_log().cmp(&one.place_in_log()));
    page.extend(Store::open_to_read(database)?.decisions(session, before, limit)?);
    page.sort_by_key(|ask| Reverse(ask.place_in_log().0));
    page.truncate(limit as usize);
    Ok(page)
}

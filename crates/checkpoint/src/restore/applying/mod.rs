//! Carrying out a plan, all or nothing.
//!
//! All that is new is first made under a temporary name, beside its place. Then each place is swapped by two renames,
//! which set the old aside and put the new in. Recording the span is the one step that makes the restore count, and
//! only after it is the old deleted. Until then, renames alone can reverse everything, even on a full disk. A journal
//! lists the swaps before the first is begun, and the temporary names show how far each has come.

mod folders;
mod journal;
mod point;
mod record;
mod swap;
mod sync;
#[cfg(test)]
mod tests;
mod tree;
mod turn;

use anyhow::{Context, Result};

use self::{point::point, swap::Swap, turn::Phase};
use crate::{SpanId, Store};
pub use journal::Journal;
pub use record::Record;
pub use turn::Turn;

pub fn restore(store: &Store, turn: &Turn, journal: Journal) -> Result<SpanId> {
    journal.folders.iter().try_for_each(|folder| folder.check())?;
    journal.swaps.iter().try_for_each(|swap| swap.save_old(store))?;
    match attempt(store, turn, &journal) {
        Ok(span) => {
            // The restore counts now. If the tidying fails, the journal stays, and the next recovery tries again.
            let _ = point("restore-recorded").and_then(|()| finish(turn, &journal));
            Ok(span)
        }
        Err(error) => match recover(store, turn).and_then(|()| journal.record.find(store)) {
            Ok(None) => Err(error),
            Ok(Some(_)) => Err(anyhow::anyhow!(
                "{error:#}; some files had been put back and edited again by then, so the undo stands as far as it could go"
            )),
            Err(also) => Err(anyhow::anyhow!("{error:#}; {also:#}")),
        },
    }
}

fn attempt(store: &Store, turn: &Turn, journal: &Journal) -> Result<SpanId> {
    turn.write(journal)?;
    point("restore-journaled")?;
    journal.folders.iter().try_for_each(|folder| folder.open())?;
    journal.swaps.iter().try_for_each(|swap| swap.stage(store))?;
    journal.sync_staged()?;
    turn.advance(Phase::Unswapped, Phase::Swapping)?;
    point("restore-staged")?;
    journal.swaps.iter().try_for_each(Swap::advance)?;
    journal.sync()?;
    point("restore-swapped")?;
    journal.record.store(store, &journal.changes(|_| true))
}

/// Settles the restore that the journal tells of, if there is one. It may itself be cut short and run again.
pub fn recover(store: &Store, turn: &Turn) -> Result<()> {
    let settle = || match turn.read()? {
        None => Ok(()),
        Some((Phase::Unswapped, journal)) => abandon(turn, &journal),
        Some((Phase::Recorded, journal)) => tidy(turn, &journal),
        Some((Phase::Swapping, journal)) if journal.record.find(store)?.is_some() => finish(turn, &journal),
        Some((Phase::Swapping, journal)) if journal.swaps.iter().all(Swap::is_reversible) => reverse(turn, &journal),
        Some((Phase::Swapping, journal)) => press_on(store, turn, &journal),
    };
    settle().context("cannot settle an undo that was cut short; mend the cause, and the next undo settles it first")
}

fn reverse(turn: &Turn, journal: &Journal) -> Result<()> {
    journal.swaps.iter().rev().try_for_each(Swap::reverse)?;
    journal.sync()?;
    turn.advance(Phase::Swapping, Phase::Unswapped)?;
    abandon(turn, journal)
}

/// Completes a restore on whose result somebody has already built, so that going back would overwrite their work.
fn press_on(store: &Store, turn: &Turn, journal: &Journal) -> Result<()> {
    for swap in &journal.swaps {
        // A place that cannot be swapped any more stays as somebody has made it, and is left out of the span.
        let _ = swap.restage(store).and_then(|()| swap.advance());
    }
    journal.sync()?;
    journal.record.store(store, &journal.changes(Swap::has_begun))?;
    finish(turn, journal)
}

fn abandon(turn: &Turn, journal: &Journal) -> Result<()> {
    journal.swaps.iter().try_for_each(Swap::delete_staged)?;
    journal.folders.iter().rev().try_for_each(|folder| folder.close(folder.before))?;
    journal.sync()?;
    turn.clear(Phase::Unswapped)
}

fn finish(turn: &Turn, journal: &Journal) -> Result<()> {
    turn.advance(Phase::Swapping, Phase::Recorded)?;
    tidy(turn, journal)
}

fn tidy(turn: &Turn, journal: &Journal) -> Result<()> {
    journal.swaps.iter().try_for_each(|swap| swap.delete_old().and_then(|()| swap.delete_staged()))?;
    journal.folders.iter().rev().try_for_each(|folder| folder.close(folder.after))?;
    journal.sync()?;
    point("restore-tidied")?;
    turn.clear(Phase::Recorded)
}

//! How much a look ahead may cost. Past a bound, what was seen is only part of the truth.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

#[derive(Clone, Copy)]
pub struct Bounds {
    /// How many names may be looked at.
    pub names: usize,
    pub disk_time: Duration,
    /// How long git may take in all.
    pub git_time: Duration,
}

impl Bounds {
    /// A person waits for the card.
    pub const FOR_A_CARD: Self =
        Self { names: 200_000, disk_time: Duration::from_secs(1), git_time: Duration::from_secs(2) };
    /// These are wider, so that a checkpoint is told of all that a card names.
    pub const FOR_A_CHECKPOINT: Self =
        Self { names: 400_000, disk_time: Duration::from_secs(3), git_time: Duration::from_secs(4) };
}

/// What is left of the bounds.
pub struct Allowance {
    names: usize,
    deadline: Instant,
    git_time: Duration,
    pub is_spent: bool,
}

impl Allowance {
    pub fn new(bounds: Bounds) -> Self {
        let Bounds { names, disk_time, git_time } = bounds;
        Self { names, deadline: Instant::now() + disk_time, git_time, is_spent: false }
    }

    /// Counts one name, and says whether it may still be looked at.
    pub fn take_name(&mut self) -> bool {
        self.is_spent |= self.names == 0 || !self.has_time();
        self.names = self.names.saturating_sub(1);
        !self.is_spent
    }

    /// Says whether there is still time to work on a name that was listed.
    pub fn has_time(&mut self) -> bool {
        let is_late = Instant::now() > self.deadline;
        self.is_spent |= is_late;
        !is_late
    }

    /// Waits for git. That needs a thread of its own, since the caller may be inside a runtime or have none.
    pub fn wait_for_git<T: Send>(&mut self, work: impl Future<Output = Result<T>> + Send) -> Result<T> {
        let (started, limit) = (Instant::now(), self.git_time);
        let run = move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async { tokio::time::timeout(limit, work).await.ok().context("git took too long")? })
        };
        let done = std::thread::scope(|threads| {
            std::thread::Builder::new().spawn_scoped(threads, run)?.join().map_err(|_| anyhow!("git was not asked"))?
        });
        self.git_time = limit.saturating_sub(started.elapsed());
        self.deadline += started.elapsed();
        done
    }
}

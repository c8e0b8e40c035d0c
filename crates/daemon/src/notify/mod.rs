//! Deciding when the user is told of something: once, and only while they are away.

mod buttons;
mod delivery;
mod notice;
mod outline;
mod sealing;
mod trial;
mod web_push;
mod webhook;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
pub use buttons::buttons;
pub use delivery::Outlets;
use delivery::Queues;
use notice::{Kind, Notice, Noticer};
use sayso_protocol::{Event, SessionId};
use sayso_system::clock::monotonic_ms;
use tokio::{
    sync::broadcast::{Receiver, error::RecvError},
    time::{Instant, MissedTickBehavior, interval, timeout},
};
pub use web_push::{Recipient, Signer};

use crate::{board::Board, sessions::Supervisors};

/// A terminal that is attached and has had no key for this long has been left.
const TYPED_RECENTLY_MS: u64 = 60_000;
/// How often to see whether the user has left, while an ask waits for that.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// A session is often blocked for a moment before its dialog gets a card, or while an answered one closes.
const BLOCKED_FOR: Duration = Duration::from_secs(2);
const HOLDER_PATIENCE: Duration = Duration::from_secs(1);

struct Notifier {
    outlets: Arc<Outlets>,
    supervisors: Arc<Supervisors>,
    /// Oldest first, each with the time at which it came.
    unsent: Vec<(Notice, Instant)>,
    queues: Queues,
}

/// Follows the board from this call on, and sends from when the future is first polled.
pub fn follow(outlets: Arc<Outlets>, supervisors: Arc<Supervisors>) -> impl Future<Output = ()> {
    let (snapshot, mut events) = subscribe(&outlets.board);
    let (mut noticer, mut notifier) =
        (Noticer::default(), Notifier { outlets, supervisors, unsent: Vec::new(), queues: Queues::default() });
    async move {
        let mut ticks = interval(LOOK_AGAIN);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        if let Err(error) = notifier.queues.take_over(&notifier.outlets) {
            tracing::error!("an earlier daemon's notices are not sent: {error:#}");
        }
        notifier.take(noticer.take(&snapshot));
        drop(snapshot);
        loop {
            tokio::select! {
                // Events come first, so that an ask which is already settled is never sent.
                biased;
                event = events.recv() => {
                    let event = match event {
                        Ok(event) => event,
                        Err(RecvError::Closed) => return,
                        Err(RecvError::Lagged(_)) => {
                            let snapshot;
                            (snapshot, events) = subscribe(&notifier.outlets.board);
                            snapshot
                        }
                    };
                    if notifier.take(noticer.take(&event)) {
                        ticks.reset_immediately();
                    }
                }
                _ = ticks.tick(), if !notifier.unsent.is_empty() => {
                    if let Err(error) = notifier.send_what_is_due().await {
                        tracing::error!("notices are lost: {error:#}");
                    }
                }
            }
        }
    }
}

/// Gives a snapshot, and the events after it.
fn subscribe(board: &Board) -> (Arc<Event>, Receiver<Arc<Event>>) {
    let mut subscription = board.subscribe(None);
    (subscription.first.remove(0), subscription.changes)
}

impl Notifier {
    /// Queues the notices, and says whether there were any.
    fn take(&mut self, notices: Vec<Notice>) -> bool {
        for settled in notices.iter().filter(|notice| notice.kind == Kind::Settled) {
            self.unsent.retain(|(notice, _)| notice.tag != settled.tag);
        }
        self.unsent.extend(notices.iter().map(|notice| (notice.clone(), Instant::now())));
        !notices.is_empty()
    }

    /// An ask waits until the user is away and can be reached. Anything else that they were there to see is dropped.
    async fn send_what_is_due(&mut self) -> Result<()> {
        let unsent = std::mem::take(&mut self.unsent);
        let destinations = self.outlets.destinations()?;
        let hold_all = destinations.is_empty() || self.outlets.store.is_anybody_looking()?;
        for (notice, since) in unsent {
            let due = if notice.kind == Kind::Settled {
                self.outlets.store.was_sent(&notice.tag)?
            } else if hold_all
                || notice.kind == Kind::Blocked && since.elapsed() < BLOCKED_FOR
                || self.is_at_desk(notice.session.as_ref()).await
            {
                self.unsent.extend(notice.kind.needs_answer().then_some((notice, since)));
                continue;
            } else {
                // Every later daemon finds an open ask or a blocked session again.
                !notice.kind.needs_answer() || !self.outlets.store.was_sent(&notice.tag)?
            };
            if due {
                self.queues.send(&self.outlets, &destinations, &notice)?;
            }
        }
        Ok(())
    }

    async fn is_at_desk(&self, session: Option<&SessionId>) -> bool {
        let Some(id) = session.filter(|_| self.outlets.board.presence.has_desk(session)) else { return false };
        let screen = timeout(HOLDER_PATIENCE, async { self.supervisors.terminal(id).await?.screen().await }).await;
        let last_key = screen.ok().and_then(|screen| screen.ok()?.last_answer_key_ms);
        last_key.is_some_and(|at| monotonic_ms().saturating_sub(at) < TYPED_RECENTLY_MS)
    }
}

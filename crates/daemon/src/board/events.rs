//! The numbered stream of events, with the newest kept for a listener that comes back.

use std::{collections::VecDeque, sync::Arc};

use sayso_protocol::Event;
use tokio::sync::broadcast;

/// A listener this far behind is cut off, and starts again from a snapshot.
const EVENT_BACKLOG: usize = 4096;
const REPLAYED_EVENTS: usize = 256;

pub struct Events {
    listeners: broadcast::Sender<Arc<Event>>,
    recent: VecDeque<Arc<Event>>,
    announced: u64,
}

impl Default for Events {
    fn default() -> Self {
        Self { listeners: broadcast::channel(EVENT_BACKLOG).0, recent: VecDeque::new(), announced: 0 }
    }
}

impl Events {
    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Event>> {
        self.listeners.subscribe()
    }

    /// Gives the number of the newest event.
    pub fn newest(&self) -> u64 {
        self.announced
    }

    /// Gives the events after the one with this number, or `None` if some are forgotten.
    pub fn after(&self, number: u64) -> Option<Vec<Arc<Event>>> {
        let missed = usize::try_from(self.announced.checked_sub(number)?).ok()?;
        Some(self.recent.range(self.recent.len().checked_sub(missed)?..).cloned().collect())
    }

    pub fn announce(&mut self, event: Event) {
        let event = Arc::new(event);
        self.announced += 1;
        self.recent.drain(..self.recent.len().saturating_sub(REPLAYED_EVENTS - 1));
        self.recent.push_back(event.clone());
        let _ = self.listeners.send(event);
    }

    /// Announces an event that is too large to keep, so whoever misses it starts again from a snapshot.
    pub fn announce_bulky(&mut self, event: Event) {
        self.announce(event);
        self.recent.clear();
    }
}

//! Follows sayso's messages through the hub's queue.
//!
//! The hub throws its whole queue away when a turn that came from the queue is interrupted. sayso then puts its own
//! messages back, so that none which it has reported as taken is lost.

use std::collections::HashSet;

use serde_json::Value;

use crate::seam::describe::{list, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Queued {
    /// The id of the message, which the hub repeats as that of the request.
    pub id: String,
    pub text: String,
    /// The hub's own id for the entry.
    entry: String,
}

#[derive(Default)]
pub struct Queue {
    /// The message that the next list will have as its newest entry.
    announced: Option<String>,
    /// Every message that the hub has queued.
    taken: HashSet<String>,
    /// Every message that has begun a turn.
    begun: HashSet<String>,
    waiting: Vec<Queued>,
    /// These have left the queue without beginning a turn. The desk may have removed them.
    gone: Vec<Queued>,
    /// These were thrown away by an interrupt, oldest first.
    pub discarded: Vec<Queued>,
}

impl Queue {
    pub fn has_taken(&self, id: &str) -> bool {
        self.taken.contains(id)
    }

    pub fn has_begun(&self, id: &str) -> bool {
        self.begun.contains(id)
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty() || !self.discarded.is_empty()
    }

    /// Hears that sayso has sent the message with this id.
    pub fn announce(&mut self, id: String) {
        self.discarded.retain(|message| message.id != id);
        self.announced = Some(id);
    }

    pub fn take_list(&mut self, prompts: &Value) {
        let is_listed = |message: &Queued| list(prompts).iter().any(|prompt| prompt["id"] == message.entry);
        self.gone.extend(self.waiting.extract_if(.., |message| !is_listed(message)));
        let newest = list(prompts).last().and_then(|it| text(&it["id"]).zip(text(&it["prompt"])));
        let newest = newest.filter(|(entry, _)| self.waiting.iter().all(|message| message.entry != *entry));
        if let Some((entry, text)) = newest
            && let Some(id) = self.announced.take()
        {
            self.taken.insert(id.clone());
            self.waiting.push(Queued { id, text, entry });
        }
    }

    pub fn begin_turn(&mut self, entry: &Value) {
        let begun = self.waiting.iter().chain(&self.gone).filter(|message| *entry == message.entry);
        self.begun.extend(begun.map(|message| message.id.clone()));
        self.gone.retain(|message| *entry != message.entry);
    }

    pub fn end_turn(&mut self, was_interrupted: bool) {
        let gone = std::mem::take(&mut self.gone);
        self.discarded.extend(gone.into_iter().filter(|_| was_interrupted));
    }

    /// Hears that the desk has left the conversation, and its queue with it.
    pub fn abandon(&mut self) {
        let Self { taken, begun, .. } = std::mem::take(self);
        *self = Self { taken, begun, ..Self::default() };
    }
}

#[test]
fn only_what_an_interrupt_threw_away_is_to_be_sent_again() {
    let mut queue = Queue::default();
    let show = |queue: &mut Queue, entries: &[&str]| {
        queue.take_list(&entries.iter().map(|it| serde_json::json!({"id": it, "prompt": it})).collect());
    };
    for (id, entries) in [("1", &["a"][..]), ("2", &["a", "desk", "b"]), ("3", &["a", "desk", "b", "c"])] {
        queue.announce(id.into());
        show(&mut queue, entries);
    }
    // The desk removes one, the first begins its turn, and that turn is interrupted.
    show(&mut queue, &["a", "desk", "c"]);
    queue.end_turn(false);
    show(&mut queue, &["desk", "c"]);
    queue.begin_turn(&"a".into());
    show(&mut queue, &[]);
    queue.end_turn(true);
    assert_eq!(queue.discarded.iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), ["c"]);
    assert_eq!(["1", "2", "3"].map(|id| queue.has_begun(id)), [true, false, false]);
    queue.announce("3".into());
    assert!(queue.discarded.is_empty() && queue.has_taken("3") && !queue.has_taken("4"));
}

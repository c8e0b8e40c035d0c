//! The name that ties a span of the store to what happened in it.

use sayso_checkpoint::Span;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// Names the call or the undo. It is empty for a stretch of a turn in which the agent told of no call.
    pub name: String,
    /// A digest of what the call does. With `id`, it lets a hook that has no daemon find the span of its call.
    pub gist: String,
    /// The agent's own id for the call.
    pub id: Option<String>,
    /// The span follows what a call names after its turn has ended, in case the call still runs.
    #[serde(default)]
    pub lingers: bool,
}

impl Label {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn of(span: &Span) -> Self {
        serde_json::from_str(&span.label).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// Finds the span whose call has ended. An agent may report another folder or command at the end than at the start.
    pub fn find_among<'a>(&self, open: &'a [Span]) -> Option<&'a Span> {
        let likeness = |span: &Span| {
            let other = Self::of(span);
            let is_other_call = self.id.is_some() && other.id.is_some() && self.id != other.id;
            (!is_other_call && self.gist == other.gist, self.id.is_some() && self.id == other.id)
        };
        open.iter().filter(|span| likeness(span) != (false, false)).max_by_key(|span| likeness(span))
    }
}

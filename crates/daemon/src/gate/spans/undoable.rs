//! Whether a call is so plainly harmless that it may be allowed without its whole card.

use std::sync::Arc;

use sayso_agents::{Grounds, Subject};
use sayso_protocol::{Class, SessionId};

use crate::{foresight::Scope, gate::Gate};

impl Gate {
    /// Says whether a call only looks, or by its text changes nothing but files that a checkpoint will hold.
    pub(in crate::gate) async fn is_undoable(
        self: &Arc<Self>,
        session: Option<&SessionId>,
        Subject { call, grounds }: &Subject,
        class: Option<Class>,
    ) -> bool {
        let is_light = matches!(class, Some(Class::Read | Class::Write)) && !matches!(grounds, Grounds::Warns(_));
        let Some(session) = self.session(session).filter(|_| is_light && !call.leaves_sandbox()) else { return false };
        let call = call.clone();
        let look = move |gate: &Self| {
            let scope = Scope::of(&call, gate.around(Some(&session)));
            let is_saved = scope.root.is_some() && session.undo.as_ref().is_some_and(|undo| undo.on);
            !scope.may_write || is_saved && (scope.is_plain || scope.is_exact) && scope.lasting.is_empty()
        };
        self.aside(look).await.unwrap_or(false)
    }
}

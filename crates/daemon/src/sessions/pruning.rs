//! Forgetting the ended sessions of which nothing would be missed.

use std::sync::Arc;

use sayso_protocol::{KeptSession, Pruned, Pruning, Refusal, Removal, Session, SessionState};

use super::Sessions;

impl Sessions {
    /// `can_undo` says whether a session's changes to files can still be taken back.
    pub async fn prune<F>(self: Arc<Self>, how: Pruning, can_undo: impl Fn(Session) -> F) -> Pruned
    where
        F: Future<Output = Result<bool, Refusal>>,
    {
        let mut pruned = Pruned::default();
        for session in self.roster.all().into_iter().filter(|session| session.state.has_ended()) {
            let reason = match how.all {
                true => Ok(None),
                false => can_undo(session.clone()).await.map(|can_undo| why_keep(&session, can_undo)),
            };
            // Removal itself refuses to drop work in a worktree.
            let removal = Removal { force: false, env: how.env.clone() };
            let outcome = match reason {
                Ok(None) => self.clone().remove(session.id.0.clone(), removal).await.map_err(|it| it.message),
                Ok(Some(why)) => Err(why.into()),
                Err(refusal) => Err(format!("its timeline cannot be read: {}", refusal.message)),
            };
            match outcome {
                Ok(session) => pruned.forgotten.push(session),
                Err(why) => pruned.kept.push(KeptSession { session, why }),
            }
        }
        pruned
    }
}

fn why_keep(session: &Session, can_undo: bool) -> Option<&'static str> {
    if session.state == SessionState::Lost && !session.options.one_shot && !session.stopped {
        Some("it was lost, and \"sayso resume\" brings it back")
    } else if !session.queued.is_empty() {
        Some("it has messages that were never delivered")
    } else {
        // A worktree that can be removed has no work left to take back.
        (can_undo && session.worktree.is_none()).then_some("its changes to files can still be undone")
    }
}

#[test]
fn a_session_stays_while_the_user_may_want_something_of_it() {
    let exited = Session { state: SessionState::Exited, ..Session::default() };
    let in_worktree = Session { worktree: Some(Default::default()), ..exited.clone() };
    let lost = Session { state: SessionState::Lost, ..exited.clone() };
    let cases = [(&exited, false), (&exited, true), (&in_worktree, true), (&lost, false)];
    assert_eq!(cases.map(|(session, can_undo)| why_keep(session, can_undo).is_some()), [false, true, false, true]);
}

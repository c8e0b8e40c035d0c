//! Removing an ended session, with its worktree.

use std::{path::Path, sync::Arc};

use sayso_protocol::{ErrorCode, Refusal, Removal, Session, SessionId};

use super::Sessions;
use crate::workspace::worktree;

impl Sessions {
    pub async fn remove(self: Arc<Self>, reference: String, how: Removal) -> Result<Session, Refusal> {
        let session = self.find_ended(&reference)?;
        if let Err(error) = tokio::task::block_in_place(|| self.hand_back(&session))
            && !how.force
        {
            return Err(Refusal::new(ErrorCode::UnsavedWork, format!("{error:#}; --force removes it regardless")));
        }
        if let Some(worktree) = session.worktree.clone() {
            let runs_there = |it: &Session| !it.state.has_ended() && Path::new(&it.cwd).starts_with(&worktree.path);
            if let Some(other) = self.roster.all().into_iter().find(runs_there).filter(|_| !how.force) {
                let message = format!("session {} runs in this worktree; end it first, or pass --force", other.name);
                return Err(Refusal::new(ErrorCode::StillRunning, message));
            }
            // A broken profile must not keep a worktree from being removed.
            let env = super::or_login_environment(how.env).await.unwrap_or_default();
            worktree::remove(&worktree, how.force, &env).await?;
            // It could have been resumed while git worked, and no holder may run unlisted.
            self.find_ended(&session.id.0)?;
        }
        self.forget(&session.id).map(|()| session)
    }

    /// Lets the agent's adapter give the user what only the session's folder holds.
    fn hand_back(&self, session: &Session) -> anyhow::Result<()> {
        self.site.adapter(session).map_or(Ok(()), |adapter| adapter.hand_back(&self.site.places(session)))
    }

    pub(super) fn forget(&self, id: &SessionId) -> Result<(), Refusal> {
        self.asks.ledger().keep_name(id);
        self.roster.remove(id)?;
        self.outbox.forget(id);
        self.gate.forget(id);
        self.asks.ledger().forget_session(id);
        self.site.remove_sockets(id);
        let _ = std::fs::remove_dir_all(self.site.paths.session_folder(&id.0));
        Ok(())
    }

    fn find_ended(&self, reference: &str) -> Result<Session, Refusal> {
        let session = self.roster.find(reference)?;
        if session.state.has_ended() {
            return Ok(session);
        }
        let message = format!("session {} is running; end it with \"sayso kill\", or pass --force", session.name);
        Err(Refusal::new(ErrorCode::StillRunning, message))
    }
}

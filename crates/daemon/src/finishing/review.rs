//! Showing a session's changes, and putting one file back.

use std::{path::Path, sync::Arc};

use sayso_protocol::{ChangeScope, Changes, ErrorCode, NewPutBack, Refusal, Session, Undo};
use tokio::task::block_in_place;

use super::Finishing;
use crate::workspace::changes::{self, Beginning};

impl Finishing {
    /// With no scope, it gives a worktree's whole work, and else what is uncommitted.
    pub async fn changes(&self, session: &Session, scope: Option<ChangeScope>) -> Result<Changes, Refusal> {
        let usual = if session.worktree.is_some() { ChangeScope::Session } else { ChangeScope::Uncommitted };
        Ok(self.compare(session, scope.unwrap_or(usual)).await?.0)
    }

    /// Restores a file to how the scope began. What it replaces is saved first, so this can be undone.
    pub async fn put_back(self: Arc<Self>, session: Session, new: NewPutBack, by: String) -> Result<Undo, Refusal> {
        let _alone = self.gate.undoing.enter(&session.id).await;
        let session = self.at_rest(&session).await?;
        let (shown, beginning) = self.compare(&session, new.scope).await?;
        let stale = || {
            let message = format!("{} has changed since it was shown, so it was not put back; look again", new.path);
            Refusal::new(ErrorCode::PromptChanged, message)
        };
        let file = shown.files.iter().find(|it| it.path == new.path && it.version.as_ref() == Some(&new.version));
        let (file, top) = (file.ok_or_else(stale)?, Path::new(shown.repository.as_deref().unwrap_or_default()));
        let paths: Vec<_> = [&file.path].into_iter().chain(&file.old_path).map(|path| top.join(path)).collect();
        let Some(beginning) = beginning else {
            return block_in_place(|| self.timelines.take_back_at(&session, new.scope, &paths, by));
        };
        let mut wanted = Vec::new();
        for path in paths {
            let cannot = |why| Refusal::bad_request(format!("{} cannot be put back: {why:#}", new.path));
            wanted.push((path.clone(), beginning.content(&path).await.map_err(cannot)?));
        }
        let check = || if changes::version(top, file) == new.version { Ok(()) } else { Err(stale()) };
        block_in_place(|| self.timelines.overwrite(&session, wanted, check, by))
    }

    /// Gives the changes, and what git compared them with. Those of a turn, or outside git, come from the checkpoints.
    async fn compare(&self, session: &Session, scope: ChangeScope) -> Result<(Changes, Option<Beginning>), Refusal> {
        let task = if scope == ChangeScope::Turn { None } else { self.task(session).await? };
        let (mut changes, beginning) = match task {
            Some(task) => {
                let (mut changes, beginning) = changes::of(&task, scope).await?;
                block_in_place(|| self.timelines.conceal_secrets(session, &mut changes))?;
                (changes, Some(beginning))
            }
            None if scope == ChangeScope::Uncommitted => (Changes { scope: Some(scope), ..Changes::default() }, None),
            None => (self.timelines.review(session, scope).await?, None),
        };
        let top = Path::new(changes.repository.as_deref().unwrap_or_default());
        changes.files.iter_mut().for_each(|file| file.version = Some(changes::version(top, file)));
        Ok((changes, beginning))
    }
}

//! Reviewing a session's work, and finishing it. It joins the checkout with the checkpoints and the CI watch.

mod pull_request;
mod review;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use sayso_protocol::{
    Committed, ErrorCode, FeedKind, Merged, NewCommit, NewMerge, Progress, Refusal, Session, SessionState,
};
use tokio::sync::OwnedMutexGuard;

use crate::{
    ci::Watches,
    foresight::is_secret,
    gate::{Gate, Turnstiles},
    sessions::{Site, or_login_environment},
    timeline::Timelines,
    workspace::{
        Task,
        finish::{Accepted, Act},
        refusal,
    },
};

pub struct Finishing {
    pub gate: Arc<Gate>,
    pub site: Arc<Site>,
    pub timelines: Arc<Timelines>,
    pub watches: Arc<Watches>,
    /// One act at a time in each repository, so that a second tap finds the first one's work done.
    pub repositories: Turnstiles<PathBuf>,
}

impl Finishing {
    pub async fn progress(&self, session: Session) -> Result<Progress, Refusal> {
        let hindered = |why: Refusal, progress| {
            let why = Some(why.message);
            Progress { no_commit: why.clone(), no_merge: why.clone(), no_pull_request: why, ..progress }
        };
        let Some(task) = self.task(&session).await? else {
            return Ok(hindered(no_checkout(&session), Progress::default()));
        };
        let progress = task.progress(&self.withheld(&session)).await.map_err(refusal)?;
        let progress = Progress { pull_request: self.noted_pull_request(&session), ..progress };
        Ok(match check_is_at_rest(&session) {
            Ok(()) => progress,
            Err(why) => hindered(why, progress),
        })
    }

    pub async fn commit(
        self: Arc<Self>,
        session: Session,
        new: NewCommit,
        shown: Option<String>,
    ) -> Result<Committed, Refusal> {
        let (env, withheld) = (or_login_environment(new.env).await?, self.withheld(&session));
        let (task, _alone) = self.take_turn(&session).await?;
        let act = Act::begin(&task, &env, Accepted::of(new.accept_hooks, shown), &withheld).await.map_err(refusal)?;
        let committed = act.commit(new.message.as_deref()).await.map_err(refusal)?;
        self.tell(&session, &format!("committed: {}", committed.message.lines().next().unwrap_or_default()));
        Ok(committed)
    }

    /// If the result has conflicts, nothing has changed.
    pub async fn merge(
        self: Arc<Self>,
        session: Session,
        new: NewMerge,
        shown: Option<String>,
    ) -> Result<Merged, Refusal> {
        let (env, withheld) = (or_login_environment(new.env).await?, self.withheld(&session));
        let (task, _alone) = self.take_turn(&session).await?;
        let act = Act::begin(&task, &env, Accepted::of(new.accept_hooks, shown), &withheld).await.map_err(refusal)?;
        let merged = act.merge(new.squash, new.message.as_deref()).await.map_err(refusal)?;
        if merged.commit.is_some() {
            self.tell(&session, &format!("merged {} into {}", merged.branch, merged.into));
        }
        Ok(merged)
    }

    async fn task(&self, session: &Session) -> Result<Option<Task>, Refusal> {
        let witness = tokio::task::block_in_place(|| self.timelines.witness(session));
        Task::open(session.clone(), &self.folder(session), witness).await.map_err(refusal)
    }

    /// Waits for any other act in the session's repository, and gives the task as it is then.
    async fn take_turn(&self, session: &Session) -> Result<(Task, OwnedMutexGuard<()>), Refusal> {
        let task = Task::open(session.clone(), &self.folder(session), None).await.map_err(refusal)?;
        let repository = task.ok_or_else(|| no_checkout(session))?.repository().await.map_err(refusal)?;
        let alone = self.repositories.enter(&repository).await;
        let session = self.at_rest(session).await?;
        Ok((self.task(&session).await?.ok_or_else(|| no_checkout(&session))?, alone))
    }

    /// Gives the session as it is now, unless its agent is in a turn.
    async fn at_rest(&self, session: &Session) -> Result<Session, Refusal> {
        self.gate.supervisors.catch_up(&session.id).await;
        let session = self.gate.roster.find(&session.id.0)?;
        check_is_at_rest(&session).map(|()| session)
    }

    /// Gives the function that says why a new file must stay out of a commit.
    fn withheld(&self, session: &Session) -> impl Fn(&Path) -> Option<&'static str> + Sync + use<> {
        let gate = self.gate.clone();
        let own_files = self.site.adapter(session).map(|adapter| adapter.manifest.own_files).unwrap_or_default();
        move |file| {
            let mut names = file.iter().map(|name| name.to_string_lossy());
            let is_agents_own = names.any(|name| own_files.iter().any(|start| name.starts_with(start)));
            let secret = is_secret(file, &gate.disk).then_some("it may hold secrets");
            secret.or(is_agents_own.then_some("the agent keeps it for itself"))
        }
    }

    fn folder(&self, session: &Session) -> PathBuf {
        self.site.paths.session_folder(&session.id.0)
    }

    fn tell(&self, session: &Session, text: &str) {
        self.gate.board.add_to_feed(&session.id, FeedKind::Decision, text);
    }
}

/// A plain command has no turns, so only the user knows when its work is whole.
fn check_is_at_rest(Session { name, state, agent, .. }: &Session) -> Result<(), Refusal> {
    if agent.is_none() || state.has_ended() || *state == SessionState::Idle {
        return Ok(());
    }
    let message = format!("{name} is {state}; wait for its turn to end, or interrupt it");
    Err(Refusal::new(ErrorCode::StillRunning, message))
}

fn no_checkout(session: &Session) -> Refusal {
    Refusal::bad_request(format!("{} is in no git repository", session.cwd))
}

//! CI watches that sessions hand over. Each ends in one message to the agent, whatever happens to the daemon meanwhile.

use std::{
    ops::ControlFlow,
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use sayso_ci::{Arguments, Env, Options, PullRequest, Report, Watch};
use sayso_protocol::{
    FeedKind, Refusal, Session, SessionId,
    ci::{CiStatus, NewCiWatch},
};

use crate::{
    board::Board,
    lock,
    sessions::{Outbox, Roster, Supervisors, letter, or_login_environment},
    store::{LetterKind, Store},
    workspace,
};

pub struct Watches {
    /// Its lock keeps a watch and its session's status in step.
    store: Mutex<Store>,
    board: Arc<Board>,
    roster: Arc<Roster>,
    supervisors: Arc<Supervisors>,
    outbox: Arc<Outbox>,
}

impl Watches {
    pub fn new(
        store: Store,
        board: Arc<Board>,
        roster: Arc<Roster>,
        supervisors: Arc<Supervisors>,
        outbox: Arc<Outbox>,
    ) -> Self {
        Self { store: Mutex::new(store), board, roster, supervisors, outbox }
    }

    /// Starts a watch, which replaces the session's earlier watch.
    pub async fn start(self: &Arc<Self>, id: &SessionId, new: NewCiWatch) -> Result<Session, Refusal> {
        let defaults = Options::default();
        let or = |given: Option<u64>, default| given.map_or(default, Duration::from_millis);
        let options = Options {
            required: new.required,
            fail_fast: new.fail_fast,
            timeout: or(new.timeout_ms, defaults.timeout),
            interval: or(new.interval_ms, defaults.interval),
            grace: or(new.grace_ms, defaults.grace),
        };
        let (arguments, env) = (
            Arguments { pull_request: new.pull_request, repository: new.repository, sha: new.sha, options },
            new.env.clone(),
        );
        let located = tokio::task::spawn_blocking(move || sayso_ci::locate(Path::new(&new.cwd), &new.env, &arguments));
        let watch = located.await.map_err(Refusal::internal)??;
        let store = lock(&self.store);
        let number = store.replace_watch(id, &watch).map_err(Refusal::internal)?;
        let pull_request = if let Some(PullRequest::Number(number)) = watch.pull_request { Some(number) } else { None };
        let (repository, sha) = (watch.repository.to_string(), watch.sha.clone());
        let status = CiStatus { repository, pull_request, sha, ..CiStatus::default() };
        self.roster.update(id, |session| session.ci = Some(status.clone()));
        self.clone().run_watch(number, id.clone(), watch, env);
        self.roster.find(&id.0)
    }

    pub async fn watch_push(self: Arc<Self>, session: Session, cwd: Option<String>) {
        let (env, cwd) = (self.environment(&session.id).await, cwd.unwrap_or(session.cwd));
        // Not every agent says that a command failed, but a push that did leaves no remote branch at HEAD.
        if workspace::head_is_pushed(cwd.as_ref(), &env).await {
            let new = NewCiWatch { cwd, env, sha: Some("HEAD".into()), ..NewCiWatch::default() };
            if let Err(refusal) = self.start(&session.id, new).await {
                self.board.add_to_feed(
                    &session.id,
                    FeedKind::Ci,
                    &format!("the push is not watched: {}", refusal.message),
                );
            }
        }
    }

    /// Takes up the watches of an earlier daemon. The token is never stored, so it is found again in the environment that the holder keeps.
    pub async fn resume(self: Arc<Self>) {
        let watches = lock(&self.store).watches().unwrap_or_default();
        for (number, id, watch) in watches {
            let env = self.environment(&id).await;
            self.clone().run_watch(number, id, watch, env);
        }
    }

    /// A pull request is watched after its session has ended, too. Then the login shell's environment stands in.
    async fn environment(&self, id: &SessionId) -> Env {
        let kept = async { self.supervisors.terminal(id).await?.environment().await }.await;
        or_login_environment(kept.unwrap_or_default()).await.unwrap_or_default()
    }

    fn run_watch(self: Arc<Self>, number: i64, id: SessionId, watch: Watch, env: Env) {
        std::thread::spawn(move || {
            let (token, mut pinned) = (sayso_ci::find_token(&watch.repository.host, &env), watch.clone());
            let report = sayso_ci::run(&watch, token.as_ref(), |progress| {
                pinned.pin(progress);
                let store = lock(&self.store);
                if !store.update_watch(number, &pinned).unwrap_or(true) {
                    return ControlFlow::Break(());
                }
                let (pull_request, sha, checks) =
                    (progress.pull_request, progress.sha.clone(), progress.checks.clone());
                let status = CiStatus {
                    repository: watch.repository.to_string(),
                    pull_request,
                    sha,
                    checks,
                    ..CiStatus::default()
                };
                self.roster.update(&id, |session| session.ci = Some(status));
                ControlFlow::Continue(())
            });
            self.finish_watch(number, &id, report);
        });
    }

    fn finish_watch(&self, number: i64, id: &SessionId, report: Report) {
        let store = lock(&self.store);
        let running = self.roster.find(&id.0).is_ok_and(|session| !session.state.has_ended());
        let news = running.then(|| letter(LetterKind::News, &report.message_for_agent()).ok()).flatten();
        if !store.finish_watch(number, id, news.as_ref()).unwrap_or(false) {
            return;
        }
        self.board.add_to_feed(id, FeedKind::Ci, &report.headline());
        let Report { verdict, reason, repository, pull_request, sha, checks, .. } = report;
        let status = CiStatus { verdict: Some(verdict), reason: Some(reason), repository, pull_request, sha, checks };
        self.roster.update(id, |session| session.ci = Some(status));
        news.into_iter().for_each(|news| self.outbox.adopt(id, news));
    }
}

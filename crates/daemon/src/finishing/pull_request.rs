//! Pushing a session's branch, opening its pull request and watching that one's CI.

use std::sync::Arc;

use sayso_ci::{Proposal, Wording};
use sayso_protocol::{NewPullRequest, PullRequest, Refusal, Session, ci::NewCiWatch};
use tokio::task::spawn_blocking;

use super::Finishing;
use crate::{
    sessions::or_login_environment,
    workspace::{
        finish::{Accepted, Act},
        refusal,
    },
};

/// It lies in the session's folder.
const RECORD: &str = "pull-request.json";

impl Finishing {
    pub async fn open_pull_request(
        self: Arc<Self>,
        session: Session,
        new: NewPullRequest,
        shown: Option<String>,
    ) -> Result<PullRequest, Refusal> {
        if new.title.as_ref().is_some_and(|title| title.trim().is_empty()) {
            return Err(Refusal::bad_request("a title needs text; or leave it out"));
        }
        let (env, withheld) = (or_login_environment(new.env).await?, self.withheld(&session));
        let (task, _alone) = self.take_turn(&session).await?;
        let act = Act::begin(&task, &env, Accepted::of(new.accept_hooks, shown), &withheld).await.map_err(refusal)?;
        let outgoing = act.outgoing().await.map_err(refusal)?;
        let asked = (outgoing.checkout.clone(), env.clone(), outgoing.branch.clone(), outgoing.base.clone());
        let prepared = spawn_blocking(move || {
            let (checkout, env, branch, base) = asked;
            let destination = sayso_ci::destination(&checkout, &env)?;
            Proposal::prepare(&destination, &env, &branch, base.as_deref()).map(|proposal| (destination, proposal))
        });
        let (destination, proposal) = prepared.await.map_err(Refusal::internal)??;
        let pushed = act.push(&outgoing, &destination.remote, &proposal.base).await.map_err(refusal);
        // The client blocks, also as it is dropped.
        let opened = spawn_blocking(move || {
            let (title, body) = pushed?;
            let wording =
                Wording { title: new.title.unwrap_or(title), body: new.body.unwrap_or(body), is_draft: new.draft };
            let half_done = |why: Refusal| format!("the branch is pushed, but has no pull request: {}", why.message);
            proposal.open(&wording).map_err(|why| Refusal::new(why.code, half_done(why)))
        });
        let pull = opened.await.map_err(Refusal::internal)??;
        if self.noted_pull_request(&session).as_ref() != Some(&pull) {
            let noted =
                crate::config::edit::replace(&self.folder(&session).join(RECORD), &serde_json::json!(pull).to_string());
            noted.map_err(Refusal::internal)?;
            self.tell(&session, &format!("pull request #{}: {}", pull.number, pull.url));
        }
        let is_watched = self.gate.roster.find(&session.id.0)?.ci.is_some_and(|ci| {
            ci.verdict.is_none() && ci.pull_request == Some(pull.number) && ci.sha.as_ref() == Some(&outgoing.tip)
        });
        if !is_watched {
            let (cwd, pull_request) = (outgoing.checkout.to_string_lossy().into(), Some(pull.number.to_string()));
            let watch = NewCiWatch { cwd, env, pull_request, sha: Some(outgoing.tip), ..NewCiWatch::default() };
            self.watches.start(&session.id, watch).await?;
        }
        Ok(pull)
    }

    pub(super) fn noted_pull_request(&self, session: &Session) -> Option<PullRequest> {
        serde_json::from_slice(&std::fs::read(self.folder(session).join(RECORD)).ok()?).ok()
    }
}

//! Opening the pull request of a branch, or finding the one that is open.

use std::time::Duration;

use reqwest::StatusCode;
use sayso_protocol::{ErrorCode, PullRequest, Refusal};
use serde_json::json;

use crate::{
    Destination, Env, find_token,
    github::{GitHub, Trouble},
    snapshot::Pull,
};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A pull request that GitHub has been asked about, and that can be opened once its branch is pushed.
pub struct Proposal {
    github: GitHub,
    owner: String,
    branch: String,
    /// The branch that it goes into.
    pub base: String,
}

pub struct Wording {
    pub title: String,
    pub body: String,
    pub is_draft: bool,
}

impl Proposal {
    /// Only reads, so that a missing token shows before anything is pushed. With no base it takes the default branch.
    pub fn prepare(to: &Destination, env: &Env, branch: &str, base: Option<&str>) -> Result<Self, Refusal> {
        let host = &to.repository.host;
        let no_token = format!("there is no token for {host}; run \"gh auth login\", or set GH_TOKEN");
        let token = find_token(host, env).ok_or(Refusal::bad_request(no_token))?;
        let mut github = GitHub::at(&to.api_base, &to.repository, Some(&token)).map_err(refusal)?;
        github.allow(TIME_LIMIT);
        let default = github.default_branch().map_err(refusal)?;
        // An agent may have switched its worktree to that branch, and a push would then publish its work unreviewed.
        if branch == default || Some(branch) == base {
            let message = format!("the session works on {branch} itself; a pull request needs a branch of its own");
            return Err(Refusal::bad_request(message));
        }
        github.pull_from(&to.owner, branch).map_err(refusal)?;
        Ok(Self { base: base.map_or(default, Into::into), github, owner: to.owner.clone(), branch: branch.into() })
    }

    pub fn open(mut self, wording: &Wording) -> Result<PullRequest, Refusal> {
        self.github.allow(TIME_LIMIT);
        let pull = self.find_or_open(wording).map_err(refusal)?;
        let named = pull.number.zip(pull.html_url.filter(|url| url.starts_with("https://")));
        let (number, url) = named.ok_or_else(|| Refusal::internal("GitHub did not say where the pull request is"))?;
        Ok(PullRequest { number, url })
    }

    fn find_or_open(&mut self, Wording { title, body, is_draft }: &Wording) -> Result<Pull, Trouble> {
        if let Some(open) = self.find()? {
            return Ok(open);
        }
        let head = format!("{}:{}", self.owner, self.branch);
        let fields = json!({"title": title, "body": body, "draft": is_draft, "head": head, "base": self.base});
        match self.github.open_pull(&fields) {
            // Somebody else may just have opened it.
            Err(trouble) if trouble.is(StatusCode::UNPROCESSABLE_ENTITY) => self.find()?.ok_or(trouble),
            opened => opened,
        }
    }

    fn find(&mut self) -> Result<Option<Pull>, Trouble> {
        Ok(self.github.pull_from(&self.owner, &self.branch)?.filter(|pull| !pull.is_closed()))
    }
}

fn refusal(trouble: Trouble) -> Refusal {
    match trouble {
        Trouble::Refused { .. } => Refusal::bad_request(trouble.to_string()),
        Trouble::Limited(_) | Trouble::Outage(_) => {
            Refusal::new(ErrorCode::Unreachable, format!("{trouble}; try again, which opens no second pull request"))
        }
    }
}

//! Finds the repository, the pull request and the token as gh does, from a given folder and environment.

mod address;
mod git;
mod program;
mod token;

use std::{collections::BTreeMap, path::Path, time::Duration};

use reqwest::Url;
use sayso_protocol::Refusal;
use sayso_system::clock::unix_ms;
use serde::{Deserialize, Serialize};

use self::git::Git;
pub use self::token::{Token, find_token};
use crate::{
    Options, PullRequest, Repository, Watch, http,
    subject::{is_full_sha, is_hex},
};

const MAX_TIMEOUT: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MIN_SHA_DIGITS: usize = 7;

pub type Env = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arguments {
    /// A number, a URL or `[OWNER:]BRANCH`. None means the current branch.
    pub pull_request: Option<String>,
    /// `[HOST/]OWNER/NAME` or a URL.
    pub repository: Option<String>,
    /// A commit, or anything that git resolves to one.
    pub sha: Option<String>,
    pub options: Options,
}

/// Asks git, never the network. The timeout starts now.
pub fn locate(folder: &Path, env: &Env, arguments: &Arguments) -> Result<Watch, Refusal> {
    let git = Git::new(folder, env);
    let named = arguments.pull_request.as_deref();
    let (repository, pull_request) = match named.filter(|text| text.contains("://")) {
        Some(url) => address::pull_request(url)
            .map(|(repository, number)| (repository, Some(PullRequest::Number(number))))
            .ok_or_else(|| Refusal::bad_request("a pull request's URL is https://HOST/OWNER/NAME/pull/NUMBER"))?,
        None => {
            let repository = repository(&git, env, arguments.repository.as_deref())?;
            let pull_request = pull_request(&git, &repository, arguments)?;
            (repository, pull_request)
        }
    };
    let timeout = arguments.options.timeout.min(MAX_TIMEOUT);
    Ok(Watch {
        api_base: api_base(&repository.host, env)?,
        repository,
        pull_request,
        sha: arguments.sha.as_deref().map(|revision| commit(&git, revision)).transpose()?,
        last_push: git.branch().and_then(|branch| git.last_push(&branch)),
        options: arguments.options,
        deadline: unix_ms() + timeout.as_millis() as i64,
    })
}

/// Where a checkout's branch is pushed, and where its pull request is opened.
#[derive(Clone, Debug)]
pub struct Destination {
    /// The name of the git remote.
    pub remote: String,
    /// Who owns that remote, which may be a fork.
    pub owner: String,
    pub repository: Repository,
    pub api_base: String,
}

/// Asks git, never the network.
pub fn destination(folder: &Path, env: &Env) -> Result<Destination, Refusal> {
    let git = Git::new(folder, env);
    let fix = "add one with \"git remote add\", or set GH_HOST for Enterprise Server";
    let no_remote = || Refusal::bad_request(format!("no git remote here is on a known GitHub; {fix}"));
    let repository = repository(&git, env, None).map_err(|_| no_remote())?;
    let branch = git.branch().ok_or_else(|| Refusal::bad_request("no branch is checked out; switch to one"))?;
    let mut names = [branch.remote].into_iter().chain(git.remotes().iter().map(|remote| remote.name.clone()));
    let (owner, remote) = names.find_map(|name| git.owner_of(&name).zip(Some(name))).ok_or_else(no_remote)?;
    Ok(Destination { remote, owner, api_base: api_base(&repository.host, env)?, repository })
}

fn variable<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

fn repository(git: &Git, env: &Env, named: Option<&str>) -> Result<Repository, Refusal> {
    let chosen_host = variable(env, "GH_HOST").map(address::host);
    // A remote may be on any forge, and only a GitHub may be sent a token.
    let is_github = |host: &str| {
        address::is_cloud(host)
            || chosen_host.as_deref() == Some(host)
            || variable(env, "GITHUB_API_URL").is_some()
            || token::gh_is_logged_in(host, env)
    };
    let mut remotes = git.remotes().iter().map(|remote| &remote.base);
    if let Some(named) = named.or(variable(env, "GH_REPO")) {
        let cloned = remotes.find(|remote| remote.to_string().eq_ignore_ascii_case(named) && is_github(&remote.host));
        let host = chosen_host.as_deref().or(cloned.map(|remote| &*remote.host)).unwrap_or(address::GITHUB);
        let wrong = || Refusal::bad_request("name the repository as OWNER/NAME or HOST/OWNER/NAME");
        return address::named(named, host).ok_or_else(wrong);
    }
    let chosen = remotes.clone().find(|remote| Some(&remote.host) == chosen_host.as_ref());
    let found = chosen.or_else(|| remotes.clone().find(|remote| address::is_cloud(&remote.host)));
    found.or_else(|| remotes.find(|remote| is_github(&remote.host))).cloned().ok_or_else(|| {
        Refusal::bad_request(
            "no git remote here is on a known GitHub; pass --repo OWNER/NAME, or set GH_HOST for Enterprise Server",
        )
    })
}

fn pull_request(git: &Git, repository: &Repository, arguments: &Arguments) -> Result<Option<PullRequest>, Refusal> {
    let from_branch = |name: &str, fork: Option<String>, optional| {
        let mut owners: Vec<_> = fork.into_iter().chain([repository.owner.clone()]).collect();
        owners.dedup();
        PullRequest::Branch { name: name.into(), owners, optional }
    };
    if let Some(text) = &arguments.pull_request {
        return Ok(Some(match (text.trim_start_matches('#').parse(), text.split_once(':')) {
            _ if text.is_empty() || text.ends_with(':') => return Err(Refusal::bad_request("the branch has no name")),
            (Ok(number), _) => PullRequest::Number(number),
            (_, Some((owner, name))) => {
                PullRequest::Branch { name: name.into(), owners: vec![owner.into()], optional: false }
            }
            _ => from_branch(text, git.owner_of("origin"), false),
        }));
    }
    let optional = arguments.sha.is_some();
    match git.branch() {
        Some(git::Branch { pull_request: Some(number), .. }) => Ok(Some(PullRequest::Number(number))),
        Some(branch) => Ok(Some(from_branch(&branch.name, git.owner_of(&branch.remote), optional))),
        None if optional => Ok(None),
        None => Err(Refusal::bad_request("no branch is checked out here; name a pull request, or a commit with --sha")),
    }
}

fn commit(git: &Git, revision: &str) -> Result<String, Refusal> {
    let known = if is_full_sha(revision) { None } else { git.commit(revision) };
    let digits = (revision.len() >= MIN_SHA_DIGITS && is_hex(revision)).then(|| revision.to_lowercase());
    known.or(digits).ok_or_else(|| Refusal::bad_request("--sha names no commit; give its full SHA"))
}

fn api_base(host: &str, env: &Env) -> Result<String, Refusal> {
    let base = variable(env, "GITHUB_API_URL").map_or_else(|| address::api_base(host), String::from);
    let is_safe = |url: &Url| {
        let private = url.scheme() == "https" || url.scheme() == "http" && http::is_loopback(url);
        private && url.username().is_empty() && url.password().is_none()
    };
    Url::parse(&base).ok().filter(is_safe).map(String::from).ok_or_else(|| {
        Refusal::bad_request("GITHUB_API_URL must be an https URL, or an http one on loopback, without credentials")
    })
}

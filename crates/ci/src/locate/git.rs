//! What the clone knows.

use std::{cell::OnceCell, path::Path};

use super::{Env, address, program};
use crate::{LastPush, Repository};

const PREFERRED_REMOTES: [&str; 3] = ["upstream", "github", "origin"];
const REMEMBERED_PUSHES: &str = "20";

pub struct Git<'a> {
    folder: &'a Path,
    env: &'a Env,
    remotes: OnceCell<Vec<Remote>>,
}

pub struct Remote {
    pub name: String,
    owner: String,
    /// Where its pull requests are: itself, unless `gh repo set-default` named another.
    pub base: Repository,
    is_default: bool,
}

/// The current branch, as the remote that it is pushed to knows it.
pub struct Branch {
    pub name: String,
    pub remote: String,
    /// Set by `gh pr checkout`.
    pub pull_request: Option<u64>,
}

impl<'a> Git<'a> {
    pub fn new(folder: &'a Path, env: &'a Env) -> Self {
        Self { folder, env, remotes: OnceCell::new() }
    }

    /// In gh's order of preference.
    pub fn remotes(&self) -> &[Remote] {
        self.remotes.get_or_init(|| {
            let names = self.ask(&["remote"]).unwrap_or_default();
            let mut remotes: Vec<_> = names.lines().filter_map(|name| self.remote(name)).collect();
            let rank = |name: &str| PREFERRED_REMOTES.iter().position(|it| *it == name).unwrap_or(usize::MAX);
            remotes.sort_by_key(|remote| (!remote.is_default, rank(&remote.name)));
            remotes
        })
    }

    /// The owner of a remote that is given by its name or by its address.
    pub fn owner_of(&self, remote: &str) -> Option<String> {
        let named = self.remotes().iter().find(|known| known.name == remote).map(|known| known.owner.clone());
        named.or_else(|| Some(address::remote(remote)?.owner))
    }

    pub fn branch(&self) -> Option<Branch> {
        let local = self.ask(&["branch", "--show-current"])?;
        let setting = |key: &str| self.ask(&["config", &format!("branch.{local}.{key}")]);
        let remote = setting("pushRemote").or_else(|| self.ask(&["config", "remote.pushDefault"]));
        let remote = remote.or_else(|| setting("remote")).filter(|remote| remote != ".").unwrap_or("origin".into());
        let pushed = self.ask(&["rev-parse", "--symbolic-full-name", "@{push}"]).unwrap_or_default();
        let name = pushed.strip_prefix(&format!("refs/remotes/{remote}/")).unwrap_or(&local).into();
        let merge = setting("merge").unwrap_or_default();
        let pull_request = merge.strip_prefix("refs/pull/").and_then(|rest| rest.strip_suffix("/head")?.parse().ok());
        Some(Branch { name, remote, pull_request })
    }

    pub fn last_push(&self, branch: &Branch) -> Option<LastPush> {
        let tracking = format!("refs/remotes/{}/{}", branch.remote, branch.name);
        let history = self.ask(&["log", "--walk-reflogs", "-n", REMEMBERED_PUSHES, "--format=%H", &tracking, "--"])?;
        // A clone logs no entry of its own, so the commit that the first push replaced is not in the history.
        let mut shas = history.lines().map(String::from).chain(self.commit(&format!("{tracking}@{{1}}")));
        Some(LastPush { branch: branch.name.clone(), sha: shas.next()?, replaced: shas.collect() })
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    fn remote(&self, name: &str) -> Option<Remote> {
        let setting = |key: &str| self.ask(&["config", &format!("remote.{name}.{key}")]);
        // `insteadOf` may turn a shorthand into an address, or an address into a local mirror.
        let urls = self.ask(&["remote", "get-url", "--", name]).into_iter().chain(setting("url"));
        let (url, mut own) = urls.into_iter().find_map(|url| address::remote(&url).map(|own| (url, own)))?;
        if !url.starts_with("http") && !address::is_cloud(&own.host) {
            own.host = self.behind_ssh_alias(&own.host).unwrap_or(own.host);
        }
        let default = setting("gh-resolved");
        let base = default.as_ref().and_then(|default| address::named(default, &own.host));
        Some(Remote {
            name: name.into(),
            owner: own.owner.clone(),
            base: base.unwrap_or(own),
            is_default: default.is_some(),
        })
    }

    /// `ssh -G` prints its settings and connects to nothing.
    fn behind_ssh_alias(&self, alias: &str) -> Option<String> {
        let settings = program::output("ssh", &["-G", "--", alias], self.folder, self.env)?;
        settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(address::host)
    }

    fn ask(&self, args: &[&str]) -> Option<String> {
        program::output("git", args, self.folder, self.env)
    }
}

//! Moving a branch forward to a finished merge, wherever it is checked out.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use sayso_protocol::{ErrorCode, Refusal};

use super::{check_nothing_is_under_way, named};
use crate::workspace::{Git, status};

const REBASED_BRANCH: [&str; 2] = ["rebase-merge/head-name", "rebase-apply/head-name"];

/// Gives git in the checkout that is on the branch, if one is. It refuses if the branch is in the middle of something.
pub async fn checkout_of(git: &Git, branch: &str) -> Result<Option<Git>> {
    let (reference, shared) = (format!("refs/heads/{branch}"), git.shared_folder().await?);
    let linked = fs::read_dir(shared.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
    for own in linked.chain([shared.clone()]) {
        let is_rebased = |name: &&str| fs::read_to_string(own.join(name)).is_ok_and(|it| it.trim() == reference);
        ensure!(!REBASED_BRANCH.iter().any(is_rebased), "a rebase of {branch} is under way; finish or abort it");
    }
    let listed = git.text(&["worktree", "list", "--porcelain"]).await?;
    let on_branch =
        listed.split("\n\n").filter(|it| it.lines().any(|it| it.strip_prefix("branch ") == Some(&reference)));
    let folders = on_branch.filter_map(|entry| entry.lines().next()?.strip_prefix("worktree ")).map(Path::new);
    let folders: Vec<_> = folders.filter(|folder| folder.exists()).collect();
    ensure!(folders.len() < 2, "{branch} is checked out more than once ({}); leave it in one", named(&folders));
    let Some(folder) = folders.first() else { return Ok(None) };
    // For a submodule or a separate git folder, git lists that folder in place of the checkout.
    let checkout = git.within(git.within(folder).text(&["rev-parse", "--show-toplevel"]).await?);
    check_nothing_is_under_way(&checkout).await.map(|()| Some(checkout))
}

/// Moves the branch from one commit to a later one, or changes nothing.
pub async fn land(git: &Git, branch: &str, from: &str, to: &str, why: &str) -> Result<()> {
    let moved = format!("{branch} has moved meanwhile; try again");
    let Some(checkout) = checkout_of(git, branch).await? else {
        return git.act(&["update-ref", "-m", why, &format!("refs/heads/{branch}"), to, from]).await;
    };
    // Git guards edits itself, but would bring back a file that the user has deleted.
    let uncommitted = status::letters(&checkout, &["--untracked-files=all"]).await?.into_iter().map(|(_, path)| path);
    let in_the_way = overlap(&uncommitted.collect(), &git.differing(from, to).await?);
    if !in_the_way.is_empty() {
        let (paths, folder) = (named(&in_the_way), checkout.folder.display());
        let message =
            format!("nothing was merged: you have uncommitted work in {paths} in {folder}; commit or stash it");
        bail!(Refusal::new(ErrorCode::UnsavedWork, message));
    }
    ensure!(checkout.commit("HEAD").await.context(moved.clone())? == from, moved);
    // The branch's own merge options could ask for a squash or a stash.
    let checkout =
        checkout.with_variable("GIT_REFLOG_ACTION", why).with_setting(format!("branch.{branch}.mergeOptions="));
    let forward =
        ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"];
    checkout.act(&[&forward[..], &[to]].concat()).await
}

/// Gives the user's paths that are, hold or lie in one that the merge changes.
fn overlap(users: &BTreeSet<PathBuf>, merged: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let holds_one = |path: &PathBuf| merged.range(path.clone()..).next().is_some_and(|it| it.starts_with(path));
    users.iter().filter(|path| holds_one(path) || path.ancestors().any(|it| merged.contains(it))).cloned().collect()
}

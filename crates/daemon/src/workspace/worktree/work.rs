//! Finding and naming the work that would be lost with a worktree.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sayso_protocol::Worktree;
use tokio::task::block_in_place;

use super::{
    commits,
    copies::Copies,
    rebuildable::Contents,
    submodules,
    survey::{is_repository, survey},
};
use crate::workspace::{
    git::{Git, Tracked},
    status::letters,
};

/// How many paths of one kind a refusal names.
const MAX_NAMED: usize = 10;
/// Each of these, in git's own folder, may hold edits that were put aside.
const UNFINISHED: [(&str, &str); 3] =
    [("rebase-merge", "rebase"), ("rebase-apply", "rebase"), ("MERGE_AUTOSTASH", "merge")];

/// Gives a phrase for each kind of work, such as "1 ignored file with data (dev.db)".
pub async fn at_risk(git: &Git, repository: Option<&Git>, worktree: &Worktree) -> Result<Vec<String>> {
    let Worktree { path, branch, repository: origin, .. } = worktree;
    let (top, mut work, mut tips) = (Path::new(path), Vec::new(), vec![format!("refs/heads/{branch}")]);
    let mut history = repository.cloned();
    if top.exists() {
        let git = git.within(top);
        let copies = Copies::recall(&git, origin.as_ref()).await?;
        let mut search = Search { top, copies, repositories: Vec::new() };
        work = search.files(&git, Contents::Unknown).await?;
        while let Some((folder, within)) = search.repositories.pop() {
            let name = folder.strip_prefix(top)?.display();
            let found = search.nested(&folder, within).await.with_context(|| format!("cannot read {name}"))?;
            work.extend((!found.is_empty()).then(|| format!("the repository {name}, with {}", found.join(" and "))));
        }
        for (name, number) in submodules::put_away(&git).await? {
            work.extend(
                count(number, "unpushed commit").map(|commits| format!("the submodule {name}, with {commits}")),
            );
        }
        tips.extend(commits::private_tips(&git).await);
        // A merge driver of the repository's could call any merge clean.
        let reading = Git::for_reading(top).await?.context("git finds no repository there")?;
        history = Some(reading.with_variable("GIT_DIR", git.shared_folder().await?));
    }
    if let Some(history) = history {
        let head = history.words(&["rev-parse", "--verify", "HEAD"]).await.pop();
        let kept = head.as_deref().into_iter().chain(["--exclude", branch, "--branches", "--tags", "--remotes"]);
        work.extend(count(commits::unmerged(&history, &tips, &kept.collect::<Vec<_>>()).await?, "unmerged commit"));
    }
    Ok(work)
}

struct Search<'a> {
    top: &'a Path,
    copies: Copies,
    /// The nested repositories that are still to be searched.
    repositories: Vec<(PathBuf, Contents)>,
}

impl Search<'_> {
    /// Describes the work in the files of the checkout in which `git` runs.
    async fn files(&mut self, git: &Git, within: Contents) -> Result<Vec<String>> {
        let (folder, tracked) = (&git.folder, git.tracked().await?);
        let (mut changed, mut untracked, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
        for (code, path) in letters(git, &["--untracked-files=all", "--ignored=matching"]).await? {
            match &code {
                b"!!" => ignored.push(path),
                // The rule that ignores a copy may be one that was not committed.
                b"??" if self.copies.has(&path) && self.copies.is_spare(&folder.join(&path)) => {}
                b"??" => untracked.push(folder.join(path)),
                _ => changed.push(folder.join(path)),
            }
        }
        // Git's status says nothing of what lies in the folder of a submodule that is not checked out.
        let submodules = tracked.iter().filter(|it| it.is_submodule && folder.join(&it.path).is_dir());
        ignored.extend(submodules.map(|it| it.path.clone()));
        let found = block_in_place(|| survey(folder, within, &ignored, &tracked, &self.copies))?;
        self.repositories.extend(found.repositories);
        self.repositories.extend(untracked.iter().filter(|it| is_repository(it)).map(|it| (it.clone(), within)));
        let own_folder = git.own_folder().await?;
        let unfinished = UNFINISHED.iter().find(|(name, _)| own_folder.join(name).exists());
        let kinds = [
            self.named(changed, "uncommitted change", ""),
            self.named(untracked, "untracked file", ""),
            self.named(unwatched_edits(git, &tracked).await?, "edit", " under skip-worktree or assume-unchanged"),
            self.named(found.data, "ignored file", " with data that is nowhere else"),
            unfinished.map(|(_, what)| format!("an unfinished {what}")),
        ];
        Ok(kinds.into_iter().flatten().collect())
    }

    /// Describes the work in a repository inside the worktree.
    async fn nested(&mut self, folder: &Path, within: Contents) -> Result<Vec<String>> {
        let git = Git::for_reading(folder).await?.filter(|git| git.folder == folder).context("it is damaged")?;
        let mut work = self.files(&git, within).await?;
        let (own, shared) = (git.own_folder().await?, git.shared_folder().await?);
        if submodules::was_filled(&own) {
            work.extend(count(submodules::unpushed(&git, &own).await?, "unpushed commit"));
            return Ok(work);
        }
        let selection: &[&str] = match within {
            // A linked worktree's branches stay with its repository.
            _ if own != shared => &["HEAD", "--not", "--branches", "--tags", "--remotes"],
            Contents::Unknown => &["--all", "--not", "--remotes"],
            // An installer may fetch only one tag or commit.
            Contents::Output | Contents::Installed => &["--all", "--not", "--remotes", "--tags", "FETCH_HEAD"],
        };
        let unpushed = git.text(&[&["rev-list", "--count", "--ignore-missing"], selection, &["--"]].concat()).await?;
        work.extend(count(unpushed.parse()?, "unpushed commit"));
        Ok(work)
    }

    /// Names the paths nearest to the top first, so that one full folder does not crowd out an `.env`.
    fn named(&self, mut paths: Vec<PathBuf>, thing: &str, which: &str) -> Option<String> {
        paths.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        let names =
            paths.iter().take(MAX_NAMED).map(|path| path.strip_prefix(self.top).unwrap_or(path).to_string_lossy());
        let more = if paths.len() > MAX_NAMED { ", …" } else { "" };
        Some(format!("{}{which} ({}{more})", count(paths.len(), thing)?, names.collect::<Vec<_>>().join(", ")))
    }
}

/// Finds the edits to files that git was told not to look at, with a fresh index in which nothing says so.
async fn unwatched_edits(git: &Git, tracked: &[Tracked]) -> Result<Vec<PathBuf>> {
    // A sparse checkout marks the files that it leaves out in the same way.
    let is_there = |path: &&PathBuf| git.folder.join(path).symlink_metadata().is_ok();
    let unwatched: HashSet<_> =
        tracked.iter().filter(|it| it.is_unwatched).map(|it| &it.path).filter(is_there).collect();
    if unwatched.is_empty() {
        return Ok(Vec::new());
    }
    let scratch = tempfile::tempdir()?;
    let fresh = git.clone().with_variable("GIT_INDEX_FILE", scratch.path().join("index"));
    fresh.text(&["-c", "core.ignoreStat=false", "read-tree", "--no-sparse-checkout", "HEAD"]).await?;
    let edited = letters(&fresh, &["--untracked-files=no"]).await?.into_iter().map(|(_, path)| path);
    Ok(edited.filter(|path| unwatched.contains(path)).map(|path| git.folder.join(path)).collect())
}

fn count(number: usize, thing: &str) -> Option<String> {
    (number > 0).then(|| format!("{number} {thing}{}", if number == 1 { "" } else { "s" }))
}

//! A checkout in which a merge is made, so that a conflict or a failing hook changes nothing anywhere else.
//!
//! It shares the repository's objects as a worktree does. Git does not list it, so a crash leaves nothing to prune.

use std::{
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::Path,
};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use super::Act;
use crate::workspace::{Content, Git};

/// The hooks that can stop or reword a commit. Those that follow a merge run where it lands.
const HOOKS: [&str; 4] = ["pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg"];
const SETTINGS: [&str; 5] = [
    "rerere.enabled=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
];
/// Git says this when a hook refuses, but the trial is thrown away and leaves no merge to complete.
const FALSE_ADVICE: &str = "Not committing merge; use 'git commit' to complete the merge.";

pub struct Trial {
    git: Git,
    folder: TempDir,
    /// Its git folder lies in the repository's, since the user's name and key may be set by `includeIf "gitdir:…"`.
    _own: TempDir,
}

pub enum Outcome {
    Commit(String),
    Conflicts(Vec<String>),
}

impl Trial {
    pub async fn at(commit: &str, act: &Act<'_>) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("merge-").tempdir_in(&act.task.folder)?;
        let _own = tempfile::Builder::new().prefix("sayso-merge-").tempdir_in(act.task.git.own_folder().await?)?;
        let (own, [tree, hooks]) = (_own.path(), ["tree", "hooks"].map(|name| folder.path().join(name)));
        [&tree, &hooks].into_iter().try_for_each(fs::create_dir)?;
        fs::write(own.join("HEAD"), format!("{commit}\n"))?;
        fs::write(own.join("commondir"), act.task.repository().await?.as_os_str().as_bytes())?;
        fs::write(tree.join(".git"), [b"gitdir: ", own.as_os_str().as_bytes()].concat())?;
        for name in HOOKS {
            pass_on(&hooks.join(name), &act.hooks.join(name))?;
        }
        let git = SETTINGS.into_iter().fold(act.git.within(&tree), Git::with_setting);
        let git = git.with_setting(format!("core.hooksPath={}", hooks.display()));
        git.act(&["read-tree", "--reset", "-u", commit]).await.context("cannot check out the base")?;
        // The hooks need what is installed in the worktree, such as node_modules.
        let ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        for path in act.task.git.paths(&ignored).await? {
            let _ = symlink(act.task.git.folder.join(&path), tree.join(path.components().as_path()));
        }
        Ok(Self { git, folder, _own })
    }

    pub async fn merge(&self, tip: &str, squash: bool, message: &str) -> Result<Outcome> {
        let file = self.folder.path().join("message").to_string_lossy().into_owned();
        fs::write(&file, message)?;
        let merged = match squash {
            true => self.git.act(&["merge", "--quiet", "--no-autostash", "--ff", "--squash", tip]).await,
            false => {
                self.git.act(&["merge", "--quiet", "--no-autostash", "--no-ff", "--no-edit", "-F", &file, tip]).await
            }
        };
        let conflicts = self.git.paths(&["diff-files", "-z", "--name-only", "--diff-filter=U"]).await?;
        if !conflicts.is_empty() {
            return Ok(Outcome::Conflicts(conflicts.iter().map(|path| path.to_string_lossy().into()).collect()));
        }
        merged.map_err(|error| anyhow!(format!("{error:#}").replace(FALSE_ADVICE, "").trim_end().to_string()))?;
        if squash {
            self.git.act(&["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file", &file]).await?;
        }
        self.git.commit("HEAD").await.map(Outcome::Commit).context("git made no commit")
    }
}

/// Writes a hook that runs the user's, if git would. A link would not do, since a hook may look beside itself.
fn pass_on(hook: &Path, users: &Path) -> Result<()> {
    if rustix::fs::access(users, rustix::fs::Access::EXEC_OK).is_err() {
        return Ok(());
    }
    let users = users.to_string_lossy();
    let script = format!("#!/bin/sh\nunset GIT_CONFIG_PARAMETERS\nexec {} \"$@\"\n", shlex::try_quote(&users)?);
    Ok(Content::File { bytes: script.into(), mode: 0o700 }.write(hook)?)
}

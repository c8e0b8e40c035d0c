//! Filling a new worktree's submodules, and finding the commits that only they have.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::workspace::git::Git;

/// It lies in a submodule's git folder, and lists the commits that the submodule came with.
const RECORD: &str = "sayso-cloned";

/// Checks out every submodule, from the checkout `from` if that has it. It says what could not be filled.
pub async fn fill(git: &Git, from: &Path) -> Vec<String> {
    let (mut troubles, mut checkouts) = (Vec::new(), vec![(git.clone(), from.to_path_buf())]);
    while let Some((git, from)) = checkouts.pop() {
        for (name, path) in declared(&git).await {
            match fill_one(&git, &name, &path, &from.join(&path)).await {
                Ok(inner) => checkouts.extend(inner.map(|inner| (inner, from.join(&path)))),
                Err(error) => troubles.push(format!("the submodule {path} is empty: {error:#}")),
            }
        }
    }
    troubles
}

/// Gives each submodule's name and path.
async fn declared(git: &Git) -> Vec<(String, String)> {
    if !git.folder.join(".gitmodules").is_file() {
        return Vec::new();
    }
    let tracked = git.tracked().await.unwrap_or_default();
    let listed =
        git.entries(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]).await;
    let read = |entry: &Vec<u8>| {
        let (key, path) = str::from_utf8(entry).ok()?.split_once('\n')?;
        tracked.iter().find(|it| it.is_submodule && it.path == Path::new(path))?;
        Some((key.strip_prefix("submodule.")?.strip_suffix(".path")?.into(), path.into()))
    };
    listed.unwrap_or_default().iter().filter_map(read).collect()
}

/// Gives git in the submodule, unless its settings say that it is not to be checked out.
async fn fill_one(git: &Git, name: &str, path: &str, original: &Path) -> Result<Option<Git>> {
    let (inner, has_original) = (git.within(git.folder.join(path)), original.join(".git").exists());
    // With the address below in force, git would not write down the real one.
    git.act(&["--literal-pathspecs", "submodule", "--quiet", "init", "--", path]).await?;
    let update = ["--literal-pathspecs", "submodule", "--quiet", "update", "--", path];
    // A clone of the user's own checkout needs no network, and has the commits that they have not pushed.
    let local = git.clone().with_setting("protocol.file.allow=always");
    let local = local.with_setting(format!("submodule.{name}.url={}", original.display()));
    let is_copied = has_original && local.act(&update).await.is_ok();
    if has_original
        && inner.folder.join(".git").exists()
        && let Ok(url) = git.within(original).text(&["config", "remote.origin.url"]).await
    {
        inner.text(&["config", "remote.origin.url", &url]).await?;
    }
    if !is_copied {
        git.act(&update).await?;
    }
    if !inner.folder.join(".git").exists() {
        return Ok(None);
    }
    let commits = inner.bytes(&["rev-parse", "HEAD", "--all"]).await?;
    fs::write(inner.own_folder().await?.join(RECORD), commits).context("cannot note its commits")?;
    Ok(Some(inner))
}

pub fn was_filled(git_folder: &Path) -> bool {
    git_folder.join(RECORD).exists()
}

/// Counts the commits that a submodule did not come with, and that none of its remotes has.
pub async fn unpushed(git: &Git, git_folder: &Path) -> Result<usize> {
    let cloned = fs::read_to_string(git_folder.join(RECORD)).unwrap_or_default();
    let excluded: String = cloned.lines().map(|commit| format!("^{commit}\n")).collect();
    let count = ["rev-list", "--count", "--ignore-missing", "--stdin", "--all", "--not", "--remotes", "--"];
    Ok(String::from_utf8(git.feed(&count, excluded.as_bytes()).await?)?.trim().parse()?)
}

/// Counts the unpushed commits of each submodule that is no longer checked out. Its git folder goes with the worktree.
pub async fn put_away(git: &Git) -> Result<Vec<(String, usize)>> {
    let modules = git.own_folder().await?.join("modules");
    let (mut found, mut folders) = (Vec::new(), vec![modules.clone()]);
    while let Some(folder) = folders.pop() {
        if !folder.join("HEAD").is_file() {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            folders.extend(entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path()));
            continue;
        }
        let inner = git.clone().with_variable("GIT_DIR", &folder).with_variable("GIT_WORK_TREE", &git.folder);
        let checkout = inner.text(&["config", "core.worktree"]).await.map(PathBuf::from);
        if !checkout.is_ok_and(|checkout| folder.join(checkout).join(".git").exists()) {
            found.push((folder.strip_prefix(&modules)?.display().to_string(), unpushed(&inner, &folder).await?));
        }
        folders.push(folder.join("modules"));
    }
    Ok(found)
}

//! Counting the commits that only a worktree has. Those whose changes were squashed or rebased in do not count.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::workspace::git::Git;

/// How many later commits are tried as the one that took a branch's changes in.
const MAX_CANDIDATES: usize = 100;
/// How many of the branch's files are named in the search for those commits.
const MAX_SEARCHED_PATHS: usize = 200;

/// Gives the commits that only this checkout knows: its `HEAD`, its own refs, and each detached `HEAD` that it left.
pub async fn private_tips(git: &Git) -> Vec<String> {
    let mut tips = git.words(&["rev-parse", "--verify", "HEAD"]).await;
    tips.extend(git.words(&["for-each-ref", "--format=%(objectname)", "refs/worktree"]).await);
    let moves = git.text(&["log", "--walk-reflogs", "--format=%gs", "HEAD", "--"]).await.unwrap_or_default();
    let left = moves.lines().filter_map(|line| line.strip_prefix("checkout: moving from ")?.split(' ').next());
    tips.extend(
        left.filter(|name| name.len() >= 40 && name.bytes().all(|it| it.is_ascii_hexdigit())).map(String::from),
    );
    tips
}

/// Counts the commits behind `tips` that are not behind the refs which `kept` selects, nor taken in by those.
pub async fn unmerged(git: &Git, tips: &[String], kept: &[&str]) -> Result<usize> {
    let mut lost = BTreeSet::new();
    for tip in BTreeSet::from_iter(tips) {
        let own = [&["--ignore-missing", tip, "--not"], kept, &["--"]].concat();
        let commits = git.text(&[&["rev-list"], &own[..]].concat()).await?;
        if !commits.is_empty() && !was_taken_in(git, tip, &own, kept).await.unwrap_or(false) {
            lost.extend(commits.lines().map(String::from));
        }
    }
    Ok(lost.len())
}

/// Says whether a kept commit, made since the last of the tip's `own`, has all that those changed.
async fn was_taken_in(git: &Git, tip: &str, own: &[&str], kept: &[&str]) -> Result<bool> {
    let log =
        async |options: &[&str]| git.entries(&[&["log", "-z", "--no-show-signature"], options, own].concat()).await;
    let touched = log(&["--format=", "--name-only", "--no-renames"]).await?;
    let Some(last) = log(&["--format=%ct", "--no-merges", "-1"]).await?.pop() else { return Ok(false) };
    let since = format!("--max-age={}", String::from_utf8(last)?);
    let paths =
        touched.iter().take(MAX_SEARCHED_PATHS).map(|path| format!(":(top,literal){}", String::from_utf8_lossy(path)));
    let paths: Vec<_> = paths.collect();
    let mut search = [&["rev-list", "--reverse", &since], kept, &["--not", tip, "--"]].concat();
    search.extend(paths.iter().map(String::as_str));
    for candidate in git.words(&search).await.iter().take(MAX_CANDIDATES) {
        if has_changes_of(git, candidate, tip, &touched).await.unwrap_or(false) {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn has_changes_of(git: &Git, commit: &str, tip: &str, touched: &[Vec<u8>]) -> Result<bool> {
    let differing = async |from: &str| {
        let paths = git.entries(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, tip, "--"]).await;
        paths.map(BTreeSet::from_iter)
    };
    let changed = differing(&git.text(&["merge-base", commit, tip]).await?).await?;
    let different = differing(commit).await?;
    // A change that the branch took back again shows in no merge.
    if changed.is_empty() || touched.iter().any(|path| different.contains(path) && !changed.contains(path)) {
        return Ok(false);
    }
    if changed.is_disjoint(&different) {
        return Ok(true);
    }
    // Others changed the same files too. Git before 2.38 cannot try this merge, and then the commits count.
    let merged = git.text(&["merge-tree", "--write-tree", commit, tip]).await?;
    Ok(merged == git.text(&["rev-parse", &format!("{commit}^{{tree}}")]).await?)
}

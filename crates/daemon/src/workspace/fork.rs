//! Finding the commit that a session's work builds on. What it merged, pulled or rebased onto is no part of that work.

use std::collections::HashSet;

use anyhow::Result;

use super::{Git, bench::Bench, origin::Origin};

/// How many commits of others are tried as the one that a session's own build on.
const MAX_CANDIDATES: usize = 50;

pub async fn count_moves(git: &Git) -> usize {
    let counted = git.words(&["rev-list", "--walk-reflogs", "--count", "HEAD", "--"]).await;
    counted.first().and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// Gives the newest commit of the base that a worktree holds and did not make itself.
pub async fn of_worktree(git: &Git, branch: &str, base: Option<&str>, origin: Option<&Origin>) -> Option<String> {
    let start = match origin {
        Some(origin) => Some(origin.head.clone()),
        None => git.words(&["rev-list", "--walk-reflogs", &format!("refs/heads/{branch}"), "--"]).await.pop(),
    };
    let mut others = Vec::from_iter(start.clone());
    if let Some(base) = base {
        others.extend(git.tip(base).await);
        others.extend(git.commit(&format!("{base}@{{upstream}}")).await);
    }
    let args: Vec<_> = ["merge-base", "HEAD"].into_iter().chain(others.iter().map(String::as_str)).collect();
    let shared = git.words(&args).await.pop()?;
    // Once the work is merged, the base has the worktree's own commits too.
    let (own, Some(start)) = (made_here(git, 0).await, start) else { return Some(shared) };
    let since = git.words(&["rev-list", "--topo-order", &shared, "--not", &start, "--"]).await;
    let fallback = if since.is_empty() { shared } else { start };
    Some(since.into_iter().find(|commit| !own.contains(commit)).unwrap_or(fallback))
}

/// Gives the commit or the tree that a session with no worktree started from, with what it has taken in since.
pub async fn of_checkout(bench: &Bench, origin: &Origin) -> Result<String> {
    let (git, start) = (&bench.git, &origin.head);
    let since = git.words(&["rev-list", "--topo-order", "HEAD", "--not", start, "--"]).await;
    if since.is_empty() || count_moves(git).await <= origin.moves {
        return Ok(start.clone());
    }
    let own = made_here(git, origin.moves).await;
    for other in since.iter().filter(|commit| !own.contains(*commit)).take(MAX_CANDIDATES) {
        if git.words(&["rev-list", other, "--not", start, "--"]).await.iter().any(|commit| own.contains(commit)) {
            continue;
        }
        if git.is_ancestor(start, other).await || !git.is_ancestor(start, "HEAD").await {
            return Ok(other.clone());
        }
        // If the two conflict, or git is older than 2.38, they cannot be told apart.
        return Ok(git.words(&["merge-tree", "--write-tree", start, other]).await.pop().unwrap_or(start.clone()));
    }
    Ok(start.clone())
}

/// Gives the commits that were made in this checkout, after the first `skipped` entries of its reflog.
pub async fn made_here(git: &Git, skipped: usize) -> HashSet<String> {
    let log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"];
    let moves = git.text(&log).await.unwrap_or_default();
    let moves = moves.lines().rev().skip(skipped).filter_map(|line| line.split_once(' '));
    moves.filter(|(_, what)| makes_a_commit(what)).map(|(commit, _)| commit.into()).collect()
}

fn makes_a_commit(entry: &str) -> bool {
    let (action, outcome) = entry.split_once(": ").unwrap_or((entry, ""));
    let only_moves = ["checkout", "reset", "clone", "Branch", ""].contains(&action)
        || ["(start)", "(finish)", "(abort)"].iter().any(|step| action.ends_with(step));
    action.starts_with("commit") || !only_moves && !outcome.to_lowercase().starts_with("fast-forward")
}

#[test]
fn a_move_to_an_existing_commit_makes_none() {
    let made = ["commit: Fast-forward it", "commit (amend): A", "merge main: Merge made by", "pull --rebase (pick): A"];
    let moved = ["pull: Fast-forward", "checkout: moving from a to b", "rebase (start): checkout main", "reset: x", ""];
    assert!(made.into_iter().all(makes_a_commit) && !moved.into_iter().any(makes_a_commit));
}

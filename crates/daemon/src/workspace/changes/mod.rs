//! What has changed in a session's checkout.

mod patch;

use std::{
    ffi::OsStr,
    fs::File,
    io::Read,
    os::unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use rustix::fs::OFlags;
use sayso_protocol::{ChangedFile, Changes, ErrorCode, FileStatus, Refusal, Session, Worktree};
use tokio::sync::Semaphore;

use super::git::{Git, MAX_OUTPUT_BYTES};

const MAX_FILES: usize = 2000;
/// For all files together.
const MAX_DIFF_BYTES: usize = 8 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_AT_ONCE: usize = 2;
/// Plumbing, which leaves the index alone. Looking into a submodule would run git under that one's config.
const DIFF: [&str; 6] =
    ["diff-index", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

pub async fn of(session: &Session) -> Result<Changes, Refusal> {
    let slow = || format!("git took more than {} s in {}; run it there", TIME_LIMIT.as_secs(), session.cwd);
    let changes = tokio::time::timeout(TIME_LIMIT, read(session)).await;
    changes.map_err(|_| Refusal::new(ErrorCode::Timeout, slow()))?.map_err(Refusal::internal)
}

async fn read(session: &Session) -> Result<Changes> {
    static TURNS: Semaphore = Semaphore::const_new(MAX_AT_ONCE);
    let _turn = TURNS.acquire().await?;
    let Some(git) = Git::for_reading(session.cwd.as_ref()).await? else { return Ok(Changes::default()) };
    let base = base(&git, session.worktree.as_ref()).await.context("git finds nothing to compare with")?;
    let patch = git.first_bytes(&[&DIFF[..], &[&base, "--"]].concat()).await?;
    let untracked = git.first_bytes(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
    Ok(tokio::task::spawn_blocking(move || gather(&git.folder, &patch, &untracked)).await?)
}

async fn base(git: &Git, worktree: Option<&Worktree>) -> Option<String> {
    if let Some(Worktree { branch, repository, .. }) = worktree {
        let created_at = git.words(&["rev-list", "--walk-reflogs", &format!("refs/heads/{branch}"), "--"]).await.pop();
        // After a rebase it branches from a later commit.
        let origin = git.words(&["-C", repository, "rev-parse", "--verify", "HEAD"]).await.pop();
        let args: Vec<_> =
            ["merge-base", "HEAD"].into_iter().chain(created_at.as_deref()).chain(origin.as_deref()).collect();
        if let Some(fork) = git.words(&args).await.pop() {
            return Some(fork);
        }
    }
    match git.words(&["rev-parse", "--verify", "HEAD"]).await.pop() {
        // Before the first commit, the empty tree.
        None => git.words(&["hash-object", "-t", "tree", "--stdin"]).await.pop(),
        head => head,
    }
}

fn gather(top: &Path, patch: &[u8], untracked: &[u8]) -> Changes {
    let mut files = patch::files(&String::from_utf8_lossy(patch));
    let mut cut = patch.len() == MAX_OUTPUT_BYTES;
    if let Some(unfinished) = files.last_mut().filter(|_| cut) {
        unfinished.diff = None;
    }
    let names = untracked.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    cut |= files.len() + names.clone().count() > MAX_FILES;
    files.truncate(MAX_FILES);
    let mut room = MAX_DIFF_BYTES;
    for file in &mut files {
        cut |= !take_room(file, &mut room);
    }
    for name in names.take(MAX_FILES - files.len()) {
        let path = String::from_utf8_lossy(name).into_owned();
        let text = read_text(&top.join(OsStr::from_bytes(name)), room + 1);
        let diff = text.map(|text| patch::of_new_file(&path, &text));
        let mut file = ChangedFile { path, status: FileStatus::Untracked, diff };
        cut |= !take_room(&mut file, &mut room);
        files.push(file);
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Changes { repository: Some(top.to_string_lossy().into()), files, cut }
}

/// Drops a diff that does not fit, and then returns false.
fn take_room(file: &mut ChangedFile, room: &mut usize) -> bool {
    let fits = file.diff.take_if(|diff| diff.len() > *room).is_none();
    *room -= file.diff.as_ref().map_or(0, String::len);
    fits
}

/// As for git, a link's text is its target, and a file with a NUL is binary.
fn read_text(path: &Path, max_bytes: usize) -> Option<String> {
    if let Ok(target) = path.read_link() {
        return Some(target.to_string_lossy().into());
    }
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    let mut bytes = Vec::new();
    File::options()
        .read(true)
        .custom_flags(flags)
        .open(path)
        .ok()?
        .take(max_bytes as u64)
        .read_to_end(&mut bytes)
        .ok()?;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into())
}

//! What has changed in a session's checkout.

mod lfs;
mod patch;

use std::{
    ffi::OsStr,
    fs::File,
    io::Read,
    os::unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    path::{Path, PathBuf},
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
/// Plumbing, which leaves the index alone. Git would look into a submodule under that one's config, so it must not.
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
    let (top, mut found) = (git.folder.clone(), Found::default());
    let mut checkouts = vec![(git, base)];
    while let Some((git, base)) = checkouts.pop() {
        found.add(&git, &base, git.folder.strip_prefix(&top)?).await?;
        checkouts.extend(submodules(&git, &base).await?);
    }
    Ok(tokio::task::spawn_blocking(move || gather(&top, found)).await?)
}

/// What git says of a checkout and its submodules. Every path is from the top of the outermost.
#[derive(Default)]
struct Found {
    files: Vec<ChangedFile>,
    untracked: Vec<PathBuf>,
    cut: bool,
}

impl Found {
    async fn add(&mut self, git: &Git, base: &str, prefix: &Path) -> Result<()> {
        let patch = git.first_bytes(&[&DIFF[..], &[base, "--"]].concat()).await?;
        let mut files = patch::files(&String::from_utf8_lossy(&patch));
        if let Some(unfinished) = files.last_mut().filter(|_| patch.len() == MAX_OUTPUT_BYTES) {
            (unfinished.diff, self.cut) = (None, true);
        }
        lfs::correct(git, base, &mut files).await;
        let from_top =
            |file: ChangedFile| ChangedFile { path: prefix.join(&file.path).to_string_lossy().into(), ..file };
        self.files.extend(files.into_iter().map(from_top));
        let untracked = git.first_bytes(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
        let names = untracked.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        self.untracked.extend(names.take(MAX_FILES + 1).map(|name| prefix.join(OsStr::from_bytes(name))));
        Ok(())
    }
}

/// Gives each submodule that is checked out, with the commit that `base` has for it or else its own `HEAD`.
async fn submodules(git: &Git, base: &str) -> Result<Vec<(Git, String)>> {
    let mut found = Vec::new();
    for entry in git.tracked().await.unwrap_or_default().into_iter().filter(|it| it.is_submodule) {
        let folder = git.folder.join(&entry.path);
        let Some(inner) = Git::for_reading(&folder).await?.filter(|it| it.folder == folder) else { continue };
        let recorded = git.words(&["rev-parse", "--verify", &format!("{base}:{}", entry.path.display())]).await;
        let known = recorded.iter().map(String::as_str).chain(["HEAD"]);
        let args: Vec<_> = ["rev-list", "--no-walk=unsorted", "--ignore-missing"].into_iter().chain(known).collect();
        found.extend(inner.words(&args).await.into_iter().next().map(|base| (inner, base)));
    }
    Ok(found)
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

fn gather(top: &Path, Found { mut files, untracked, mut cut }: Found) -> Changes {
    cut |= files.len() + untracked.len() > MAX_FILES;
    files.truncate(MAX_FILES);
    let mut room = MAX_DIFF_BYTES;
    for file in &mut files {
        cut |= !take_room(file, &mut room);
    }
    for name in untracked.iter().take(MAX_FILES - files.len()) {
        let path = name.to_string_lossy().into_owned();
        let text = read_text(&top.join(name), room + 1);
        let diff = text.map(|text| patch::of_new_file(&path, &text));
        let mut file = ChangedFile::new(path, FileStatus::Untracked, diff);
        cut |= !take_room(&mut file, &mut room);
        files.push(file);
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Changes { repository: Some(top.to_string_lossy().into()), files, cut, scope: None }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::scratch::Scratch;

    async fn changes_after(script: &str) -> Vec<(String, Option<String>)> {
        let scratch = Scratch::new().await;
        scratch.run(script);
        let changes = of(&Session { cwd: scratch.worktree.path.clone(), ..Session::default() }).await.unwrap();
        changes.files.into_iter().map(|file| (file.path, file.diff)).collect()
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_file_kept_by_lfs_shows_only_if_it_differs_from_its_pointer() {
        let oid = hex::encode(<sha2::Sha256 as sha2::Digest>::digest("big\n"));
        let script = format!(
            "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:{oid}\\nsize 4\\n' | tee same.bin > other.bin
             echo '*.bin filter=lfs' > .gitattributes; git add .; git commit -qm A; echo big > same.bin; echo new > other.bin"
        );
        assert_eq!(changes_after(&script).await, [("other.bin".into(), None)]);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn work_inside_a_submodule_shows() {
        let script = "git clone -q $MAIN sub; git add sub; git commit -qm A; echo 21 >> sub/code; echo x > sub/new";
        let [(edited, Some(diff)), (new, _)] = &changes_after(script).await[..] else { panic!("two files") };
        assert!(edited == "sub/code" && diff.ends_with("+21\n") && new == "sub/new", "{edited} {diff} {new}");
    }
}

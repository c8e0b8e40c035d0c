//! What has changed in a session's checkout.

mod beginning;
mod gathering;
pub(super) mod lfs;
mod patch;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
pub use beginning::Beginning;
use sayso_protocol::{ChangeScope, ChangedFile, Changes, ErrorCode, FileStatus, Refusal};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::{
    Task,
    bench::{self, Bench},
    fork,
    git::{Git, MAX_OUTPUT_BYTES},
    origin::Origin,
    path_of,
    share::Share,
    stamp,
    status::{self, State},
};

const MAX_FILES: usize = 2000;
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_AT_ONCE: usize = 2;
const VERSION_BYTES: usize = 12;
/// Plumbing, which leaves the index alone. Git would look into a submodule under that one's config, so it must not.
const DIFF: [&str; 6] =
    ["diff-index", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

/// Gives the session's whole work, or what is uncommitted. If the first cannot be told, it gives the second.
pub async fn of(task: &Task, scope: ChangeScope) -> Result<(Changes, Beginning), Refusal> {
    let slow = || format!("git took more than {} s in {}; run it there", TIME_LIMIT.as_secs(), task.session.cwd);
    let changes = tokio::time::timeout(TIME_LIMIT, read(task, scope)).await;
    changes.map_err(|_| Refusal::new(ErrorCode::Timeout, slow()))?.map_err(Refusal::internal)
}

/// Gives a text that differs once the file, or what is shown of it, has changed.
pub fn version(top: &Path, file: &ChangedFile) -> String {
    let stamps: Vec<_> = [&file.path].into_iter().chain(&file.old_path).map(|it| stamp(&top.join(it))).collect();
    let shown = format!("{:?} {:?} {:?} {stamps:?}", file.status, file.old_path, file.diff);
    hex::encode(&Sha256::digest(shown)[..VERSION_BYTES])
}

async fn read(task: &Task, scope: ChangeScope) -> Result<(Changes, Beginning)> {
    static TURNS: Semaphore = Semaphore::const_new(MAX_AT_ONCE);
    let _turn = TURNS.acquire().await?;
    let (git, origin, is_whole) = (&task.git, task.origin.as_ref(), scope == ChangeScope::Session);
    let (mut found, mut beginning) = (Found::default(), Beginning::default());
    let fork = match task.session.worktree.as_ref().filter(|_| is_whole) {
        Some(worktree) => fork::of_worktree(git, &worktree.branch, task.base().await.as_deref(), origin).await,
        None => None,
    };
    let scope = match (fork, origin.filter(|_| is_whole && task.session.worktree.is_none())) {
        (_, Some(origin)) => found.add_share(task, origin, &mut beginning).await.map(|()| scope)?,
        (Some(fork), _) => {
            found.add_all(&git.folder, vec![(git.clone(), fork)], &mut beginning).await.map(|()| scope)?
        }
        (None, None) => {
            found.add_all(&git.folder, vec![(git.clone(), git.head_or_nothing().await?)], &mut beginning).await?;
            ChangeScope::Uncommitted
        }
    };
    let top = git.folder.clone();
    let changes = tokio::task::spawn_blocking(move || gathering::gather(&top, found)).await?;
    Ok((Changes { scope: Some(scope), ..changes }, beginning))
}

/// What git says of a checkout and its submodules. Every path is from the top of the outermost.
#[derive(Default)]
struct Found {
    files: Vec<ChangedFile>,
    untracked: Vec<PathBuf>,
    cut: bool,
}

impl Found {
    /// Adds how each checkout, with its submodules, differs from its commit.
    async fn add_all(
        &mut self,
        top: &Path,
        mut checkouts: Vec<(Git, String)>,
        beginning: &mut Beginning,
    ) -> Result<()> {
        while let Some((git, base)) = checkouts.pop() {
            self.add(&git, &base, git.folder.strip_prefix(top)?).await?;
            checkouts.extend(submodules(&git, &base).await?);
            beginning.trees.push((git, base));
        }
        Ok(())
    }

    async fn add(&mut self, git: &Git, base: &str, prefix: &Path) -> Result<()> {
        let mut files = self.diff(git, &[base]).await?;
        let untracked = git.first_bytes(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
        let names = untracked.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let mut untracked: BTreeSet<_> = names.take(MAX_FILES + 1).map(path_of).collect();
        for moved in self.moves(git, base, &files, &untracked).await? {
            files.retain(|file| Some(&file.path) != moved.old_path.as_ref());
            untracked.remove(Path::new(&moved.path));
            files.push(moved);
        }
        let from_top = |path: &str| prefix.join(path).to_string_lossy().into_owned();
        self.files.extend(files.into_iter().map(|file| ChangedFile {
            path: from_top(&file.path),
            old_path: file.old_path.as_deref().map(from_top),
            ..file
        }));
        self.untracked.extend(untracked.iter().map(|name| prefix.join(name)));
        Ok(())
    }

    /// Finds the deleted files that are there under an untracked name, as after a plain `mv`.
    async fn moves(
        &mut self,
        git: &Git,
        base: &str,
        files: &[ChangedFile],
        untracked: &BTreeSet<PathBuf>,
    ) -> Result<Vec<ChangedFile>> {
        let deleted = files.iter().filter(|file| file.status == FileStatus::Deleted);
        let deleted: BTreeSet<_> = deleted.map(|file| Path::new(&file.path)).collect();
        if deleted.is_empty() || untracked.is_empty() {
            return Ok(Vec::new());
        }
        let (bench, mut before) = tokio::try_join!(Bench::new(git), bench::listing(git, base))?;
        before.retain(|path, _| deleted.contains(path.as_path()));
        let tree = bench.set_against(&before, untracked).await?;
        self.diff(&bench.git, &["--diff-filter=R", &tree]).await
    }

    /// Adds the session's own changes to a checkout in which the user may have some too.
    async fn add_share(&mut self, task: &Task, origin: &Origin, beginning: &mut Beginning) -> Result<()> {
        let (top, states) = (&task.git.folder, status::uncommitted(&task.git).await?);
        let mut share = Share::of(task, origin, &states).await?;
        self.add_all(top, submodules(&task.git, &origin.head).await?, beginning).await?;
        let is_own = |path: &Path| task.may_have_changed(&top.join(path));
        self.files.retain(|file| is_own(file.path.as_ref()));
        self.untracked.retain(|path| is_own(path));
        self.untracked.extend(share.paths.iter().filter(|path| states.get(*path) == Some(&State::Repository)).cloned());

        self.cut |= share.paths.len() > MAX_FILES;
        share.paths = share.paths.into_iter().take(MAX_FILES).collect();
        let tree = share.bench.set_against(&share.before().await?, &share.paths).await?;
        for mut file in self.diff(&share.bench.git, &[&tree]).await? {
            if file.status == FileStatus::Added && states.get(Path::new(&file.path)) == Some(&State::Untracked) {
                file.status = FileStatus::Untracked;
            }
            self.files.push(file);
        }
        beginning.trees.insert(0, (share.bench.git.clone(), tree));
        beginning.unknown = share.unknown.iter().map(|path| top.join(path)).collect();
        beginning._bench = Some(share.bench);
        Ok(())
    }

    /// Compares the files with the tree that is the last argument.
    async fn diff(&mut self, git: &Git, args: &[&str]) -> Result<Vec<ChangedFile>> {
        let patch = git.first_bytes(&[&DIFF[..], args, &["--"]].concat()).await?;
        let mut files = patch::files(&String::from_utf8_lossy(&patch));
        if let Some(unfinished) = files.last_mut().filter(|_| patch.len() == MAX_OUTPUT_BYTES) {
            (unfinished.diff, self.cut) = (None, true);
        }
        lfs::correct(git, args.last().unwrap_or(&"HEAD"), &mut files).await;
        Ok(files)
    }
}

/// Gives each submodule that is checked out, with the commit that `base` has for it or else its own `HEAD`.
pub(super) async fn submodules(git: &Git, base: &str) -> Result<Vec<(Git, String)>> {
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

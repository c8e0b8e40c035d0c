//! All that is known of one session's work in a checkout.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use sayso_protocol::Session;
use sha2::{Digest, Sha256};

use super::{
    Content, Git,
    bench::{Listing, listing},
    hooks::{self, Hooks, Prints},
    origin::{End, Origin, made_from},
};

/// A file's time of change may lag the clock by this much.
const CLOCK_SLACK_MS: i64 = 20;

/// What was at a path before the session changed it.
#[derive(Clone, Debug, PartialEq)]
pub enum Before {
    Absent,
    Known(Content),
    /// Something was there, of which there is no copy.
    Unknown,
}

/// What the checkpoints say of a session all of whose calls have one.
#[derive(Default)]
pub struct Witness {
    /// What its calls changed, by absolute path.
    pub files: BTreeMap<PathBuf, Before>,
    /// The files that somebody else has edited since, each as its last call left it and as it is now.
    pub later_edits: BTreeMap<PathBuf, [Vec<u8>; 2]>,
    /// When its last call ended, in milliseconds since the Unix epoch.
    pub last_acted_at: i64,
}

/// The hooks and settings of git that a session may have changed.
pub struct ChangedHooks {
    pub names: Vec<String>,
    /// It differs once anything that git would run has changed again.
    pub digest: String,
}

pub struct Task {
    pub session: Session,
    /// It only reads, at the top of the checkout.
    pub(super) git: Git,
    pub(super) origin: Option<Origin>,
    pub(super) witness: Option<Witness>,
    /// The session's own folder.
    pub(super) folder: PathBuf,
}

impl Task {
    /// Gives `None` if the session's folder is in no checkout.
    pub async fn open(session: Session, folder: &Path, witness: Option<Witness>) -> Result<Option<Self>> {
        let worktree = session.worktree.as_ref().map(|worktree| Path::new(&worktree.path));
        let git = Git::for_reading(worktree.unwrap_or(session.cwd.as_ref())).await?;
        // A damaged worktree must not be taken for part of a repository above it.
        let git = git.filter(|git| worktree.is_none_or(|path| git.folder == path));
        Ok(git.map(|git| Self { session, git, origin: Origin::load(folder), witness, folder: folder.into() }))
    }

    /// Gives the folder that all checkouts of its repository share.
    pub async fn repository(&self) -> Result<PathBuf> {
        self.git.shared_folder().await
    }

    /// Gives the branch that a worktree's work goes into. For a worktree from before sayso kept that, it is the one
    /// that its repository is on.
    pub(super) async fn base(&self) -> Option<String> {
        let worktree = self.session.worktree.as_ref()?;
        match (&worktree.base, &self.origin) {
            (None, None) => self.git.within(&worktree.repository).branch().await,
            (base, _) => base.clone(),
        }
    }

    pub(super) fn end(&self) -> Option<&End> {
        self.origin.as_ref()?.end.as_ref().filter(|_| self.session.state.has_ended())
    }

    /// Says whether the session may have changed a file in a submodule, of which its origin knows nothing.
    pub(super) fn may_have_changed(&self, file: &Path) -> bool {
        if let Some(witness) = &self.witness {
            return witness.files.contains_key(file);
        }
        let lifetime = self.session.started_at..=self.session.ended_at.unwrap_or(i64::MAX);
        // Removing a file changes its folder.
        let nearest = file.ancestors().find_map(|path| path.symlink_metadata().ok());
        nearest.is_some_and(|it| lifetime.contains(&hooks::changed_at(&it)))
    }

    /// Gives git's hooks, and names those of them and of its settings that the session may have changed.
    pub(super) async fn hooks(&self) -> Result<(Hooks, ChangedHooks)> {
        let now = hooks::survey(&self.git, made_from(&self.session)).await?;
        let start = match &self.origin {
            Some(origin) => origin.hooks.clone(),
            None => self.hooks_of_repository().await.unwrap_or_default(),
        };
        let mut changed = hooks::differences(&start, &now.prints);
        if let Some(end) = self.end() {
            changed = &changed & &hooks::differences(&start, &end.hooks);
        }
        // An agent's sandbox keeps what it left running from writing outside the checkout's files.
        if let Some(Witness { last_acted_at, .. }) = self.witness {
            changed.retain(|name| now.changed_at.get(name).is_none_or(|at| *at <= last_acted_at + CLOCK_SLACK_MS));
        }
        let mut incoming = self.incoming().await?;
        incoming.retain(|path| now.would_run(path));
        changed.extend(incoming.iter().map(|path| path.to_string_lossy().into_owned()));
        // A merge runs the committed hook, which need not be the one on the disk.
        let mut committed = if incoming.is_empty() { Listing::new() } else { listing(&self.git, "HEAD").await? };
        committed.retain(|path, _| incoming.contains(path));
        let digest = hex::encode(Sha256::digest(format!("{changed:?} {:?} {committed:?}", now.prints)));
        Ok((now, ChangedHooks { names: changed.into_iter().collect(), digest }))
    }

    /// Gives the files that a merge would bring into the base. The commits say that, whatever the worktree's disk has.
    async fn incoming(&self) -> Result<BTreeSet<PathBuf>> {
        let Some(base) = self.base().await else { return Ok(BTreeSet::new()) };
        let base = format!("refs/heads/{base}");
        let Some(fork) = self.git.words(&["merge-base", &base, "HEAD"]).await.pop() else { return Ok(BTreeSet::new()) };
        let (own, lacked) = tokio::try_join!(self.git.differing(&fork, "HEAD"), self.git.differing(&base, "HEAD"))?;
        Ok(&own & &lacked)
    }

    async fn hooks_of_repository(&self) -> Option<Prints> {
        let git = Git::for_reading(made_from(&self.session)?).await.ok()??;
        Some(hooks::survey(&git, None).await.ok()?.prints)
    }
}

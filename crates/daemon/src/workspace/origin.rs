//! How a session found its checkout, and how it left it. That tells its work from the user's.
//!
//! The record lies in the session's folder, beside copies of the files that were uncommitted at the start.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use sayso_protocol::Session;
use serde::{Deserialize, Serialize};

use super::{
    Before, Content, Git, fork,
    hooks::{self, Prints},
    stamp,
    status::{self, State},
};

const RECORD: &str = "origin.json";
const COPIES: &str = "origin";
/// A session's start and end wait no longer for git.
const TIME_LIMIT: Duration = Duration::from_secs(3);
pub const MAX_COPY_BYTES: u64 = 2 << 20;
const MAX_COPIES: usize = 500;
const MAX_BYTES_OF_COPIES: usize = 32 << 20;

#[derive(Serialize, Deserialize)]
pub struct Origin {
    /// `HEAD`, or before the first commit the empty tree.
    pub head: String,
    /// How many entries the reflog of `HEAD` had.
    pub moves: usize,
    pub hooks: Prints,
    /// What was uncommitted. A copy is named by its place in this list, and a path's last entry counts.
    dirt: Vec<Dirt>,
    pub end: Option<End>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Dirt {
    path: OsString,
    /// It is empty if no file was there.
    stamp: String,
}

#[derive(Serialize, Deserialize)]
pub struct End {
    pub hooks: Prints,
    /// Every path that changed while the session ran.
    pub touched: BTreeSet<OsString>,
}

/// Records a new session's checkout. Without a record its work cannot be told from the user's, and is not committed.
pub async fn note_start(session: &Session, folder: &Path) {
    let note = async {
        let cwd = Path::new(&session.cwd);
        // A repository of the whole home folder is no project, and would hold up every start.
        let top = cwd.ancestors().find(|it| it.join(".git").exists());
        if top.is_none() || top == std::env::home_dir().as_deref() {
            return Ok(());
        }
        let git = Git::for_reading(cwd).await?.context("git finds no repository")?;
        let states =
            async { if session.worktree.is_some() { Ok(BTreeMap::new()) } else { status::uncommitted(&git).await } };
        let moves = async { Ok(fork::count_moves(&git).await) };
        let (head, moves, hooks, states) =
            tokio::try_join!(git.head_or_nothing(), moves, hooks::survey(&git, made_from(session)), states)?;
        let mut origin =
            Origin { head, moves, hooks: hooks.prints, dirt: Vec::new(), end: None, folder: folder.into() };
        tokio::task::block_in_place(|| origin.add_dirt(&git.folder, &states))?;
        origin.save()
    };
    within_limit(session, note).await;
}

/// Records what the user has changed since the session ended, so that its next run is not taken for the author.
pub async fn note_resume(session: &Session, folder: &Path) {
    let note = async {
        let Some(mut origin) = Origin::load(folder).filter(|_| session.worktree.is_none()) else { return Ok(()) };
        let Some(end) = &origin.end else { return Ok(()) };
        let git = Git::for_reading(session.cwd.as_ref()).await?.context("git finds no repository")?;
        let mut states = status::uncommitted(&git).await?;
        let changed = origin.touched(&git, &origin.head, &states).await?;
        states.retain(|path, _| changed.contains(path) && !end.touched.contains(path.as_os_str()));
        tokio::task::block_in_place(|| origin.add_dirt(&git.folder, &states))?;
        origin.save()
    };
    within_limit(session, note).await;
}

/// Records what the session has changed, so that nothing that changes later is taken for its work.
pub async fn note_end(session: &Session, folder: &Path) {
    let note = async {
        let Some(mut origin) = Origin::load(folder) else { return Ok(()) };
        if origin.end.take().is_some() {
            origin.save()?;
        }
        let git = Git::for_reading(session.cwd.as_ref()).await?.context("git finds no repository")?;
        let touched = async {
            match session.worktree {
                Some(_) => Ok(BTreeSet::new()),
                None => origin.touched(&git, &origin.head, &status::uncommitted(&git).await?).await,
            }
        };
        let (hooks, touched) = tokio::try_join!(hooks::survey(&git, made_from(session)), touched)?;
        origin.end = Some(End { hooks: hooks.prints, touched: touched.into_iter().map(Into::into).collect() });
        origin.save()
    };
    within_limit(session, note).await;
}

pub fn made_from(session: &Session) -> Option<&Path> {
    session.worktree.as_ref().map(|worktree| worktree.repository.as_ref())
}

impl Origin {
    pub fn load(folder: &Path) -> Option<Self> {
        Some(Self { folder: folder.into(), ..serde_json::from_slice(&std::fs::read(folder.join(RECORD)).ok()?).ok()? })
    }

    /// Gives the paths that may differ from the start. Of the commits, those since `base` count.
    pub async fn touched(&self, git: &Git, base: &str, states: &BTreeMap<PathBuf, State>) -> Result<BTreeSet<PathBuf>> {
        let mut paths = git.differing(base, &git.head_or_nothing().await?).await?;
        paths.extend(states.keys().cloned());
        for Dirt { path, stamp: then } in &self.dirt {
            match stamp(&git.folder.join(path)) == *then {
                true => paths.remove(Path::new(path)),
                false => paths.insert(path.into()),
            };
        }
        Ok(paths)
    }

    /// Gives what was at those of the paths that were uncommitted at the start.
    pub fn dirt_among(&self, paths: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, Before> {
        let before = |(place, dirt): (usize, &Dirt)| {
            let copy = Content::read(&self.folder.join(COPIES).join(place.to_string()), MAX_COPY_BYTES);
            let lacking = if dirt.stamp.is_empty() { Before::Absent } else { Before::Unknown };
            (dirt.path.clone().into(), copy.map_or(lacking, Before::Known))
        };
        self.dirt.iter().enumerate().filter(|(_, dirt)| paths.contains(Path::new(&dirt.path))).map(before).collect()
    }

    /// Tracked files are copied first, since a session is likeliest to change those.
    fn add_dirt(&mut self, top: &Path, states: &BTreeMap<PathBuf, State>) -> Result<()> {
        let mut paths: Vec<_> = states.iter().collect();
        paths.sort_by_key(|(path, state)| (**state == State::Untracked, path.components().count()));
        let mut room = MAX_BYTES_OF_COPIES;
        for (count, (path, _)) in paths.into_iter().enumerate() {
            let (file, copy) = (top.join(path), self.folder.join(COPIES).join(self.dirt.len().to_string()));
            self.dirt.push(Dirt { path: path.into(), stamp: stamp(&file) });
            // An attempt that was cut short may have left one.
            let _ = std::fs::remove_file(&copy);
            if let Some(content) =
                (count < MAX_COPIES && room > 0).then(|| Content::read(&file, MAX_COPY_BYTES)).flatten()
            {
                room = room.saturating_sub(if let Content::File { bytes, .. } = &content { bytes.len() } else { 0 });
                content.write(&copy)?;
            }
        }
        Ok(())
    }

    fn save(&self) -> Result<()> {
        crate::config::edit::replace(&self.folder.join(RECORD), &serde_json::to_string(self)?)
    }
}

async fn within_limit(session: &Session, note: impl Future<Output = Result<()>>) {
    if let Err(error) = tokio::time::timeout(TIME_LIMIT, note).await.context("git is too slow").and_then(|it| it) {
        tracing::info!("the checkout of session {} is not on record: {error:#}", session.id);
    }
}

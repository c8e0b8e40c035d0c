//! A session's share of the changes in a checkout that it has in common with the user.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{
    Before, Content, Task, Witness,
    bench::{self, Bench, Blob, Listing},
    fork,
    origin::Origin,
    status::State,
};

pub struct Share {
    pub bench: Bench,
    /// The commit or the tree that the work builds on.
    pub base: String,
    /// The paths that the session may have changed, from the top.
    pub paths: BTreeSet<PathBuf>,
    /// Those of them that were uncommitted at the start, or may have been staged.
    pub were_dirty: BTreeSet<PathBuf>,
    /// Those of them that held uncommitted work of which there is no copy.
    pub unknown: BTreeSet<PathBuf>,
    /// The files of `HEAD` at the start.
    start: Listing,
    /// What the session found at each path where that was not what `start` has.
    found: BTreeMap<PathBuf, Option<Blob>>,
}

impl Share {
    pub async fn of(task: &Task, origin: &Origin, states: &BTreeMap<PathBuf, State>) -> Result<Self> {
        let (git, bench) = (&task.git, Bench::new(&task.git).await?);
        let base = fork::of_checkout(&bench, origin).await?;
        let mut paths = origin.touched(&bench.git, &base, states).await?;
        match (&task.witness, task.end()) {
            (Some(witness), _) => {
                // A checkpoint does not say where a submodule's HEAD is, only that files in it changed.
                let is_changed = |path: PathBuf| {
                    witness.files.range(path.clone()..).next().is_some_and(|(it, _)| it.starts_with(path))
                };
                paths.retain(|path| is_changed(git.folder.join(path)));
            }
            (None, Some(end)) => paths.retain(|path| end.touched.contains(path.as_os_str())),
            (None, None) => {}
        }
        let mut befores = origin.dirt_among(&paths);
        let were_dirty = befores.keys().cloned().collect();
        if let Some(witness) = &task.witness {
            // A checkpoint also has what the user wrote after the start, but not in the form that a filter stores.
            for path in paths.difference(&git.filtered(&paths).await?) {
                let seen = without_sessions_work(&bench, witness, &git.folder.join(path)).await?;
                befores.extend(seen.map(|seen| (path.clone(), seen)));
            }
        }
        let (mut unknown, mut contents, mut found) = (BTreeSet::new(), BTreeMap::new(), BTreeMap::new());
        for (path, before) in befores {
            match before {
                Before::Unknown => drop(unknown.insert(path)),
                Before::Known(content) => drop(contents.insert(path, content)),
                Before::Absent => drop(found.insert(path, None)),
            }
        }
        found.extend(bench.store(&origin.head, &contents).await?.into_iter().map(|(path, blob)| (path, Some(blob))));
        let start = bench::listing(git, &origin.head).await?;
        found.retain(|path, blob| start.get(path) != blob.as_ref());
        Ok(Self { bench, base, paths, were_dirty, unknown, start, found })
    }

    /// Gives what a later commit has at a path, with the user's own uncommitted changes to it. If the commit changed
    /// the same lines, those changes have been committed.
    pub async fn with_users_changes(&self, path: &PathBuf, later: Option<&Blob>) -> Result<Option<Blob>> {
        let Some(found) = self.found.get(path) else { return Ok(later.cloned()) };
        Ok(self.bench.merge([self.start.get(path), later, found.as_ref()]).await?.unwrap_or(later.cloned()))
    }

    /// Gives each of the session's files as it would be without the session's work.
    pub async fn before(&self) -> Result<Listing> {
        let (base, mut before) = (bench::listing(&self.bench.git, &self.base).await?, Listing::new());
        for path in &self.paths {
            before.extend(self.with_users_changes(path, base.get(path)).await?.map(|blob| (path.clone(), blob)));
        }
        Ok(before)
    }
}

/// Gives a file with only the edits of others. An edit to the session's own lines cannot stand without those, so it
/// counts as the session's.
async fn without_sessions_work(bench: &Bench, witness: &Witness, file: &Path) -> Result<Option<Before>> {
    let mut before = witness.files.get(file).filter(|it| **it != Before::Unknown).cloned();
    if let Some(Before::Known(Content::File { bytes, .. })) = &mut before
        && let Some([left, now]) = witness.later_edits.get(file)
        && let Ok(edited) = bench.merge_texts([left, bytes, now], &["--ours"]).await?
    {
        *bytes = edited;
    }
    Ok(before)
}

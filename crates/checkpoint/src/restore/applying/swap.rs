//! Replacing what is at one place, by renames within its folder.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use super::{
    point::point,
    sync::sync,
    tree::{Leftovers, Tree},
};
use crate::{
    Stale, Step, Store,
    restore::{
        place::{self, Place, is_missing, kind_of},
        plan::kept_path,
    },
};

#[derive(Serialize, Deserialize)]
pub struct Swap {
    path: OsString,
    /// How its two temporary names begin.
    stem: String,
    pub old: Tree,
    pub new: Tree,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    /// The old is set aside, and the new is not yet in.
    Halfway,
    Done,
}

impl Swap {
    pub fn new(step: &Step, stem: String) -> Result<Self> {
        let mut swap = Self { path: step.path.clone().into(), stem, old: Tree::default(), new: Tree::default() };
        swap.include(step).map(|()| swap)
    }

    /// Adds a step that is at or inside this place.
    pub fn include(&mut self, step: &Step) -> Result<()> {
        let inner = step.path.strip_prefix(&self.path)?;
        let added = self.old.add(inner, &step.now).and_then(|()| self.new.add(inner, &step.wanted));
        added.with_context(|| format!("cannot put back {}", step.path.display()))
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    pub fn only_removes(&self) -> bool {
        self.new.is_nothing()
    }

    /// Saves what is to go, so that the restore can be undone.
    pub fn save_old(&self, store: &Store) -> Result<()> {
        ensure!(
            self.old.is_nothing() || self.old.is_at(self.path(), |bytes| store.keep(bytes).map(drop))?,
            self.stale()
        );
        self.old.check_control(self.path())
    }

    pub fn stage(&self, store: &Store) -> Result<()> {
        let stage = || {
            let replaced = place::stat(self.path())?.filter(|stat| kind_of(stat) == FileType::RegularFile);
            self.new.make(&self.staged(), replaced.as_ref(), store)
        };
        stage().with_context(|| format!("cannot write {}", self.path().display()))
    }

    /// Gives the paths of all that is staged.
    pub fn staged_paths(&self) -> Vec<PathBuf> {
        self.new.entries(&self.staged()).map(|(path, _)| path).collect()
    }

    /// Stages the new again if somebody has cleaned it away, as `git clean` would.
    pub fn restage(&self, store: &Store) -> Result<()> {
        if !self.only_removes() && !self.has_begun() && !holds(&self.new, &self.staged()) {
            self.delete_staged()?;
            self.stage(store)?;
            sync(&self.staged_paths())?;
        }
        Ok(())
    }

    /// Does what is left of the swap. The old is checked once it is aside, where nobody can open it any more.
    pub fn advance(&self) -> Result<()> {
        let progress = self.progress();
        if progress == Progress::Waiting && !self.old.is_nothing() {
            ensure!(self.only_removes() || exists(&self.staged()), self.stale());
            self.rename(self.path(), &self.aside())?;
            point("restore-moved-out")?;
        }
        if exists(&self.aside())
            && (progress != Progress::Done || self.only_removes())
            && !holds(&self.old, &self.aside())
        {
            self.rename(&self.aside(), self.path())?;
            return Err(self.stale().into());
        }
        if progress != Progress::Done && !self.only_removes() {
            self.rename(&self.staged(), self.path())?;
            point("restore-moved-in")?;
        }
        Ok(())
    }

    pub fn has_begun(&self) -> bool {
        self.progress() != Progress::Waiting
    }

    /// Whether the old can come back without overwriting anything that somebody has written since.
    pub fn is_reversible(&self) -> bool {
        match self.progress() {
            Progress::Waiting => true,
            Progress::Done if !self.only_removes() => {
                holds(&self.new, self.path()) && (self.old.is_nothing() || exists(&self.aside()))
            }
            Progress::Halfway | Progress::Done => !self.is_name_taken(),
        }
    }

    pub fn reverse(&self) -> Result<()> {
        if self.progress() == Progress::Done && !self.only_removes() {
            ensure!(holds(&self.new, self.path()), self.stale());
            self.rename(self.path(), &self.staged())?;
            point("restore-reversed-one")?;
        }
        if exists(&self.aside()) {
            self.rename(&self.aside(), self.path())?;
            point("restore-reversed-one")?;
        }
        Ok(())
    }

    pub fn delete_staged(&self) -> Result<()> {
        self.delete(&self.new, &self.staged(), Leftovers::Delete)
    }

    pub fn delete_old(&self) -> Result<()> {
        self.delete(&self.old, &self.aside(), Leftovers::Keep)
    }

    /// A program that had a file or folder open may have written to it under its temporary name. That is not saved, nor
    /// is a large file, so it stays, under a name that a person will notice.
    fn delete(&self, tree: &Tree, top: &Path, leftovers: Leftovers) -> Result<()> {
        if exists(top) {
            tree.delete(top, leftovers)?;
        }
        if exists(top) {
            let unique = self.path().with_file_name(format!("kept-by{}", self.stem.replace('.', "-")));
            self.rename(top, &kept_path(self.path())).or_else(|_| self.rename(top, &unique))?;
        }
        Ok(())
    }

    fn progress(&self) -> Progress {
        let is_staged = !self.only_removes() && exists(&self.staged());
        match (exists(&self.aside()), is_staged) {
            (true, true) => Progress::Halfway,
            (true, false) => Progress::Done,
            (false, true) => Progress::Waiting,
            // Only this can tell, if somebody has cleaned the temporary names away.
            _ if self.old.is_nothing() && exists(self.path()) || holds(&self.new, self.path()) => Progress::Done,
            _ => Progress::Waiting,
        }
    }

    /// Whether something has this very name. Another spelling of it may be there until its own swap is reversed.
    fn is_name_taken(&self) -> bool {
        let names = || Place::of(self.path().parent()?).ok()?.names().ok();
        let is_listed = |names: Vec<OsString>| names.iter().any(|name| Some(&**name) == self.path().file_name());
        exists(self.path()) && names().is_none_or(is_listed)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        match Place::of(from).and_then(|place| place.rename(to.file_name().unwrap_or_default())) {
            Err(error) if is_missing(&error) || error.kind() == io::ErrorKind::AlreadyExists => {
                Err(self.stale().into())
            }
            other => other.with_context(|| format!("cannot replace {}", self.path().display())),
        }
    }

    fn staged(&self) -> PathBuf {
        self.path().with_file_name(format!("{}.new", self.stem))
    }

    fn aside(&self) -> PathBuf {
        self.path().with_file_name(format!("{}.old", self.stem))
    }

    fn stale(&self) -> Stale {
        Stale { path: self.path().to_owned() }
    }
}

fn exists(path: &Path) -> bool {
    matches!(place::stat(path), Ok(Some(_)))
}

/// What cannot be read counts as changed.
fn holds(tree: &Tree, top: &Path) -> bool {
    tree.is_at(top, |_| Ok(())).unwrap_or(false)
}

//! Plays a script's harms on a picture of the tree, and notes what they would destroy and change.

mod checkout;
mod find;
mod names;
mod put;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use sayso_checkpoint::Target;
use sayso_effects::harm::{Act, Folders, Harm, Name};

use self::names::Named;
use super::{
    bounds::{Allowance, Bounds},
    git::Repositories,
    tree::{Kind, Left, Tree, is_virtual},
};

/// What becomes of a file. A later variant replaces an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Overwritten,
    Discarded,
    Deleted,
}

/// How the count relates to the truth. A later variant replaces an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    UpTo,
    /// An earlier command changes what git will find.
    About,
    AtLeast,
}

pub struct Rehearsal {
    pub tree: Tree,
    pub repositories: Repositories,
    /// What is destroyed, by its place on the disk now. A folder goes with all that is in it.
    pub victims: BTreeMap<PathBuf, Fate>,
    /// The folders that are deleted after their content has gone its own ways.
    pub emptied: BTreeSet<PathBuf>,
    /// The other paths that change.
    pub changed: Vec<Target>,
    pub precision: Precision,
    /// The words and commands whose files cannot be told.
    pub unknown: BTreeSet<String>,
    /// Why git could not say what a command does.
    pub git_failure: Option<String>,
    /// The files whose staged version is thrown away, each with whether that differs from the file.
    pub unstaged: BTreeMap<PathBuf, bool>,
    /// How many commits a reset takes off the branch.
    pub dropped_commits: u64,
}

impl Rehearsal {
    /// From the command at `first_git_change` on, git may not find what it finds now.
    pub fn of(harms: &[Harm], first_git_change: Option<usize>, bounds: Bounds) -> Self {
        let mut rehearsal = Self {
            tree: Tree::new(Allowance::new(bounds)),
            repositories: Repositories::default(),
            victims: BTreeMap::new(),
            emptied: BTreeSet::new(),
            changed: Vec::new(),
            precision: Precision::Exact,
            unknown: BTreeSet::new(),
            git_failure: None,
            unstaged: BTreeMap::new(),
            dropped_commits: 0,
        };
        let last_part = harms.last().map_or(0, |harm| harm.part);
        for harm in harms {
            let before = rehearsal.victims.len();
            rehearsal.play(harm, last_part < harm.sure_until);
            if harm.may_do_less && rehearsal.victims.len() > before {
                rehearsal.blur(Precision::UpTo);
            }
            if matches!(harm.act, Act::Git(_)) && first_git_change.is_some_and(|part| part < harm.part) {
                rehearsal.blur(Precision::About);
            }
        }
        rehearsal
    }

    /// `is_sure` says that no later harm happens without this one.
    fn play(&mut self, harm: &Harm, is_sure: bool) {
        let folder = harm.folder.as_deref();
        match &harm.act {
            Act::Remove { names, folders } => self.each(names, folder, &mut |it, named| it.remove(named, *folders)),
            Act::Overwrite(names) => self.each(names, folder, &mut |it, named| it.write_to(&named.path)),
            Act::Redirect(name) => {
                self.each(std::slice::from_ref(name), folder, &mut |it, named| it.write_to(&named.path));
            }
            Act::MakeFolders(names) => self.harmlessly(|it| it.each(names, folder, &mut Self::make_folder)),
            Act::Put(put) if put.clobbers => self.put(put, folder, is_sure),
            Act::Put(put) => self.harmlessly(|it| it.put(put, folder, is_sure)),
            Act::Git(act) => {
                if let Err(error) = self.git(act, folder) {
                    self.git_failure.get_or_insert(format!("{error:#}"));
                }
            }
            Act::Unknown(what) => drop(self.unknown.insert(what.clone())),
        }
    }

    /// Plays a step that destroys nothing, so that a name which cannot be told does not matter.
    fn harmlessly(&mut self, step: impl FnOnce(&mut Self)) {
        let before = (self.unknown.clone(), self.precision);
        step(self);
        (self.unknown, self.precision) = before;
    }

    fn blur(&mut self, precision: Precision) {
        self.precision = self.precision.max(precision);
    }

    fn remove(&mut self, named: &Named, folders: Folders) {
        let takes_files = !matches!(folders, Folders::Only { .. });
        match self.tree.kind(&named.path) {
            _ if named.ends_in_dots() => {}
            Some(Kind::Folder) if folders == Folders::WithContent => self.destroy(&named.path, Fate::Deleted),
            Some(Kind::Folder) if folders != Folders::Kept => {
                let with_parents = folders == Folders::Only { with_parents: true };
                for folder in named.path.ancestors().take(if with_parents { named.spelled.iter().count() } else { 1 }) {
                    if !self.tree.is_empty(folder) {
                        break;
                    }
                    self.destroy(folder, Fate::Deleted);
                }
            }
            Some(Kind::Link(_)) if named.ends_in_slash() && folders == Folders::WithContent => {
                let real = self.tree.follow(&named.path);
                if self.tree.is_folder(&real) {
                    self.tree.names(&real).iter().for_each(|name| self.destroy(&real.join(name), Fate::Deleted));
                }
            }
            Some(Kind::File | Kind::Link(_) | Kind::Special) if takes_files && !named.ends_in_slash() => {
                self.destroy(&named.path, Fate::Deleted);
            }
            _ => {}
        }
    }

    /// Notes that what is at a path is lost with all that is in it, and takes it out of the tree.
    fn destroy(&mut self, path: &Path, fate: Fate) {
        self.doom(path, fate);
        self.tree.set(path, Left::Nothing);
    }

    fn doom(&mut self, path: &Path, fate: Fate) {
        if self.tree.has_changed_within(path) {
            self.tree.names(path).iter().for_each(|name| self.doom(&path.join(name), fate));
            // What was moved out of the folder lives on, so the folder is not lost whole.
            return self.emptied.extend(self.tree.origin(path));
        }
        if let Some(origin) = self.tree.origin(path).filter(|it| !is_virtual(it) && it.symlink_metadata().is_ok()) {
            self.victims.entry(origin).and_modify(|known| *known = fate.max(*known)).or_insert(fate);
        }
    }

    fn write_to(&mut self, path: &Path) {
        let real = self.tree.follow(path);
        match self.tree.kind(&real) {
            _ if is_virtual(&real) => return,
            Some(Kind::File) if self.tree.facts(&real).is_some_and(|facts| facts.len() > 0) => {
                self.doom(&real, Fate::Overwritten);
            }
            None => self.tree.set(&real, Left::New(Kind::File)),
            Some(_) => {}
        }
        self.changed.push(Target { path: real, is_deep: false });
    }

    fn make_folder(&mut self, named: &Named) {
        let missing: Vec<&Path> = named.path.ancestors().take_while(|path| self.tree.kind(path).is_none()).collect();
        for folder in missing.into_iter().rev() {
            self.tree.set(folder, Left::New(Kind::Folder));
            self.changed.push(Target { path: folder.into(), is_deep: false });
        }
    }

    /// Gives each path that the names stand for.
    fn all(&mut self, names: &[Name], folder: Option<&Path>) -> Vec<Named> {
        let mut all = Vec::new();
        self.each(names, folder, &mut |_, named| all.push(named.clone()));
        all
    }
}

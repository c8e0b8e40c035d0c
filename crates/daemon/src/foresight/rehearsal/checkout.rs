//! What git's commands would destroy in a checkout, by what git says of it now.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use sayso_effects::harm::{Clean, Discard, GitAct, Name, Source};

use super::{Fate, Precision, Rehearsal};
use crate::foresight::git::{Checkout, Difference};

impl Rehearsal {
    pub(super) fn git(&mut self, act: &GitAct, folder: Option<&Path>) -> Result<()> {
        let (GitAct::Clean(Clean { paths, .. })
        | GitAct::Discard(Discard { paths, .. })
        | GitAct::Remove { paths, .. }) = act;
        let Some(folder) = folder else {
            self.unknown.insert("git".into());
            return Ok(());
        };
        let specs = self.pathspecs(paths, folder);
        if specs.is_empty() && !paths.is_empty() {
            return Ok(());
        }
        let Some(checkout) = self.repositories.holding(folder, &mut self.tree.allowance)? else { return Ok(()) };
        match act {
            GitAct::Clean(clean) => {
                let paths = self.tree.allowance.wait_for_git(checkout.cleaned(clean, &specs))?;
                paths.iter().for_each(|path| self.destroy(path, Fate::Deleted));
                Ok(())
            }
            GitAct::Discard(discard) => self.discard(&checkout, discard, specs),
            GitAct::Remove { is_deep, is_forced, .. } => self.git_remove(&checkout, &specs, *is_deep, *is_forced),
        }
    }

    fn pathspecs(&mut self, names: &[Name], folder: &Path) -> Vec<OsString> {
        self.all(names, Some(folder)).into_iter().map(|named| named.spelled.into()).collect()
    }

    fn git_remove(&mut self, checkout: &Checkout, specs: &[OsString], is_deep: bool, is_forced: bool) -> Result<()> {
        let names_folder =
            |spec: &OsString| checkout.folder().join(spec).symlink_metadata().is_ok_and(|it| it.is_dir());
        if specs.is_empty() || (!is_deep && specs.iter().any(names_folder)) {
            return Ok(());
        }
        let both = async { tokio::try_join!(checkout.tracked(specs), checkout.edits(specs)) };
        let (tracked, edits) = self.tree.allowance.wait_for_git(both)?;
        // Without force, one edited file makes git refuse them all.
        if !is_forced && edits.keys().any(|path| path.symlink_metadata().is_ok()) {
            return Ok(());
        }
        self.unstaged.extend(edits.into_iter().filter(|(_, it)| it.is_staged).map(|(path, it)| (path, it.is_unstaged)));
        for path in &tracked {
            self.destroy(path, Fate::Deleted);
            for folder in path.ancestors().skip(1).take_while(|folder| !checkout.folder().starts_with(folder)) {
                if !self.tree.is_folder(folder) || !self.tree.is_empty(folder) {
                    break;
                }
                self.destroy(folder, Fate::Deleted);
            }
        }
        Ok(())
    }

    fn discard(&mut self, checkout: &Checkout, discard: &Discard, mut specs: Vec<OsString>) -> Result<()> {
        let Some(discard) = self.settled(checkout, discard, &mut specs)? else { return Ok(()) };
        let mut edits = self.tree.allowance.wait_for_git(checkout.edits(&specs))?;
        let differences = self.differences(checkout, &discard.source, &specs)?;
        let is_spared = |path: &PathBuf| !discard.deletes_extra && differences.get(path) == Some(&Difference::Extra);
        edits.retain(|path, _| !is_spared(path));
        let mut lost: Vec<&PathBuf> = edits.iter().filter(|(_, edit)| edit.is_unstaged).map(|(path, _)| path).collect();
        for (path, difference) in differences.iter().filter(|(path, _)| !is_spared(path)) {
            let edit = edits.get(path);
            if !matches!(discard.source, Source::Switch(_)) || edit.is_some() || *difference == Difference::Lacking {
                lost.push(path);
            }
            if let Some(edit) = edit.filter(|edit| edit.is_staged && discard.resets_index) {
                self.unstaged.insert(path.clone(), edit.is_unstaged);
            }
        }
        for path in lost {
            // A file that stands where git needs a folder goes too.
            let inside: Vec<&Path> = path.ancestors().skip(1).take_while(|it| *it != checkout.top()).collect();
            match inside.into_iter().rev().find(|folder| !self.tree.is_folder(folder)) {
                Some(in_the_way) if !differences.contains_key(in_the_way) => self.doom(in_the_way, Fate::Discarded),
                Some(_) => {}

                None => self.doom(path, Fate::Discarded),
            }
        }
        Ok(())
    }

    /// Settles whether the first word of a `git checkout` is a commit or a path. It gives `None` for a plain switch.
    fn settled(
        &mut self,
        checkout: &Checkout,
        discard: &Discard,
        specs: &mut Vec<OsString>,
    ) -> Result<Option<Discard>> {
        let Source::Either { word, is_forced } = &discard.source else { return Ok(Some(discard.clone())) };
        let is_commit = self.tree.allowance.wait_for_git(checkout.commit(word))?.is_some();
        let as_path = [OsString::from(word)];
        let source = match (is_commit, specs.is_empty()) {
            (true, false) => Source::Commit(word.clone()),
            (false, is_alone)
                if !is_alone || !self.tree.allowance.wait_for_git(checkout.tracked(&as_path))?.is_empty() =>
            {
                specs.extend(as_path);
                Source::Index
            }
            _ if *is_forced => Source::Switch(word.clone()),
            _ => return Ok(None),
        };
        let deletes_extra = discard.deletes_extra || matches!(source, Source::Switch(_));
        Ok(Some(Discard { source, deletes_extra, ..discard.clone() }))
    }

    /// Gives the paths at which the index differs from the source.
    fn differences(
        &mut self,
        checkout: &Checkout,
        source: &Source,
        specs: &[OsString],
    ) -> Result<BTreeMap<PathBuf, Difference>> {
        let (Source::Commit(name) | Source::Reset(name) | Source::Switch(name)) = source else {
            return Ok(BTreeMap::new());
        };
        let mut commit = self.tree.allowance.wait_for_git(checkout.commit(name))?;
        if commit.is_none() {
            // The name may be that of a remote's branch, or of one that the script fetches first.
            self.blur(Precision::About);
            if matches!(source, Source::Reset(_)) {
                self.unknown.insert("git reset".into());
            }
            commit = self.tree.allowance.wait_for_git(checkout.commit("HEAD"))?;
        }
        if let (Source::Reset(_), Some(commit)) = (source, &commit) {
            self.dropped_commits += self.tree.allowance.wait_for_git(checkout.commits_since(commit))?;
        }
        self.tree.allowance.wait_for_git(checkout.differences(commit.as_deref(), specs))
    }
}

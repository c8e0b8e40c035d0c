//! What a command would destroy, file by file.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use sayso_effects::{Effects, Surroundings, harm::harms};
use sayso_protocol::{Action, Class, Form, ToolCall};
use sayso_shell::Script;

use super::{
    bounds::Bounds,
    rehearsal::{Fate, Precision, Rehearsal},
    scope::is_read_exactly,
    wording::{counted, listed},
};

#[derive(Clone, Debug)]
pub struct Doomed {
    /// The files in order, and then the folders.
    pub(super) paths: Vec<PathBuf>,
    /// What is known of each of those files.
    pub(super) files: Vec<DoomedFile>,
    pub(super) precision: Precision,
    /// git could not be asked which files it has.
    pub(super) is_git_silent: bool,
    /// It may destroy files that are not among these.
    pub(super) has_unknown_part: bool,
    /// What no checkpoint could bring back, in words.
    pub(super) beyond_saving: Vec<String>,
    pub(super) effects: Effects,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DoomedFile {
    pub fate: Fate,
    pub bytes: u64,
    pub is_in_git: bool,
}

impl Doomed {
    /// Gives `None` if the call destroys no file and no folder.
    pub fn of(call: &ToolCall, around: Surroundings) -> Option<Self> {
        Self::within(call, around, Bounds::FOR_A_CARD)
    }

    /// Gives the files and folders that would be destroyed. Each is absolute, and no folder in it is a link.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub(super) fn within(call: &ToolCall, around: Surroundings, bounds: Bounds) -> Option<Self> {
        let Action::Shell(shell) = &call.action else { return None };
        let script = (shell.form != Form::Foreign).then(|| Script::parse(&shell.text))?;
        let (effects, harms, first_git_change) = harms(call, &script, around);
        let mut rehearsal = Rehearsal::of(&harms, first_git_change, bounds);
        let (mut files, folders) = tally(&mut rehearsal);
        let mut beyond_saving = unknown_parts(&rehearsal, &effects);
        let has_unknown_part = !beyond_saving.is_empty();
        let staged = rehearsal.unstaged.iter().filter(|(_, differs)| **differs).map(|(path, _)| effects.short(path));
        beyond_saving.extend(listed(staged.collect()).map(|names| format!("The staged version of {names}")));
        let is_cut = rehearsal.tree.allowance.is_spent;
        if is_cut {
            beyond_saving.push("More files than sayso can count in time".into());
        }
        if files.is_empty() && folders.is_empty() && beyond_saving.is_empty() {
            return None;
        }
        if rehearsal.dropped_commits > 0 {
            let commits = counted(rehearsal.dropped_commits, "commit");
            beyond_saving.push(format!("{commits} that the branch loses, since an undo puts back only files"));
        }
        if !script.is_literal() || !is_read_exactly(shell) {
            beyond_saving.push("Whatever else it does, since sayso cannot read all of the command".into());
        }
        beyond_saving.extend(effects.sentences_of(|effect| effect.class == Class::Irreversible && effect.is_lasting()));
        let parts = partly_lost_repositories(files.keys(), &folders, rehearsal.precision);
        let parts = listed(parts.into_iter().map(|git| effects.short(git)).collect());
        beyond_saving.extend(parts.map(|names| format!("Part of {names}, since an undo puts back only a whole one")));
        let is_git_silent = mark_held(&mut files, &folders, &mut rehearsal).is_err();
        let (mut paths, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        paths.extend(folders);
        let precision = if is_cut { Precision::AtLeast } else { rehearsal.precision };
        Some(Self { paths, files, precision, is_git_silent, has_unknown_part, beyond_saving, effects })
    }
}

/// Gives each file and each folder that goes with the victims.
fn tally(rehearsal: &mut Rehearsal) -> (BTreeMap<PathBuf, DoomedFile>, Vec<PathBuf>) {
    let (mut files, mut folders) = (BTreeMap::<PathBuf, DoomedFile>::new(), rehearsal.emptied.clone());
    let mut waiting: Vec<(PathBuf, Fate)> =
        rehearsal.victims.iter().map(|(path, fate)| (path.clone(), *fate)).collect();
    while let Some((path, fate)) = waiting.pop() {
        let Ok(facts) = path.symlink_metadata() else { continue };
        if !facts.is_dir() {
            let file = files.entry(path).or_insert(DoomedFile { fate, bytes: facts.len(), is_in_git: false });
            file.fate = file.fate.max(fate);
            continue;
        }
        match path.read_dir() {
            Ok(listing) => {
                let allowed = listing.flatten().take_while(|_| rehearsal.tree.allowance.take_name());
                waiting.extend(allowed.map(|found| (found.path(), fate)));
            }
            Err(_) => drop(rehearsal.tree.closed.insert(path.clone())),
        }
        folders.insert(path);
    }
    (files, folders.into_iter().collect())
}

/// Gives each `.git` that loses something and is not sure to go whole. No undo writes into one that is still there.
fn partly_lost_repositories<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    folders: &'a [PathBuf],
    precision: Precision,
) -> BTreeSet<&'a Path> {
    let is_git = |path: &&Path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"));
    let around = files.chain(folders).filter_map(|path| path.ancestors().skip(1).filter(is_git).last());
    let goes_whole =
        |git: &Path| precision == Precision::Exact && folders.binary_search_by(|it| it.as_path().cmp(git)).is_ok();
    around.filter(|git| !goes_whole(git)).collect()
}

fn unknown_parts(rehearsal: &Rehearsal, effects: &Effects) -> Vec<String> {
    let unknown = listed(rehearsal.unknown.iter().cloned().collect());
    let closed = listed(rehearsal.tree.closed.iter().map(|folder| effects.short(folder)).collect());
    let parts = [
        unknown.map(|words| format!("Files that are known only when it runs: {words}")),
        closed.map(|folders| format!("What is in {folders}, where sayso cannot look")),
        rehearsal.git_failure.as_ref().map(|why| format!("Files that git could not list: {why}")),
    ];
    parts.into_iter().flatten().collect()
}

/// Marks the files that git could bring back as they are.
fn mark_held(
    files: &mut BTreeMap<PathBuf, DoomedFile>,
    folders: &[PathBuf],
    rehearsal: &mut Rehearsal,
) -> anyhow::Result<()> {
    // For each repository, git is asked about the nearest folder that holds all of its doomed files.
    let mut is_root = HashMap::new();
    let mut nearest: BTreeMap<&Path, &Path> = BTreeMap::new();
    for parent in files.keys().filter_map(|path| path.parent()).collect::<HashSet<_>>() {
        let root = parent.ancestors().find(|it| *is_root.entry(*it).or_insert_with(|| it.join(".git").exists()));
        // A repository that is deleted too brings nothing back.
        if let Some(root) = root.filter(|root| folders.binary_search(&root.join(".git")).is_err()) {
            let known = nearest.entry(root).or_insert(parent);
            *known = known.ancestors().find(|folder| parent.starts_with(folder)).unwrap_or(root);
        }
    }
    for folder in nearest.into_values().map(Path::to_owned).collect::<Vec<_>>() {
        let Some(checkout) = rehearsal.repositories.holding(&folder, &mut rehearsal.tree.allowance)? else { continue };
        for path in rehearsal.tree.allowance.wait_for_git(checkout.held())? {
            if let Some(file) = files.get_mut(&path) {
                file.is_in_git = !rehearsal.unstaged.contains_key(&path);
            }
        }
    }
    Ok(())
}

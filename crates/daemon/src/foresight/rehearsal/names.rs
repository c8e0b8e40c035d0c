//! Turns a command's names into the paths that it would be given.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use sayso_effects::harm::{Name, Wildcard};

use super::{Precision, Rehearsal};

#[derive(Clone)]
pub struct Named {
    /// The path as the program gets it.
    pub spelled: PathBuf,
    /// Where that leads, without following a link at its end.
    pub path: PathBuf,
}

impl Named {
    pub fn ends_in_slash(&self) -> bool {
        self.spelled.as_os_str().as_bytes().ends_with(b"/")
    }

    /// Says whether its last name is `.` or `..`.
    pub fn ends_in_dots(&self) -> bool {
        let mut names = self.spelled.as_os_str().as_bytes().rsplit(|byte| *byte == b'/');
        matches!(names.find(|name| !name.is_empty()), Some(b"." | b".."))
    }
}

/// What is done with each path. It sees what was done with the earlier ones.
pub type Visit<'a> = &'a mut dyn FnMut(&mut Rehearsal, &Named);

impl Rehearsal {
    pub(super) fn each(&mut self, names: &[Name], folder: Option<&Path>, visit: Visit) {
        for name in names {
            match name {
                Name::Literal(text) => self.visit(text.into(), folder, visit),
                Name::Pattern { text, is_partly_quoted } => {
                    let found = self.matches(text, *is_partly_quoted, folder);
                    // The program would take such a name for a flag.
                    let is_flag = |path: &PathBuf| path.as_os_str().as_bytes().starts_with(b"-");
                    if found.as_ref().is_none_or(|found| found.iter().any(is_flag)) {
                        self.unknown.insert(text.clone());
                    }
                    match found {
                        Some(found) if found.is_empty() => self.visit(text.into(), folder, visit),
                        found => found.into_iter().flatten().for_each(|path| self.visit(path, folder, visit)),
                    }
                }
                Name::Found(search) => self.search(search, visit),
                Name::Unknown(text) => drop(self.unknown.insert(text.clone())),
            }
        }
    }

    pub(super) fn visit(&mut self, spelled: PathBuf, folder: Option<&Path>, visit: Visit) {
        match absolute(&spelled, folder) {
            _ if spelled.as_os_str().is_empty() || !self.tree.allowance.has_time() => {}
            Some(whole) => {
                let mut named = Named { path: self.tree.locate(&whole), spelled };
                if named.ends_in_dots() {
                    named.path = self.tree.follow(&whole);
                }
                visit(self, &named);
            }
            None => drop(self.unknown.insert(spelled.to_string_lossy().into())),
        }
    }

    /// Gives the paths that a shell puts in place of a pattern, or `None` if they cannot be told.
    fn matches(&mut self, pattern: &str, is_partly_quoted: bool, folder: Option<&Path>) -> Option<Vec<PathBuf>> {
        let start = PathBuf::from(if pattern.starts_with('/') { "/" } else { "" });
        let base = absolute(&start, folder)?;
        let mut found = vec![start];
        let mut parts = pattern.split('/').filter(|part| !part.is_empty()).peekable();
        while let Some(part) = parts.next() {
            if !part.contains(['*', '?', '[']) {
                found.iter_mut().for_each(|path| path.push(part));
                continue;
            }
            let mut wildcards = vec![Wildcard::of_shell(part)?];
            if is_partly_quoted && part.contains('[') {
                wildcards.extend(Wildcard::of_shell(&part.replace('[', "[[]")));
            }
            // In zsh, `**/` reaches any depth, and in bash one folder.
            let is_any_depth = part == "**" && parts.peek().is_some();
            let mut waiting = std::mem::take(&mut found);
            if is_any_depth {
                self.blur(Precision::UpTo);
                found.clone_from(&waiting);
            }
            while let Some(spelled) = waiting.pop().filter(|_| self.tree.allowance.has_time()) {
                let real = self.tree.follow(&base.join(&spelled));
                let names = if self.tree.is_folder(&real) { self.tree.names(&real) } else { Vec::new() };
                for name in names.iter().filter(|name| wildcards.iter().any(|it| it.matches(&name.to_string_lossy()))) {
                    found.push(spelled.join(name));
                    if is_any_depth && self.tree.is_folder(&real.join(name)) {
                        waiting.push(spelled.join(name));
                    }
                }
            }
        }
        let wants_folders = pattern.ends_with('/');
        // What the last wildcard matched is known to be there.
        let is_listed = !wants_folders && pattern.rsplit('/').next().is_some_and(|last| last.contains(['*', '?', '[']));
        found.retain(|spelled| {
            if is_listed || !self.tree.allowance.has_time() {
                return is_listed;
            }
            let whole = base.join(spelled);
            let path = if wants_folders { self.tree.follow(&whole) } else { self.tree.locate(&whole) };
            if wants_folders { self.tree.is_folder(&path) } else { self.tree.kind(&path).is_some() }
        });
        found.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        Some(if wants_folders { found.iter().map(|path| path.join("")).collect() } else { found })
    }
}

fn absolute(path: &Path, folder: Option<&Path>) -> Option<PathBuf> {
    if path.is_absolute() { Some(path.into()) } else { Some(folder?.join(path)) }
}

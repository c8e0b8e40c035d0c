//! The folders that a call runs in, which settle whose project rules hold for it.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, ToolCall};
use sayso_shell::{Destination, Script};
use sayso_system::normalized;

use crate::{Disk, Surroundings};

/// A script that could be in more folders than this counts as being in an unknown one.
const MAX_FOLDERS: usize = 64;
/// The most worktrees that are followed, where each was made from the one before.
const MAX_NESTED_WORKTREES: usize = 8;

pub struct Scope {
    /// The call's own folder, and then each that its script may change to.
    folders: Vec<Place>,
    /// The folder of the call's session. Its project restricts the session wherever it goes.
    session: Option<Place>,
    /// The call may also run in a folder that is not listed.
    pub is_partly_unknown: bool,
}

/// A real folder, and then the same place in each checkout that its worktree stands for.
struct Place(Vec<PathBuf>);

impl Surroundings<'_> {
    /// Says whether a command or an edit may touch files beyond its session's folder, as far as its text shows.
    pub fn may_stray(self, call: &ToolCall) -> bool {
        let script = call.command().map(Script::parse);
        let scope = Scope::of(call.folder.as_deref(), script.as_ref(), self);
        match (&script, &call.action) {
            (Some(script), _) => !scope.keeps_to_session(script.named_files(), self.disk),
            (None, Action::Edit { paths, .. }) => {
                !scope.keeps_to_session(paths.iter().cloned().map(Destination::Path), self.disk)
            }
            (None, _) => false,
        }
    }
}

impl Scope {
    pub fn of(folder: Option<&Path>, script: Option<&Script>, around: Surroundings) -> Self {
        let disk = around.disk;
        // The shell resolves `..` against the path that it was given, and a program against the real one.
        let mut written: Vec<PathBuf> = folder.map(Into::into).into_iter().collect();
        let mut is_partly_unknown = folder.is_none();
        for destination in script.into_iter().flat_map(Script::destinations) {
            let reached = resolve(destination, &written, disk);
            if reached.is_empty() || written.len() + reached.len() > MAX_FOLDERS {
                is_partly_unknown = true;
            } else {
                written.extend(reached);
            }
        }
        let readings = written
            .iter()
            .flat_map(|path| [Some(path.clone()), Some(normalized(path)).filter(|it| it != path)])
            .flatten();
        let folders = readings.map(|path| Place::of(&path, disk)).collect();
        Self { folders, session: around.session_folder.map(|folder| Place::of(folder, disk)), is_partly_unknown }
    }

    pub fn touches(&self, project: &Path) -> bool {
        self.folders.iter().chain(&self.session).any(|place| place.is_in(project))
    }

    pub fn stays_in(&self, project: &Path) -> bool {
        !self.is_partly_unknown && self.folders.iter().all(|place| place.is_in(project))
    }

    /// Says whether the call stays in its session's own folder, and so do these files of its.
    pub fn keeps_to_session(&self, mut files: impl Iterator<Item = Destination>, disk: &dyn Disk) -> bool {
        let Some(own) = self.session.as_ref().and_then(|place| place.0.first()) else { return false };
        let folders: Vec<_> = self.folders.iter().filter_map(|place| place.0.first().cloned()).collect();
        let are_own =
            |paths: &[PathBuf]| !paths.is_empty() && paths.iter().all(|it| disk.real_path(it).starts_with(own));
        !self.is_partly_unknown && are_own(&folders) && files.all(|file| are_own(&resolve(file, &folders, disk)))
    }

    /// Gives the project in which a saved rule would allow this call, if there is one.
    pub fn project(&self, disk: &dyn Disk) -> Option<PathBuf> {
        let project = disk.project_of(self.folders.first()?.0.last()?);
        self.stays_in(&project).then_some(project)
    }
}

impl Place {
    fn of(folder: &Path, disk: &dyn Disk) -> Self {
        let checkouts = std::iter::successors(Some(disk.real_path(folder)), |path| disk.in_checkout(path));
        Self(checkouts.take(MAX_NESTED_WORKTREES + 1).collect())
    }

    fn is_in(&self, project: &Path) -> bool {
        self.0.iter().any(|path| path.starts_with(project))
    }
}

/// Gives each path that a destination may be, counted from any of these folders. It gives none for an unknown one.
fn resolve(destination: Destination, folders: &[PathBuf], disk: &dyn Disk) -> Vec<PathBuf> {
    match destination {
        Destination::Path(path) if path.is_absolute() => vec![path],
        Destination::Path(path) => folders.iter().map(|from| from.join(&path)).collect(),
        Destination::Home(path) => disk.home().iter().map(|home| home.join(&path)).collect(),
        Destination::Unknown => Vec::new(),
    }
}

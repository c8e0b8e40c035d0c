//! The folders that a call runs in, which settle whose project rules hold for it.

use std::path::{Path, PathBuf};

use sayso_effects::{Effects, Files, Surroundings, Target};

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

impl Scope {
    pub fn of(effects: &Effects, around: Surroundings) -> Self {
        let place = |real: PathBuf| {
            let checkouts = std::iter::successors(Some(real), |path| around.disk.in_checkout(path));
            Place(checkouts.take(MAX_NESTED_WORKTREES + 1).collect())
        };
        Self {
            folders: effects.folders.iter().cloned().map(place).collect(),
            session: around.session_folder.map(|folder| place(Files::new(around.disk).real(folder))),
            is_partly_unknown: effects.has_unknown_folder,
        }
    }

    pub fn session_folder(&self) -> Option<&Path> {
        self.session.as_ref()?.0.first().map(PathBuf::as_path)
    }

    pub fn touches(&self, project: &Path) -> bool {
        self.folders.iter().chain(&self.session).any(|place| place.is_in(project))
    }

    pub fn stays_in(&self, project: &Path) -> bool {
        !self.is_partly_unknown && self.folders.iter().all(|place| place.is_in(project))
    }

    /// Says whether the call stays in its session's own folder, and so do the files that it is known to name.
    pub fn keeps_to_session(&self, effects: &Effects) -> bool {
        let Some(own) = self.session_folder().filter(|_| !self.is_partly_unknown) else { return false };
        let is_own = |target: &Target| match target {
            Target::Path(touch) => touch.real().starts_with(own),
            Target::UnknownPath { .. } => false,
            _ => true,
        };
        effects.folders.iter().all(|folder| folder.starts_with(own))
            && effects.list.iter().all(|it| it.is_guess || is_own(&it.target))
    }

    /// Gives the project in which a saved rule would allow this call, if there is one.
    pub fn project(&self, files: &mut Files) -> Option<PathBuf> {
        let project = files.project_of(self.folders.first()?.0.last()?);
        self.stays_in(&project).then_some(project)
    }
}

impl Place {
    fn is_in(&self, project: &Path) -> bool {
        self.0.iter().any(|path| path.starts_with(project))
    }
}

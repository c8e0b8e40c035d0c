//! This machine's files, as a decision sees them. The daemon, a hook with no daemon and `sayso check` all use it.

use std::path::{Path, PathBuf};

use sayso_policy::Disk;
use sayso_system::Paths;

use crate::sessions::Site;

pub struct LocalDisk(pub Paths);

impl Disk for LocalDisk {
    fn real_path(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| {
            path.iter().fold(PathBuf::new(), |real, part| {
                let next = if part == ".." { real.parent().unwrap_or(&real).into() } else { real.join(part) };
                next.canonicalize().unwrap_or(next)
            })
        })
    }

    /// A worktree's name ends in its session's id, and that session's folder says what it was made from. The
    /// worktree's own `.git` file is not used, because the agent can rewrite that.
    fn in_checkout(&self, path: &Path) -> Option<PathBuf> {
        let mut below = path.strip_prefix(self.0.worktrees().canonicalize().ok()?).ok()?.iter();
        let (_, session) = below.next()?.to_str()?.rsplit_once('-')?;
        let worktree = Site::noted_session(&self.0.session_folder(session))?.worktree?;
        Some(Path::new(&worktree.repository).join(below.as_path()))
    }

    fn project_of(&self, folder: &Path) -> PathBuf {
        folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder).components().collect()
    }

    fn home(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }
}

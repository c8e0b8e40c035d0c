//! The folder in which the agent starts its hooks. Without it no hook starts and every call runs unchecked, so the
//! session must end with it.

use std::{
    os::fd::{AsFd, BorrowedFd},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use rustix::fs::Access;
use sayso_system::FolderWatch;

/// How often a watch is set up before a path that keeps changing under it counts as lost.
const ATTEMPTS: usize = 3;

pub struct NeededFolder {
    path: PathBuf,
    watch: FolderWatch,
}

impl NeededFolder {
    pub fn watch(path: &Path) -> Result<Self> {
        let watch = FolderWatch::new().with_context(|| cannot_watch(path))?;
        let mut folder = Self { path: path.into(), watch };
        folder.check()?;
        Ok(folder)
    }

    /// Takes in what the descriptor has announced. The error says why the agent may not go on, and what to do.
    pub fn check(&mut self) -> Result<()> {
        let renewed =
            (1..ATTEMPTS).fold(self.watch.renew(&self.path), |it, _| it.or_else(|_| self.watch.renew(&self.path)));
        ensure!(
            self.path.is_dir() && rustix::fs::access(&self.path, Access::EXEC_OK).is_ok(),
            "the folder {} was moved, deleted or locked, and the agent cannot have its calls checked without it; \
             put it back and resume, or start a new session",
            self.path.display()
        );
        renewed.with_context(|| cannot_watch(&self.path))
    }
}

fn cannot_watch(path: &Path) -> String {
    format!(
        "the folder {} cannot be watched, which this agent's gate needs; end other sessions, or raise the system's \
         limits on file watches",
        path.display()
    )
}

impl AsFd for NeededFolder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.watch.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    use super::*;

    fn is_woken(folder: &NeededFolder) -> bool {
        poll(&mut [PollFd::new(folder, PollFlags::IN)], Some(&Timespec::default())).unwrap() > 0
    }

    /// Acts as the holder's loop does, and says whether the session would go on.
    fn survives(folder: &mut NeededFolder) -> bool {
        while is_woken(folder) {
            if folder.check().is_err() {
                return false;
            }
        }
        true
    }

    /// Makes `above/work/file`, and `link`, which leads to `above`.
    fn tree() -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("above/work")).unwrap();
        fs::write(root.path().join("above/work/file"), "").unwrap();
        std::os::unix::fs::symlink("above", root.path().join("link")).unwrap();
        root
    }

    #[test]
    fn a_rename_anywhere_on_the_path_is_noticed() {
        for moved in ["above/work", "above", "link"] {
            let root = tree();
            let mut folder = NeededFolder::watch(&root.path().join("link/work")).unwrap();
            fs::rename(root.path().join(moved), root.path().join("elsewhere")).unwrap();
            assert!(!survives(&mut folder), "{moved}");
        }
    }

    #[test]
    fn deleting_a_folder_that_is_in_use_is_noticed() {
        let root = tree();
        let work = root.path().join("above/work");
        let (mut folder, _in_use) = (NeededFolder::watch(&work).unwrap(), File::open(&work).unwrap());
        fs::remove_file(work.join("file")).unwrap();
        assert!(survives(&mut folder));
        fs::remove_dir(&work).unwrap();
        assert!(!survives(&mut folder));
    }

    #[test]
    fn what_happens_beside_the_folder_wakes_nobody() {
        let root = tree();
        let work = root.path().join("above/work");
        fs::remove_file(work.join("file")).unwrap();
        let mut folder = NeededFolder::watch(&work).unwrap();
        fs::write(work.join("file"), "").unwrap();
        folder.check().unwrap();
        for beside in ["above/other", "other"].map(|name| root.path().join(name)) {
            fs::create_dir(&beside).unwrap();
            fs::rename(&beside, beside.with_extension("old")).unwrap();
            fs::remove_dir(beside.with_extension("old")).unwrap();
        }
        assert!(!is_woken(&folder));
    }
}

//! This machine's files, as a decision sees them. The daemon, a hook with no daemon and `sayso check` all use it.

use std::{
    ffi::OsString,
    fs::{self, FileType},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use sayso_policy::{Disk, Entry, Files, Landmarks};
use sayso_system::Paths;

use crate::sessions::Site;

/// `TMPDIR` is left out, because the daemon and a hook may not have the same one.
const TEMPORARY_FOLDERS: [&str; 6] =
    ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/private/var/folders"];

pub struct LocalDisk {
    pub(super) paths: Paths,
    landmarks: Landmarks,
}

impl LocalDisk {
    pub fn new(paths: Paths) -> Self {
        let mut disk = Self { paths, landmarks: Landmarks::default() };
        let (mut files, paths) = (Files::new(&disk), &disk.paths);
        let own = [paths.config_file(), paths.manifests(), paths.data(), paths.sockets()];
        disk.landmarks = Landmarks {
            home: std::env::home_dir().map(|home| files.real(&home)),
            temporary: TEMPORARY_FOLDERS.iter().map(|folder| files.real(folder.as_ref())).collect(),
            own: own.iter().flat_map(|path| files.trail(path)).collect(),
        };
        disk
    }

    /// Gives the project whose rules hold in a folder: its repository, or the one that its worktree was made from.
    pub fn project_of(&self, folder: &Path) -> PathBuf {
        Files::new(self).project_of(&self.in_checkout(folder).unwrap_or(folder.into()))
    }
}

fn entry_of(path: &Path, kind: FileType) -> io::Result<Entry> {
    Ok(match (kind.is_symlink(), kind.is_dir()) {
        (true, _) => Entry::Link(path.read_link()?),
        (false, true) => Entry::Folder,
        (false, false) => Entry::File,
    })
}

impl Disk for LocalDisk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let cannot_exist = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::InvalidFilename];
        match path.symlink_metadata() {
            Err(error) if cannot_exist.contains(&error.kind()) => Ok(Entry::Missing),
            found => entry_of(path, found?.file_type()),
        }
    }

    fn list(&self, folder: &Path, limit: usize) -> io::Result<Vec<(OsString, Entry)>> {
        let described = |found: fs::DirEntry| Ok((found.file_name(), entry_of(&found.path(), found.file_type()?)?));
        folder.read_dir()?.take(limit).map(|found| described(found?)).collect()
    }

    fn text(&self, file: &Path, limit: u64) -> io::Result<String> {
        // Opening a named pipe would wait for ever.
        let facts = file.metadata()?;
        if !facts.is_file() || facts.len() > limit {
            return Err(if facts.is_file() { ErrorKind::FileTooLarge } else { ErrorKind::InvalidInput }.into());
        }
        let mut bytes = Vec::new();
        fs::File::open(file)?.take(limit).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn landmarks(&self) -> &Landmarks {
        &self.landmarks
    }

    /// A worktree's name ends in its session's id, and that session's folder says what it was made from. The
    /// worktree's own `.git` file is not used, because the agent can rewrite that.
    fn in_checkout(&self, path: &Path) -> Option<PathBuf> {
        let mut below = path.strip_prefix(self.paths.worktrees().canonicalize().ok()?).ok()?.iter();
        let (_, session) = below.next()?.to_str()?.rsplit_once('-')?;
        let worktree = Site::noted_session(&self.paths.session_folder(session))?.worktree?;
        Some(Path::new(&worktree.repository).join(below.as_path()))
    }
}

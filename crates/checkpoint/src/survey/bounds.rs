//! The places that are never looked into.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::tree::GIT;

/// Folders that hold everybody's files, and so are no project.
const BROAD: &str = "/ /Applications /Library /System /Users /Volumes /bin /boot /dev /dev/shm /etc /home /lib /media \
    /mnt /nix /opt /private /private/etc /private/tmp /private/var /private/var/tmp /proc /root /run /sbin /srv /sys \
    /tmp /usr /usr/local /var /var/lib /var/tmp";

pub fn refuse_broad(root: &Path) -> Result<()> {
    ensure!(!is_broad(root), "{} is too broad a folder to save; start the agent in a project's folder", root.display());
    Ok(())
}

pub(super) fn is_broad(folder: &Path) -> bool {
    let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
    BROAD.split_whitespace().any(|broad| Path::new(broad) == folder)
        || std::env::home_dir().is_some_and(|home| real(home).starts_with(folder))
        || real(std::env::temp_dir()) == folder
}

/// Whether a path is on a file system that the kernel makes up, such as `/proc`. Those have no blocks.
pub(super) fn is_made_up(path: &Path) -> bool {
    rustix::fs::statvfs(path).is_ok_and(|system| system.f_blocks == 0)
}

/// The real paths of sayso's own files. Merely to open and close a database would drop this process's locks on it.
#[derive(Default)]
pub struct Bounds(pub Vec<PathBuf>);

impl Bounds {
    pub fn exclude(&self, path: &Path) -> bool {
        self.0.iter().any(|own| path.starts_with(own))
    }

    /// Whether a target is not to be saved, being sayso's own or a part of a repository's `.git`.
    pub(super) fn exclude_target(&self, path: &Path) -> bool {
        self.exclude(path) || path.parent().is_some_and(|parent| parent.iter().any(|name| name == GIT))
    }
}

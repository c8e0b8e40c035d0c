//! A session's checkout: its worktree, what has changed in it, and finishing that work. Every use of git goes through
//! [`git::Git`].

mod bench;
pub mod changes;
pub mod finish;
mod fork;
mod git;
mod hooks;
pub mod origin;
#[cfg(test)]
mod scratch;
mod share;
mod status;
mod task;
pub mod tracking;
pub mod worktree;

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::File,
    io::{self, Read},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

pub use bench::Content;
pub use git::{Git, REDIRECTIONS};
use sayso_protocol::Refusal;
use sha2::{Digest, Sha256};
pub use task::{Before, Task, Witness};

const DIGEST_PIECE_BYTES: usize = 64 << 10;

pub type Environment = BTreeMap<String, String>;

/// Says whether a remote branch is at the folder's `HEAD`, as it is after a push that worked.
pub async fn head_is_pushed(folder: &Path, env: &Environment) -> bool {
    !Git::for_user(env).within(folder).words(&["for-each-ref", "--points-at=HEAD", "refs/remotes"]).await.is_empty()
}

/// Gives the SHA-256 of a regular file, in hex.
fn digest(path: &Path) -> io::Result<String> {
    if !path.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let (mut file, mut hash, mut piece) = (File::open(path)?, Sha256::new(), vec![0; DIGEST_PIECE_BYTES]);
    loop {
        match file.read(&mut piece)? {
            0 => return Ok(hex::encode(hash.finalize())),
            length => hash.update(&piece[..length]),
        }
    }
}

/// Gives a text that differs once the file has been written, moved or removed. It tells nothing of the content.
fn stamp(path: &Path) -> String {
    let words = |it: std::fs::Metadata| format!("{} {} {}.{}", it.ino(), it.len(), it.ctime(), it.ctime_nsec());
    path.symlink_metadata().map(words).unwrap_or_default()
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Writes paths as git reads them with `-z`.
fn separated<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect()
}

/// Keeps a refusal as it is. Any other error is git's word on something that the user can mend.
pub fn refusal(error: anyhow::Error) -> Refusal {
    error.downcast().unwrap_or_else(|error| Refusal::bad_request(format!("{error:#}")))
}

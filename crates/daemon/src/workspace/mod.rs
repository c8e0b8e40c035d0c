//! A session's checkout: its worktree, and what has changed in it. Every use of git goes through [`git::Git`].

pub mod changes;
mod git;
#[cfg(test)]
mod scratch;
pub mod tracking;
pub mod worktree;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::Path,
};

pub use git::{Git, REDIRECTIONS};
use sha2::{Digest, Sha256};

const DIGEST_PIECE_BYTES: usize = 64 << 10;

type Environment = BTreeMap<String, String>;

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

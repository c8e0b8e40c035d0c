//! What sayso needs from the operating system. Only `os` differs between systems.

pub mod chaos;
pub mod clock;
pub mod descriptors;
mod dots;
pub mod login;
mod os;
mod paths;
pub mod process;
pub mod settings;
pub mod tree;
pub mod values;

pub use dots::normalized;
pub use os::{BASH_STARTUP_FILES, FolderWatch, SEARCH_ONLY, ServiceManager, release_free_memory, tcp_client_is_among};
pub use paths::Paths;

/// `bytes` random bytes as hexadecimal.
pub fn random_hex(bytes: usize) -> anyhow::Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("the system gave no random numbers: {error}"))?;
    Ok(hex::encode(random))
}

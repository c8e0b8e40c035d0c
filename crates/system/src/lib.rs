//! What sayso needs from the operating system. Only `os` differs between systems.

pub mod chaos;
pub mod clock;
pub mod descriptors;
mod dots;
pub mod login;
mod os;
mod paths;
pub mod process;
mod random;
pub mod settings;
pub mod tree;
pub mod values;

pub use dots::normalized;
pub use os::{
    BASH_STARTUP_FILES, FolderWatch, NO_SPECIAL_KEY, SEARCH_ONLY, ServiceManager, release_free_memory,
    tcp_client_is_among,
};
pub use paths::Paths;
pub use random::{random_hex, random_uuid};

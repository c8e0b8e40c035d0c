//! How much is saved. Each limit is checked before anything is read.

#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// The largest file that is saved.
    pub file_bytes: u64,
    /// The most files that a tree may have.
    pub files: u64,
    /// The most that the store may take.
    pub store_bytes: u64,
}

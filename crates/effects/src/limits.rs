//! The limits that keep a look at the disk short. Past one, the call counts as not understood.

/// How many paths are looked up for one call, beside those that a listing gives.
pub const MAX_LOOKUPS: usize = 4096;
/// How many names the folders that wildcards range over may hold together.
pub const MAX_LISTED_NAMES: usize = 20_000;
/// How many files one call's wildcards may match.
pub const MAX_MATCHES: usize = 4096;
/// How many links one path may lead through. Linux has the same limit.
pub const MAX_LINKS: usize = 40;
/// The largest file that is read, such as a patch or git's list of refs.
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// How many values a variable may have, or folders a command may be in, before that counts as unknown.
pub const MAX_VALUES: usize = 64;
/// How many effects one call may have.
pub const MAX_EFFECTS: usize = 20_000;
/// The longest path that is followed. macOS has the same limit.
pub const MAX_PATH_BYTES: usize = 1024;

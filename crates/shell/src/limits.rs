//! The limits that keep evaluating fast and small. `docs/limits.md` lists them.

/// The longest command that is read.
pub const MAX_COMMAND_BYTES: usize = 64 << 10;

/// How deep groups, loops, substitutions, wrappers and inner scripts may nest, all counted together.
pub const MAX_NESTING: usize = 24;

/// How much text a command may come to as its braces, wrappers and inner scripts are unfolded. They multiply each
/// other, so that a few hundred bytes could otherwise fill the memory.
pub const MAX_UNFOLDED_BYTES: usize = 8 * MAX_COMMAND_BYTES;

pub const MAX_RULE_BYTES: usize = 1 << 10;

/// Past one of these nothing is read, and the decision is ask.
#[derive(Clone, Copy)]
pub enum Limit {
    Length,
    Nesting,
    Unfolding,
}

impl Limit {
    pub fn why(self) -> String {
        match self {
            Self::Length => format!("it is longer than the limit of {} KiB", MAX_COMMAND_BYTES >> 10),
            Self::Nesting => format!("it nests deeper than the limit of {MAX_NESTING} levels"),
            Self::Unfolding => format!("it unfolds to more than the limit of {} KiB", MAX_UNFOLDED_BYTES >> 10),
        }
    }
}

//! What a script does to the files that are already there, step by step.
//!
//! An effect covers all that a command could touch, in order to judge it. A [`Harm`] says what the command really
//! does, closely enough to count the files. Nothing here looks for those files.

mod files;
mod find;
mod git;
mod names;
mod reader;
mod wildcard;

use std::path::PathBuf;

pub use self::{
    find::{Amount, Search, Test},
    git::{Clean, Discard, GitAct, Source},
    names::Name,
    reader::harms,
    wildcard::Wildcard,
};

/// One thing that one simple command does to files.
#[derive(Clone, Debug)]
pub struct Harm {
    /// The index of the simple command.
    pub part: usize,
    /// The folder that its names count from, if that can be told.
    pub folder: Option<PathBuf>,
    pub act: Act,
    /// It may do less than `act` says, as when it asks first.
    pub may_do_less: bool,
    /// The later commands before this index run only if this one has run.
    pub sure_until: usize,
}

#[derive(Clone, Debug)]
pub enum Act {
    Remove {
        names: Vec<Name>,
        folders: Folders,
    },
    /// Replaces the content of files, through any link.
    Overwrite(Vec<Name>),
    /// It is a redirection, which does the same before its command runs.
    Redirect(Name),
    MakeFolders(Vec<Name>),
    Put(Put),
    Git(GitAct),
    /// It destroys files, and which ones cannot be told. The text says what does that.
    Unknown(String),
}

/// What a removal does with a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folders {
    Kept,
    IfEmpty,
    /// It removes empty folders and no file, and perhaps each parent that then is empty.
    Only {
        with_parents: bool,
    },
    WithContent,
}

/// A move, a copy or a link.
#[derive(Clone, Debug)]
pub struct Put {
    pub way: Way,
    pub sources: Vec<Name>,
    pub destination: Name,
    pub entering: Entering,
    /// What is at the destination gives way.
    pub clobbers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Move,
    Copy {
        is_deep: bool,
        /// A link at the destination is replaced, and not written through.
        unlinks: bool,
        /// The source's whole name is repeated below the destination.
        with_parents: bool,
    },
    Link {
        is_symbolic: bool,
    },
}

/// When the sources go into the destination, and not in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entering {
    AnyFolder,
    /// A link to a folder does not count.
    RealFolder,
    Never,
}

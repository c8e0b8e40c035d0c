//! The values that describe what a call does.

use std::{borrow::Cow, path::PathBuf};

use sayso_protocol::Class;

#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub list: Vec<Effect>,
    /// The real root of the project, if the call has one.
    pub project: Option<PathBuf>,
    /// The call's own folder, and then each other that it may run in. They have their links followed.
    pub folders: Vec<PathBuf>,
    /// The call may also run in a folder that is not listed.
    pub has_unknown_folder: bool,
    pub(crate) home: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub class: Class,
    pub target: Target,
    /// The index of the simple command that has the effect.
    pub part: Option<usize>,
    pub sparing: Sparing,
    /// The word that names its path may be no path at all.
    pub is_guess: bool,
}

/// Which rules may spare an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sparing {
    /// It needs no rule beside those for the rest of the command, as `[ -f x ]` does not.
    Needless,
    /// A rule for its command spares it, and so does one for its target.
    ByCommand,
    /// Only a rule for its target does.
    ByTarget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Path(Touch),
    /// A path that is known only when the call runs. The text is as it was written.
    UnknownPath {
        access: Access,
        text: String,
    },
    /// The name is `None` if it cannot be told. `sends` says that the call does more than fetch.
    Host {
        name: Option<String>,
        sends: bool,
    },
    /// A push to one of the repository's remotes. The name is `None` for a tag, or for refs that cannot be told.
    Branch {
        name: Option<String>,
        is_default: bool,
    },
    /// A comment on GitHub. It holds the gh command that makes such a comment, whose rule also holds for the API.
    Comment(&'static str),
    Mcp {
        server: String,
        tool: String,
    },
    /// Something that only words describe, such as "Publishes a package". They are empty where a graver effect
    /// of the same command says it all.
    Deed(Cow<'static, str>),
    /// Something graver could hide in the call. The text says why.
    Doubt(Cow<'static, str>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    pub access: Access,
    /// Each spelling of the path as its links are followed. The last is the real path.
    pub trail: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Looks at names and sizes, and not at content.
    List,
    Read,
    /// Reads the path and all that is in it.
    Search,
    Write,
    /// Writes the path and anything in it.
    Fill,
    /// Deletes or moves the path and all that is in it.
    Delete,
    /// Builds, tests or runs what is there, and so may write there.
    WorkIn,
}

impl Access {
    pub fn changes(self) -> bool {
        !matches!(self, Self::List | Self::Read | Self::Search)
    }

    pub fn is_deep(self) -> bool {
        matches!(self, Self::Search | Self::Fill | Self::Delete)
    }
}

impl Touch {
    pub fn real(&self) -> &std::path::Path {
        self.trail.last().map_or("".as_ref(), PathBuf::as_path)
    }
}

impl Effects {
    pub fn class(&self) -> Class {
        self.list.iter().map(|effect| effect.class).max().unwrap_or(Class::Read)
    }
}

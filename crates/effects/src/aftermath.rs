//! Sorts a call's effects by what they leave behind: changed files, or something that no saved file takes back.

use sayso_protocol::Class;

use crate::{Access, Effect, Effects, Target, is_loopback};

/// The openings of the deeds that only give a secret away.
const ONLY_REVEALING: [&str; 4] = ["Shows the ", "Shows a ", "May read a secret", "Uses a secret from"];
/// The openings of the deeds that stay on this machine, and yet change something other than the project's files.
const BEYOND_FILES: [&str; 5] = [
    "Migrates a database",
    "Runs statements in a database",
    "Starts or stops the project's containers",
    "Runs a command in a container",
    "Signals a process",
];
/// The openings of the irreversible deeds that destroy nothing but files, which a checkpoint can hold.
const DESTROYING_FILES: [&str; 5] =
    ["Deletes files", "Deletes untracked files", "Throws away uncommitted", "Cuts files short", "Overwrites files"];
/// The openings of the other grave deeds that leave nothing behind which a checkpoint cannot hold.
const PASSING: [&str; 3] = ["Changes the rights of a whole tree", "Sets a variable", "Fetches a repository"];

impl Effect {
    /// It is false only if the effect surely changes no file.
    pub fn may_write(&self) -> bool {
        match &self.target {
            Target::Path(touch) => touch.access.changes(),
            Target::UnknownPath { access, .. } => access.changes(),
            Target::Host { sends, .. } => *sends,
            Target::Deed(_) => self.class > Class::Read && !self.opens_with(&ONLY_REVEALING),
            Target::Branch { .. } | Target::Comment(_) | Target::Mcp { .. } | Target::Doubt(_) => true,
        }
    }

    /// Says whether the effect stays when the project and the paths that the call names are put back.
    pub fn is_lasting(&self) -> bool {
        match &self.target {
            Target::Path(touch) if touch.access == Access::WorkIn => self.class == Class::Outside && !self.is_guess,
            Target::Path(_) => self.class == Class::Irreversible,
            Target::UnknownPath { access, .. } => access.changes() && *access != Access::WorkIn,
            Target::Host { sends, .. } => *sends,
            Target::Branch { .. } | Target::Comment(_) | Target::Mcp { .. } => true,
            Target::Deed(words) if words.is_empty() || self.destroys_files() || self.opens_with(&PASSING) => false,
            Target::Deed(_) => self.may_write() && (self.class > Class::Run || self.opens_with(&BEYOND_FILES)),
            Target::Doubt(_) => false,
        }
    }

    pub(crate) fn destroys_files(&self) -> bool {
        self.opens_with(&DESTROYING_FILES)
    }

    fn opens_with(&self, openings: &[&str]) -> bool {
        matches!(&self.target, Target::Deed(words) if openings.iter().any(|opening| words.starts_with(opening)))
    }
}

impl Effects {
    /// Says whether one of these effects reaches beyond the project and the temporary folders.
    pub fn is_outside(&self, effect: &Effect) -> bool {
        let is_outside_deed = |other: &Effect| other.class == Class::Outside && matches!(other.target, Target::Deed(_));
        match &effect.target {
            Target::Path(touch) => {
                effect.class > Class::Run && self.project.as_ref().is_none_or(|root| !touch.real().starts_with(root))
            }
            Target::Host { name, .. } => !name.as_deref().is_some_and(is_loopback),
            Target::Branch { .. } | Target::Comment(_) | Target::Mcp { .. } => true,
            // The words of a command are with its gravest class.
            Target::Deed(_) => {
                effect.class > Class::Run && self.list.iter().any(|it| it.part == effect.part && is_outside_deed(it))
            }
            Target::UnknownPath { .. } | Target::Doubt(_) => false,
        }
    }

    /// Gives the sentences of the effects that pass a test.
    pub fn sentences_of(&self, passes: impl Fn(&Effect) -> bool) -> Vec<String> {
        let list = self.list.iter().filter(|effect| passes(effect)).cloned().collect();
        Self { list, project: self.project.clone(), home: self.home.clone(), ..Self::default() }.sentences()
    }
}

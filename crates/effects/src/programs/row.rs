//! One row of a program's table. `programs/README.md` gives the format.

use sayso_protocol::Class;

use super::special::Special;
use crate::Access;

#[derive(Default)]
pub struct Row {
    /// The leading operands. Each is a list of patterns with `|` between them.
    pub words: Vec<&'static str>,
    pub conditions: Vec<Condition>,
    /// The rows after it are tried as well.
    pub goes_on: bool,
    pub classes: Vec<Class>,
    pub phrase: Option<&'static str>,
    pub roles: Vec<(Slot, Role)>,
    pub special: Option<Special>,
    /// The call needs no rule of its own, because only what it launches counts.
    pub is_invisible: bool,
    pub offer: Option<Offer>,
}

pub enum Condition {
    /// One of these flags is given, with one of these values if there are any.
    Flag {
        names: &'static str,
        values: Option<&'static str>,
    },
    /// One of these flags comes before every operand. Later on, it would be the script's and not the interpreter's.
    LeadingFlag(&'static str),
    NoFlag(&'static str),
    /// Some later operand fits one of these patterns.
    Later(&'static str),
    /// No more operands follow.
    Ends,
    /// It runs a command that sayso can read.
    Launches,
}

/// Which of a call's words have a role.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    First,
    Last,
    /// Every operand that has no other role.
    Operands,
    /// The operands before the first flag, or else the current folder.
    Roots,
    /// The current folder, if there is no operand but the first and no input.
    Otherwise,
    Here,
    /// Every flag's value that has no other role.
    Values,
    Flag(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Text,
    /// A flag that takes no value.
    Switch,
    Path(Access),
    /// A word that is taken for a path only if it looks like one.
    Guess(Access),
    /// Where the other operands are copied or moved to.
    Destination,
    /// The folder that the program runs in.
    Folder,
    /// A pattern for the names of files that are read.
    Filter,
    /// Text, or `@` and a file to send.
    Data,
    Address {
        sends: bool,
    },
    /// A git remote's name, or an address.
    Remote,
}

/// Which rule a card may offer.
#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    /// The row's own words.
    Words,
    /// Those and the next operand.
    Next,
    /// The whole command, and nothing more.
    Exact,
}

impl Row {
    /// The error is the word that was not understood.
    pub fn parse(line: &'static str) -> Result<Self, &'static str> {
        let (line, phrase) =
            line.split_once('"').map_or((line, None), |(line, rest)| (line, rest.trim_end().strip_suffix('"')));
        let (mut row, mut words) = (Self { phrase, ..Self::default() }, line.split_ascii_whitespace());
        loop {
            match words.next().ok_or(line)? {
                "=>" => break,
                "+>" => break row.goes_on = true,
                "$" => row.conditions.push(Condition::Ends),
                "&" => row.conditions.push(Condition::Launches),
                word if let Some(patterns) = word.strip_prefix("..") => row.conditions.push(Condition::Later(patterns)),
                word if let Some(names) = word.strip_prefix('^') => row.conditions.push(Condition::LeadingFlag(names)),
                word if let Some(names) = word.strip_prefix('!') => row.conditions.push(Condition::NoFlag(names)),
                word if word.starts_with('-') => {
                    let (names, values) =
                        word.split_once('=').map_or((word, None), |(names, values)| (names, Some(values)));
                    row.conditions.push(Condition::Flag { names, values });
                }
                word => row.words.push(word),
            }
        }
        for word in words {
            match (word, word.split_once('=')) {
                (_, Some((slot, role))) => {
                    row.roles.push((Slot::named(slot).ok_or(word)?, Role::named(role).ok_or(word)?))
                }
                ("invisible", _) => row.is_invisible = true,
                ("offer", _) => row.offer = Some(Offer::Words),
                ("offer-next", _) => row.offer = Some(Offer::Next),
                ("offer-exact", _) => row.offer = Some(Offer::Exact),
                _ if let Some(name) = word.strip_prefix('@') => row.special = Some(Special::named(name).ok_or(word)?),
                _ => row.classes.push(class_named(word).ok_or(word)?),
            }
        }
        Ok(row)
    }

    /// Gives the gravest class that the row can lead to, apart from paths, which no rule for a command speaks for.
    pub fn ceiling(&self) -> Class {
        let of_role = |(_, role): &(Slot, Role)| match role {
            Role::Address { .. } | Role::Remote => Class::Outside,
            Role::Destination | Role::Path(Access::Fill) => Class::Write,
            Role::Path(access) if access.changes() => Class::Write,
            _ => Class::Read,
        };
        let classes = self.classes.iter().copied().filter(|class| *class != Class::Secret);
        classes
            .chain(self.roles.iter().map(of_role))
            .chain(self.special.map(Special::ceiling))
            .max()
            .unwrap_or(Class::Read)
    }

    /// Says whether the row speaks of this flag, and if so whether that takes a value.
    pub fn takes_value(&self, flag: &str) -> Option<bool> {
        let in_roles = self.roles.iter().find_map(|(slot, role)| match slot {
            Slot::Flag(names) if is_one_of(names, flag) => Some(*role != Role::Switch),
            _ => None,
        });
        in_roles.or_else(|| {
            self.conditions.iter().find_map(|condition| match condition {
                Condition::Flag { names, values } if is_one_of(names, flag) => Some(values.is_some()),
                Condition::LeadingFlag(names) if is_one_of(names, flag) => Some(false),
                _ => None,
            })
        })
    }
}

pub fn is_one_of(names: &str, name: &str) -> bool {
    names.split('|').any(|one| one == name)
}

fn class_named(name: &str) -> Option<Class> {
    let names = ["read", "write", "run", "outside", "secret", "irreversible"];
    Some(Class::ALL[names.iter().position(|known| *known == name)?])
}

impl Slot {
    fn named(name: &'static str) -> Option<Self> {
        Some(match name {
            "first" => Self::First,
            "last" => Self::Last,
            "args" => Self::Operands,
            "roots" => Self::Roots,
            "otherwise" => Self::Otherwise,
            "here" => Self::Here,
            "values" => Self::Values,
            _ if name.starts_with('-') => Self::Flag(name),
            _ => return None,
        })
    }
}

impl Role {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "text" => Self::Text,
            "switch" => Self::Switch,
            "list" => Self::Path(Access::List),
            "read" => Self::Path(Access::Read),
            "search" => Self::Path(Access::Search),
            "write" => Self::Path(Access::Write),
            "fill" => Self::Path(Access::Fill),
            "delete" => Self::Path(Access::Delete),
            "read?" => Self::Guess(Access::Search),
            "write?" => Self::Guess(Access::Write),
            "destination" => Self::Destination,
            "folder" => Self::Folder,
            "filter" => Self::Filter,
            "data" => Self::Data,
            "fetch" => Self::Address { sends: false },
            "send" => Self::Address { sends: true },
            "remote" => Self::Remote,
            _ => return None,
        })
    }
}

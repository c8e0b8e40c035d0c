//! Walks the tree as `find` would.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use sayso_effects::harm::{Amount, Search, Test};

use super::{
    Precision, Rehearsal,
    names::{Named, Visit},
};
use crate::foresight::tree::Kind;

/// A walk goes no deeper, since each level takes some of the stack.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    #[default]
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(holds: Option<bool>) -> Self {
        holds.map_or(Self::Maybe, |holds| if holds { Self::Yes } else { Self::No })
    }

    fn not(self) -> Self {
        Self::of((self != Self::Maybe).then_some(self == Self::No))
    }
}

/// What the expression does with one path.
#[derive(Default)]
struct Actions {
    picks: Truth,
    prunes: Truth,
}

impl Rehearsal {
    pub(super) fn search(&mut self, search: &Search, visit: Visit) {
        if search.may_pick_less {
            self.blur(Precision::UpTo);
        }
        for mut root in self.all(&search.roots, search.folder.as_deref()) {
            if root.ends_in_slash() {
                root.path = self.tree.follow(&root.path);
            }
            self.walk(search, &root, 0, visit);
        }
    }

    fn walk(&mut self, search: &Search, named: &Named, depth: usize, visit: Visit) {
        let Some(kind) = self.tree.allowance.has_time().then(|| self.tree.kind(&named.path)).flatten() else { return };
        let is_pruned = !search.is_depth_first && self.consider(search, named, &kind, depth, visit);
        if kind == Kind::Folder && !is_pruned && depth < search.max_depth {
            self.tree.allowance.is_spent |= depth >= MAX_DEPTH;
            for name in self.tree.names(&named.path) {
                let inner = Named { spelled: named.spelled.join(&name), path: named.path.join(&name) };
                self.walk(search, &inner, depth + 1, visit);
            }
        }
        if search.is_depth_first {
            self.consider(search, named, &kind, depth, visit);
        }
    }

    /// Runs the expression on one path, and says whether that surely prunes it.
    fn consider(&mut self, search: &Search, named: &Named, kind: &Kind, depth: usize, visit: Visit) -> bool {
        let mut actions = Actions::default();
        if depth >= search.min_depth {
            self.holds(&search.test, named, kind, Truth::Yes, &mut actions);
        }
        if actions.picks == Truth::Maybe || actions.prunes == Truth::Maybe {
            self.blur(Precision::UpTo);
        }
        let printed = named.spelled.as_os_str().as_bytes();
        match actions.picks {
            Truth::No => {}
            _ if search.is_split && printed.iter().any(|byte| b"'\"\\*?[".contains(byte)) => {
                self.unknown.insert(named.spelled.to_string_lossy().into());
            }
            _ if search.is_split && printed.iter().any(u8::is_ascii_whitespace) => {
                for word in printed.split(u8::is_ascii_whitespace) {
                    self.visit(OsStr::from_bytes(word).into(), search.folder.as_deref(), visit);
                }
            }
            _ => visit(self, named),
        }
        actions.prunes == Truth::Yes
    }

    /// `reached` says whether `find` gets as far as this test.
    fn holds(&mut self, test: &Test, named: &Named, kind: &Kind, reached: Truth, actions: &mut Actions) -> Truth {
        let fits = |amount: &Amount, units: u64| units.cmp(&amount.count) == amount.order;
        Truth::of(match test {
            Test::All(tests) => {
                return tests.iter().fold(Truth::Yes, |so_far, test| match so_far {
                    Truth::No => so_far,
                    _ => so_far.min(self.holds(test, named, kind, reached.min(so_far), actions)),
                });
            }
            Test::Any(tests) => {
                return tests.iter().fold(Truth::No, |so_far, test| match so_far {
                    Truth::Yes => so_far,
                    _ => so_far.max(self.holds(test, named, kind, reached.min(so_far.not()), actions)),
                });
            }
            Test::Not(test) => return self.holds(test, named, kind, reached, actions).not(),
            Test::Name(wildcard) => {
                let spelled = named.spelled.to_string_lossy();
                Some(wildcard.matches(spelled.rsplit('/').find(|name| !name.is_empty()).unwrap_or("/")))
            }
            Test::Path(wildcard) => Some(wildcard.matches(&named.spelled.to_string_lossy())),
            Test::Kind(letters) => Some(match kind {
                Kind::File => letters.contains('f'),
                Kind::Folder => letters.contains('d'),
                Kind::Link(_) => letters.contains('l'),
                Kind::Special => false,
            }),
            Test::Empty => match kind {
                Kind::Folder => Some(self.tree.is_empty(&named.path)),
                Kind::File => self.tree.facts(&named.path).map(|facts| facts.len() == 0),
                Kind::Link(_) | Kind::Special => Some(false),
            },
            Test::Age(amount) => {
                let age = self.tree.facts(&named.path).and_then(|facts| facts.modified().ok()?.elapsed().ok());
                age.map(|age| fits(amount, age.as_secs() / amount.unit))
            }
            Test::Size(amount) => self.tree.facts(&named.path).map(|it| fits(amount, it.len().div_ceil(amount.unit))),
            Test::Prune => {
                actions.prunes = actions.prunes.max(reached);
                Some(true)
            }
            Test::Pick => {
                actions.picks = actions.picks.max(reached);
                Some(true)
            }
            Test::Unknown => None,
        })
    }
}

//! The expression of `find`.

use std::{
    cmp::Ordering,
    path::{Path, PathBuf},
};

use sayso_shell::{Word, listed};

use super::{Name, Wildcard};

/// How deep parentheses and negations may go.
const MAX_NESTING: usize = 64;
const LAUNCHING: &str = "-exec -execdir -ok -okdir";
const UNKNOWN_WITHOUT_VALUE: &str = "-readable -writable -executable -nouser -nogroup -acl -xattr -sparse";
const DAY_SECONDS: u64 = 24 * 3600;

#[derive(Clone, Debug)]
pub struct Search {
    pub folder: Option<PathBuf>,
    pub roots: Vec<Name>,
    pub test: Test,
    pub min_depth: usize,
    pub max_depth: usize,
    /// A folder's content comes before the folder.
    pub is_depth_first: bool,
    /// What it prints is cut into words at each blank.
    pub is_split: bool,
    /// Not all that it picks may be used.
    pub may_pick_less: bool,
}

#[derive(Clone, Debug)]
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name(Wildcard),
    Path(Wildcard),
    /// It holds the letters of `-type`.
    Kind(String),
    Empty,
    /// The time since the last change in seconds, rounded down to the unit.
    Age(Amount),
    /// The size in bytes, rounded up to the unit.
    Size(Amount),
    Prune,
    /// The action whose paths are wanted.
    Pick,
    /// It may hold or not.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Amount {
    pub order: Ordering,
    pub count: u64,
    pub unit: u64,
}

/// Which of the actions of `find` is asked about.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Deleted,
    Printed,
    /// The command that it launches, counted from 0.
    Launched(usize),
}

const TRUE: Test = Test::All(Vec::new());

impl Search {
    /// Reads the words after `find`. It gives `None` if it cannot be told where that looks.
    pub(super) fn of(words: &[Word], wanted: Wanted, folder: Option<PathBuf>, home: Option<&Path>) -> Option<Self> {
        let words = &words[words.iter().take_while(|word| listed("-P -E -s --", &word.text)).count()..];
        let is_root = |word: &&Word| !word.text.starts_with('-') && !listed("( !", &word.text);
        let (roots, words) = words.split_at(words.iter().take_while(is_root).count());
        let mut roots: Vec<Name> = roots.iter().flat_map(|word| Name::all_of(word, home)).collect();
        if roots.is_empty() {
            roots.push(Name::Literal(".".into()));
        }
        let search = Self {
            folder,
            roots,
            test: TRUE,
            min_depth: 0,
            max_depth: usize::MAX,
            is_depth_first: false,
            is_split: false,
            may_pick_less: false,
        };
        let mut parser = Parser { words, wanted, search, launches: 0, has_action: false, counts_days: false };
        let mut test = if words.is_empty() { TRUE } else { parser.alternatives(0)? };
        if !parser.has_action && wanted == Wanted::Printed {
            test = Test::All(vec![test, Test::Pick]);
        }
        (parser.words.is_empty() && !words.iter().any(|word| word.splits)).then_some(Self { test, ..parser.search })
    }
}

struct Parser<'a> {
    words: &'a [Word],
    wanted: Wanted,
    search: Search,
    launches: usize,
    has_action: bool,
    /// Ages count from midnight.
    counts_days: bool,
}

impl Parser<'_> {
    fn eat(&mut self, texts: &str) -> bool {
        self.words.first().is_some_and(|word| listed(texts, &word.text)) && self.words.split_off_first().is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Option<Test> {
        let mut any = Vec::new();
        while any.is_empty() || self.eat("-o -or") {
            let mut all = vec![self.term(depth)?];
            while self.words.first().is_some_and(|word| !listed("-o -or )", &word.text)) {
                self.eat("-a -and");
                all.push(self.term(depth)?);
            }
            any.push(Test::All(all));
        }
        Some(Test::Any(any))
    }

    fn term(&mut self, depth: usize) -> Option<Test> {
        let word = self.words.split_off_first().filter(|word| word.is_literal() && depth < MAX_NESTING)?;
        Some(match word.text.as_str() {
            "(" => self.alternatives(depth + 1).filter(|_| self.eat(")"))?,
            "!" | "-not" => Test::Not(Box::new(self.term(depth + 1)?)),
            "-true" => TRUE,
            "-false" => Test::Any(Vec::new()),
            "-empty" => Test::Empty,
            "-prune" => Test::Prune,
            "-print" | "-print0" => self.action(Wanted::Printed),
            "-delete" => {
                self.search.is_depth_first = true;
                self.action(Wanted::Deleted)
            }
            "-L" | "-H" | "-follow" | "-files0-from" | "-f" | "-fprintf" => return None,
            "-printf" | "-ls" if self.wanted == Wanted::Printed => return None,
            option @ ("-depth" | "-d" | "-daystart" | "-xdev" | "-mount" | "-quit" | "-noleaf" | "-ls") => {
                self.search.is_depth_first |= listed("-depth -d", option);
                self.search.may_pick_less |= listed("-xdev -mount -quit", option);
                self.counts_days |= option == "-daystart";
                TRUE
            }
            name if listed(LAUNCHING, name) => self.launch(name)?,
            name if listed(UNKNOWN_WITHOUT_VALUE, name) => Test::Unknown,
            name if name.starts_with('-') => {
                let value = self.words.split_off_first().filter(|it| !listed("-delete -exec -o ( )", &it.text))?;
                // The shell may put a file's name in place of a wildcard that is not quoted.
                self.search.may_pick_less |= value.glob;
                if value.expands { Test::Unknown } else { self.with_value(name, &value.text).unwrap_or(Test::Unknown) }
            }
            _ => return None,
        })
    }

    fn action(&mut self, action: Wanted) -> Test {
        self.has_action = true;
        if action == self.wanted { Test::Pick } else { TRUE }
    }

    fn launch(&mut self, name: &str) -> Option<Test> {
        let ends = |pair: &[Word]| pair[1].text == ";" || (pair[0].text == "{}" && pair[1].text == "+");
        let end = self.words.windows(2).position(ends)? + 1;
        let always_holds = self.words[end].text == "+" || listed("echo rm", &self.words[0].text);
        (self.words, self.launches) = (&self.words[end + 1..], self.launches + 1);
        self.search.may_pick_less |= name.starts_with("-ok");
        let action = self.action(Wanted::Launched(self.launches - 1));
        Some(if always_holds { action } else { Test::All(vec![action, Test::Unknown]) })
    }

    fn with_value(&mut self, name: &str, value: &str) -> Option<Test> {
        let case_sensitive = !name.starts_with("-i");
        Some(match name {
            "-name" | "-iname" => Test::Name(Wildcard::of_find(value, case_sensitive)?),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => Test::Path(Wildcard::of_find(value, case_sensitive)?),
            "-type" if value.split(',').all(|kind| listed("f d l", kind)) => Test::Kind(value.into()),
            "-mtime" if !self.counts_days => Test::Age(amount(value, DAY_SECONDS)?),
            "-size" => {
                let units = [('c', 1), ('w', 2), ('b', 512), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
                let given = units.into_iter().find_map(|(letter, unit)| Some((value.strip_suffix(letter)?, unit)));
                let (count, unit) = given.unwrap_or((value, 512));
                Test::Size(amount(count, unit)?)
            }
            "-maxdepth" => {
                self.search.max_depth = value.parse().ok()?;
                TRUE
            }
            "-mindepth" => {
                self.search.min_depth = value.parse().ok()?;
                TRUE
            }
            _ => return None,
        })
    }
}

fn amount(text: &str, unit: u64) -> Option<Amount> {
    let (order, count) = match text.split_at_checked(1)? {
        ("+", count) => (Ordering::Greater, count),
        ("-", count) => (Ordering::Less, count),
        _ => (Ordering::Equal, text),
    };
    Some(Amount { order, count: count.parse().ok()?, unit })
}

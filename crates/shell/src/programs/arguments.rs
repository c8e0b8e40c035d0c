//! Sorts a command's words into flags and operands.

use super::dialects::{self, Dialect};
use super::kinds::without_version;
use crate::list::listed;
use crate::syntax::Word;

#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    /// One spelling for all: `-f` of `git push` is `--force`.
    pub name: String,
    pub value: Option<Word>,
    /// How many operands come before it.
    pub position: usize,
    /// It could be the start of a longer flag, as `--har` is of `--hard`.
    may_be_abbreviated: bool,
}

impl Flag {
    pub fn spells(&self, name: &str) -> bool {
        self.name == name || (self.may_be_abbreviated && name.starts_with(&self.name))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    pub flags: Vec<Flag>,
    /// Git's options before its subcommand. They are kept apart because `-C` or `-p` mean something else after it.
    pub globals: Vec<Flag>,
    /// What follows a `--`, or a flag with a value, which may itself have been the value of an unknown flag.
    pub possible_flags: Vec<Flag>,
    pub operands: Vec<Word>,
    /// The operands that follow a flag which may have been meant to take them as its value.
    pub possible_values: Vec<usize>,
    /// A word could become any flag when it runs.
    pub hides_flags: bool,
    /// The same, and the command itself chooses that word.
    pub steers_flags: bool,
}

impl Arguments {
    pub fn parse(program: &str, words: &[Word]) -> Self {
        Self::parse_knowing(program, words, &|_| false)
    }

    /// Sorts the words for a caller that knows of more flags which take a value.
    pub fn parse_knowing(program: &str, words: &[Word], also_valued: &dyn Fn(&str) -> bool) -> Self {
        let mut parser = Parser {
            program,
            also_valued,
            general: Dialect::find(without_version(program), ""),
            specific: None,
            arguments: Self::default(),
            may_want_value: false,
            doubtful: Vec::new(),
        };
        parser.read(words);
        parser.read_possible_flags();
        parser.arguments
    }

    /// Whether any flag in the list is there.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| listed(names, &flag.name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.flags.iter().filter(|flag| listed(names, &flag.name)).filter_map(|flag| flag.value.as_ref())
    }

    /// The operand's text, or nothing.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |word| &word.text)
    }
}

struct Parser<'a> {
    program: &'a str,
    also_valued: &'a dyn Fn(&str) -> bool,
    general: Option<&'static Dialect>,
    specific: Option<&'static Dialect>,
    arguments: Arguments,
    /// The last flag is not known to take a value, but may.
    may_want_value: bool,
    /// The words that would be flags if such a flag did.
    doubtful: Vec<Word>,
}

impl Parser<'_> {
    fn read(&mut self, words: &[Word]) {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            // find goes on reading its expression after `--`.
            if word.text == "--" && self.program != "find" {
                if self.may_want_value {
                    self.doubtful.extend(words.clone().filter(|word| word.text != "--").cloned());
                }
                return words.for_each(|operand| self.operand(operand));
            }
            self.arguments.hides_flags |= word.may_hide_flag();
            self.arguments.steers_flags |= word.may_steer_flag();
            if word.text.starts_with('-') && word.text.len() > 1 {
                self.may_want_value = self.flags(word, &mut words);
                // On macOS, `sed -i ''` gives an empty suffix for the backup.
                if self.program == "sed"
                    && word.text.ends_with('i')
                    && words.as_slice().first().is_some_and(|next| next.text.is_empty())
                {
                    words.next();
                }
            } else if self.is_toolchain(word) {
                self.add("+toolchain", None);
            } else {
                if std::mem::take(&mut self.may_want_value) {
                    self.arguments.possible_values.push(self.arguments.operands.len());
                }
                self.operand(word);
            }
        }
    }

    /// Reads each doubtful word by itself, so that none passes as another's value.
    fn read_possible_flags(&mut self) {
        let doubtful = std::mem::take(&mut self.doubtful);
        if doubtful.is_empty() {
            return;
        }
        let certain = self.arguments.clone();
        doubtful.chunks(1).for_each(|word| self.read(word));
        let Arguments { mut flags, hides_flags, steers_flags, .. } = std::mem::take(&mut self.arguments);
        let possible_flags = flags.split_off(certain.flags.len());
        self.arguments = Arguments { possible_flags, hides_flags, steers_flags, ..certain };
    }

    fn is_toolchain(&self, word: &Word) -> bool {
        let named = word.is_literal() && word.text.starts_with('+') && !word.text.contains('/');
        named && self.program == "cargo" && self.arguments.operands.is_empty()
    }

    fn operand(&mut self, word: &Word) {
        if self.arguments.operands.is_empty() && self.general.is_some() {
            self.specific = Dialect::find(self.program, &word.text);
            self.general = self.general.filter(|_| self.program != "git");
        } else if self.program == "git" && self.arguments.operand(0) == "push" {
            // A refspec can say what a flag would.
            match word.text.as_bytes() {
                [b'+', ..] => self.add("--force", None),
                [b':', _, ..] => self.add("--delete", None),
                _ => {}
            }
        }
        self.arguments.operands.push(word.clone());
    }

    /// Reads a long flag or a cluster, and says whether its last flag was left without a value.
    fn flags(&mut self, word: &Word, later: &mut std::slice::Iter<Word>) -> bool {
        let part = |text: &str| word.with_text(text);
        let one_dash = dialects::has_one_dash_flags(self.program);
        if one_dash || word.text.starts_with("--") {
            let text = word.text.strip_prefix('-').filter(|rest| one_dash && rest.starts_with('-'));
            let text = text.unwrap_or(&word.text);
            return match text.split_once('=') {
                Some((name, value)) => self.add_valued(name, Some(part(value))),
                None if self.takes_value(text) => self.add_with_next_word(text, later.next()),
                None => {
                    self.add(text, None);
                    self.program != "git" || !self.arguments.operands.is_empty()
                }
            };
        }
        for (at, letter) in word.text.char_indices().skip(1).take_while(|(_, letter)| *letter != '$') {
            let names_file = letter == 'f' && self.is_before_compose_subcommand();
            let name = if names_file { "--file".to_owned() } else { String::from_iter(['-', letter]) };
            if self.takes_value(&name) {
                let rest = &word.text[at + letter.len_utf8()..];
                return match rest {
                    "" => self.add_with_next_word(&name, later.next()),
                    _ => self.add_valued(&name, Some(part(rest))),
                };
            }
            self.add(&name, None);
            self.may_want_value = true;
        }
        !word.text.ends_with(|last: char| last.is_ascii_digit())
    }

    fn takes_value(&self, name: &str) -> bool {
        self.specific.into_iter().chain(self.general).any(|dialect| dialect.takes_value(name))
            || (self.also_valued)(name)
    }

    /// Compose's `-f` names a file before its own subcommand, and means "follow" or "force" after it.
    fn is_before_compose_subcommand(&self) -> bool {
        matches!(
            (self.program, self.arguments.operands.len(), self.arguments.operand(0)),
            ("docker-compose", 0, _) | ("docker", 1, "compose")
        )
    }

    /// In `sort -Tt -o x` it is `-T` that takes the `t`, so `-o` is a flag and no value.
    fn add_with_next_word(&mut self, name: &str, value: Option<&Word>) -> bool {
        let is_prose = matches!(self.program, "git" | "gh") && listed("-m --message -b --body --title", name);
        let could_be_flag = |word: &&Word| word.text.starts_with('-') || (word.may_hide_flag() && !is_prose);
        self.doubtful.extend(value.filter(|_| self.may_want_value).filter(could_be_flag).cloned());
        self.add_valued(name, value.cloned())
    }

    fn add_valued(&mut self, name: &str, value: Option<Word>) -> bool {
        if let Some(value) = &value {
            self.arguments.hides_flags |= value.splits;
            self.arguments.steers_flags |= value.splits && value.steered;
        }
        self.add(name, value);
        false
    }

    fn add(&mut self, spelling: &str, value: Option<Word>) {
        let pairs = self.specific.or(self.general).map_or(&[][..], |dialect| &dialect.synonyms).iter();
        let mut names: Vec<&str> = pairs.clone().filter(|pair| pair.0 == spelling).map(|pair| pair.1).collect();
        let may_be_abbreviated = names.is_empty()
            && spelling.len() > 2
            && spelling.starts_with("--")
            && pairs.clone().all(|pair| pair.1 != spelling);
        if names.is_empty() {
            names.push(spelling);
        }
        let position = self.arguments.operands.len();
        let global = self.program == "git" && position == 0;
        let flags = if global { &mut self.arguments.globals } else { &mut self.arguments.flags };
        flags.extend(names.into_iter().map(|name| Flag {
            name: name.to_owned(),
            value: value.clone(),
            position,
            may_be_abbreviated,
        }));
    }
}

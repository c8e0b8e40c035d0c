//! The tables of programs. Only the rows of a program that is met are ever parsed.

use std::{
    collections::HashMap,
    sync::{LazyLock, OnceLock},
};

use sayso_shell::programs::kinds::without_version;

use super::row::Row;

macro_rules! families {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../programs/", $name, ".txt")))),*] };
}

pub const FAMILIES: &[(&str, &str)] = &families![
    "files",
    "shell",
    "network",
    "git",
    "gh",
    "containers",
    "clouds",
    "databases",
    "javascript",
    "python",
    "python-commands",
    "rust",
    "go",
    "ruby",
    "php",
    "jvm",
    "builds",
    "system"
];

#[derive(Default)]
pub struct Program {
    pub family: &'static str,
    /// The text of each section that names it.
    pub sections: Vec<&'static str>,
    rows: OnceLock<Vec<Row>>,
}

pub static PROGRAMS: LazyLock<HashMap<&str, Program>> = LazyLock::new(|| {
    let mut programs: HashMap<_, Program> = HashMap::new();
    for (family, text) in FAMILIES {
        for (names, body) in text.split("\n[").skip(1).filter_map(|section| section.split_once(']')) {
            for name in names.split_ascii_whitespace() {
                programs.entry(name).or_insert_with(|| Program { family, ..Program::default() }).sections.push(body);
            }
        }
    }
    programs
});

impl Program {
    pub fn named(name: &str) -> Option<&'static Self> {
        let plain = if name.starts_with("mkfs.") { "mkfs" } else { without_version(name) };
        PROGRAMS.get(name).or_else(|| PROGRAMS.get(plain))
    }

    pub fn rows(&self) -> &[Row] {
        self.rows.get_or_init(|| self.lines().filter_map(|line| Row::parse(line).ok()).collect())
    }

    /// Gives each row's text. A line that starts with a blank continues the one before.
    pub fn lines(&self) -> impl Iterator<Item = &'static str> {
        let rows_of = |mut rest: &'static str| {
            std::iter::from_fn(move || {
                rest = rest.trim_start();
                let end = rest.match_indices('\n').map(|(at, _)| at).find(|at| !rest[at + 1..].starts_with(' '));
                let (line, later) = rest.split_at(end.unwrap_or(rest.len()));
                rest = later;
                Some(line).filter(|line| !line.is_empty())
            })
        };
        self.sections.iter().copied().flat_map(rows_of).filter(|line| !line.starts_with('#'))
    }
}

//! The folders that a script changes to, or tells a program to run in.

use std::path::PathBuf;

use crate::{
    list::listed,
    script::{Call, Script},
    syntax::Word,
};

/// The flags with which these programs take the folder to run in.
const FOLDER_FLAGS: &[(&str, &str)] = &[
    ("make gmake ninja tar poetry uv", "-C --directory"),
    ("env", "-C --chdir"),
    ("sudo", "-D --chdir"),
    ("cargo go", "-C"),
    ("npm", "-C --prefix"),
    ("pnpm", "-C --dir"),
    ("yarn bun", "--cwd"),
    ("terraform tofu", "-chdir"),
];

#[derive(Debug, PartialEq)]
pub enum Destination {
    /// An absolute path, or one that counts from wherever the script then is.
    Path(PathBuf),
    /// A path that counts from the user's home folder.
    Home(PathBuf),
    /// It is known only once the script runs.
    Unknown,
}

impl Script {
    /// Gives each folder that the script names for a command to run in, in order.
    pub fn destinations(&self) -> impl Iterator<Item = Destination> {
        self.calls.iter().flat_map(|call| set_by_variables(call).chain(destinations_of(call)))
    }
}

/// Gives the folders that a call points later commands to through their environment.
fn set_by_variables(call: &Call) -> impl Iterator<Item = Destination> {
    let arguments = call.words.iter().filter(|_| call.is("env export declare typeset"));
    call.assignments.iter().chain(arguments).filter_map(|word| match word.text.split_once('=')? {
        ("GIT_DIR" | "GIT_WORK_TREE", folder) => Some(destination(word, folder)),
        ("CDPATH" | "cdpath", _) => Some(Destination::Unknown),
        _ => None,
    })
}

fn destinations_of(call: &Call) -> Vec<Destination> {
    let words = call.words.get(1..).unwrap_or_default();
    if call.is("cd pushd") {
        let target = words.iter().find(|word| !listed("-L -P -e --", &word.text));
        return vec![match target {
            None if call.program == "cd" => Destination::Home(PathBuf::new()),
            Some(word) if !word.text.starts_with(['-', '+']) => destination(word, &word.text),
            _ => Destination::Unknown,
        }];
    }
    if call.is("find") && words.iter().any(|word| listed("-execdir -okdir", &word.text)) {
        return vec![Destination::Unknown];
    }
    if call.program == "git" {
        let folders = call.arguments.globals.iter().filter(|flag| listed("-C --work-tree --git-dir", &flag.name));
        return folders.filter_map(|flag| flag.value.as_ref()).map(|word| destination(word, &word.text)).collect();
    }
    let Some((_, flags)) = FOLDER_FLAGS.iter().find(|(programs, _)| call.is(programs)) else { return Vec::new() };
    let named = |(at, word): (usize, &Word)| {
        let (flag, rest) = flags.split(' ').find_map(|flag| Some((flag, word.text.strip_prefix(flag)?)))?;
        match rest.strip_prefix('=') {
            _ if rest.is_empty() => words.get(at + 1).map(|next| destination(next, &next.text)),
            Some(value) => Some(destination(word, value)),
            None => (flag.len() == 2).then(|| destination(word, rest)),
        }
    };
    words.iter().enumerate().filter_map(named).collect()
}

/// `text` is the part of the word that names the folder.
pub(crate) fn destination(word: &Word, text: &str) -> Destination {
    match text.strip_prefix('~') {
        _ if !word.is_literal() => Destination::Unknown,
        None => Destination::Path(text.into()),
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            Destination::Home(rest.trim_start_matches('/').into())
        }
        Some(_) => Destination::Unknown,
    }
}

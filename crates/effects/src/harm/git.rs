//! What git's commands do to the files of a checkout.

use sayso_shell::{Word, listed};

use super::{Act, Name, Way, files, reader::Command};

#[derive(Clone, Debug)]
pub enum GitAct {
    Clean(Clean),
    Discard(Discard),
    Remove { paths: Vec<Name>, is_deep: bool, is_forced: bool },
}

#[derive(Clone, Debug)]
pub struct Clean {
    /// The flags that choose the files. None of them forces anything.
    pub flags: Vec<String>,
    /// How often `--force` is given.
    pub forces: usize,
    pub paths: Vec<Name>,
}

/// Files are made to be as git has them.
#[derive(Clone, Debug)]
pub struct Discard {
    pub source: Source,
    /// With none, it is the whole checkout.
    pub paths: Vec<Name>,
    /// What is staged is thrown away too.
    pub resets_index: bool,
    /// A tracked file that the source lacks is deleted.
    pub deletes_extra: bool,
}

#[derive(Clone, Debug)]
pub enum Source {
    Index,
    Commit(String),
    /// The branch moves to this commit.
    Reset(String),
    /// The checkout goes to this branch or commit. A file with no changes stays on the branch that it was on.
    Switch(String),
    /// The word is a commit if there is one of that name, and otherwise one more path.
    Either {
        word: String,
        is_forced: bool,
    },
}

/// `destroys` says that the tables take this command for one that throws changes away.
pub fn acts(command: &Command, destroys: bool) -> Vec<Act> {
    let Some((verb, operands)) = command.arguments.operands.split_first() else { return Vec::new() };
    let paths = || command.names(operands);
    let act = match verb.text.as_str() {
        "mv" if !command.has("-n --dry-run") => {
            return files::put(command, Way::Move, paths(), command.has("-f --force"));
        }
        "rm" if !command.has("--cached -n --dry-run") => {
            Some(GitAct::Remove { paths: paths(), is_deep: command.has("-r"), is_forced: command.has("--force") })
        }
        _ if !destroys => return Vec::new(),
        "clean" => clean(command, paths()).map(GitAct::Clean),
        "reset" => commit(operands.first()).map(|commit| whole(Source::Reset(commit))),
        "switch" => commit(operands.first()).map(|commit| whole(Source::Switch(commit))),
        "checkout" => checkout(command, operands),
        "restore" => restore(command, paths()),
        _ => None,
    };
    let looks_elsewhere = command.has("--recurse-submodules --pathspec-from-file")
        || command.call.assignments.iter().any(|word| word.text.starts_with("GIT_"))
        || command.arguments.globals.iter().any(|flag| !listed("-C -P --no-pager --no-optional-locks", &flag.name));
    vec![act.filter(|_| !looks_elsewhere).map_or_else(|| Act::Unknown(format!("git {}", verb.text)), Act::Git)]
}

/// Says whether a command may change what git's later commands find.
pub fn changes_repository(command: &Command) -> bool {
    let verb = command.arguments.operand(0);
    command.program == "git" && !listed("status log diff show rev-parse ls-files branch remote clean restore", verb)
}

fn whole(source: Source) -> GitAct {
    GitAct::Discard(Discard { source, paths: Vec::new(), resets_index: true, deletes_extra: true })
}

fn commit(word: Option<&Word>) -> Option<String> {
    match word {
        None => Some("HEAD".into()),
        Some(word) if word.text == "-" => Some("@{-1}".into()),
        Some(word) => (!word.expands).then(|| word.text.clone()),
    }
}

fn clean(command: &Command, paths: Vec<Name>) -> Option<Clean> {
    let mut flags: Vec<String> = ["-d", "-x", "-X"].into_iter().filter(|it| command.has(it)).map(Into::into).collect();
    for pattern in command.arguments.values("-e --exclude") {
        flags.push((!pattern.expands).then(|| format!("--exclude={}", pattern.text))?);
    }
    let forces = command.arguments.flags.iter().filter(|flag| flag.spells("--force") || flag.name == "--interactive");
    Some(Clean { flags, forces: forces.count(), paths })
}

fn checkout(command: &Command, operands: &[Word]) -> Option<GitAct> {
    let after_separator = command.words.iter().rev().position(|word| word.text == "--");
    let (before, after) = operands.split_at(operands.len().checked_sub(after_separator.unwrap_or(0))?);
    let is_forced = command.has("--force");
    let (source, paths) = match before {
        [] if after.is_empty() && is_forced => return Some(whole(Source::Switch("HEAD".into()))),
        [] => (Source::Index, after),
        [first] if after_separator.is_some() && after.is_empty() => (either(first, is_forced)?, after),
        [first] if after_separator.is_some() => (Source::Commit(commit(Some(first))?), after),
        [first, ..] if first.glob => (Source::Index, operands),
        [first, ..] => (either(first, is_forced)?, &operands[1..]),
    };
    let (resets_index, deletes_extra) = (!matches!(source, Source::Index), command.has("--no-overlay"));
    Some(GitAct::Discard(Discard { source, paths: command.names(paths), resets_index, deletes_extra }))
}

fn either(word: &Word, is_forced: bool) -> Option<Source> {
    Some(Source::Either { word: commit(Some(word))?, is_forced })
}

fn restore(command: &Command, paths: Vec<Name>) -> Option<GitAct> {
    let (named, resets_index) = (command.value("-s --source"), command.has("--staged"));
    let source = if named.is_some() || resets_index { Source::Commit(commit(named)?) } else { Source::Index };
    Some(GitAct::Discard(Discard { source, paths, resets_index, deletes_extra: !command.has("--overlay") }))
}

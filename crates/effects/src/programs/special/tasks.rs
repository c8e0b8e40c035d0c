//! Named tasks, which count as a build only if their name says so.

use sayso_protocol::Class;
use sayso_shell::{Word, listed};

use super::super::Reading;
use crate::{Sparing, Target, command::Walk};

/// A task whose name starts with one of these builds, tests, lints or formats.
const USUAL: &str = "build compile assemble package all test tests unit spec check typecheck type types tsc lint lints help \
    fmt format prettier eslint biome clippy vet mypy ruff pytest jest vitest rubocop spotless ktlint detekt checkstyle \
    coverage cover verify validate tidy";
/// So does one whose name ends with one of these, as `web:test` does.
const USUAL_ENDS: &str = "build test tests lint typecheck fmt format";
/// A task is none of those if one of these stands anywhere in its name.
const GRAVE: &str = "deploy publish release ship prod production staging live remote push upload sync install migrate \
    seed reset drop wipe destroy delete remove purge prune nuke";
/// A variable with one of these names chooses a program that the tasks run.
const PROGRAM_VARIABLES: &str = "CC CXX LD AR RM GO CARGO PYTHON PIP NPM NODE DOCKER";
const DATABASES: &str = "db database schema prisma migrate migration migrations ecto";
const RESETS: &str = "reset drop wipe flush fresh purge truncate nuke";

/// The first operand names the task, and the others are its own.
pub fn first(walk: &mut Walk, reading: &Reading) {
    let Some((name, rest)) = reading.rest().split_first() else {
        return walk.survey.deed(Class::Run, "Runs the default task");
    };
    task(walk, name);
    // mise starts another task after this word, for which no rule for the first may speak.
    if rest.iter().any(|word| word.text == ":::") {
        walk.survey.add_spared(Class::Run, Target::Deed("Runs several tasks".into()), Sparing::ByTarget);
    }
}

/// Every operand names a task, or sets a variable for them.
pub fn all(walk: &mut Walk, reading: &Reading) {
    let mut names =
        reading.rest().iter().filter(|word| word.text.parse::<u16>().is_err() && !is_plain_setting(word)).peekable();
    if names.peek().is_none() {
        task(walk, &Word::literal("all"));
    }
    names.for_each(|name| task(walk, name));
}

/// The tasks are the values of a flag, as in `tox -e lint,py312`, and any operands after it.
pub fn in_flags(walk: &mut Walk, reading: &Reading) {
    // What follows `--` is handed to the tasks.
    let handed = walk.current().words.iter().skip_while(|word| word.text != "--").skip(1);
    let handed = if handed.clone().all(Word::is_literal) { handed.count() } else { 0 };
    let operands = &reading.rest()[..reading.rest().len().saturating_sub(handed)];
    let values = reading.arguments.values("-t --target --targets -e -s --session --sessions").chain(operands);
    let names = values.flat_map(|word| word.text.split(',').map(|name| word.with_text(name)));
    // An environment that is named after a version of Python runs the tests.
    let is_python = |name: &Word| {
        name.text.strip_prefix("py").is_some_and(|rest| rest.chars().all(|next| next.is_ascii_digit() || next == '.'))
    };
    names.for_each(|name| task(walk, &if is_python(&name) { Word::literal("test") } else { name }));
    walk.survey.deed(Class::Write, "");
    walk.survey.works_here();
}

/// Says whether a word such as `V=1` only sets one of the project's own variables to a plain value.
fn is_plain_setting(word: &Word) -> bool {
    word.assignment().is_some_and(|(name, value)| {
        let marks = if name.ends_with("ARGS") { "._-/: " } else { "._-/" };
        let is_plain = word.is_literal() && value.chars().all(|next| next.is_alphanumeric() || marks.contains(next));
        let is_grave = words_of(&word.text)
            .iter()
            .any(|word| listed(GRAVE, word) || listed("shell make makeflags makefiles", word));
        let leaves = value.split(' ').any(|part| part.starts_with('/') || part.split('/').any(|name| name == ".."));
        is_plain && !is_grave && !leaves && !listed(PROGRAM_VARIABLES, name)
    })
}

fn task(walk: &mut Walk, name: &Word) {
    // Gradle writes a project's path before its task.
    let own = if name.text.starts_with(':') { name.text.rsplit(':').next().unwrap_or_default() } else { &name.text };
    let words = words_of(own);
    let has = |list| words.iter().any(|word| listed(list, word));
    let is_named_so = words.first().is_some_and(|first| listed(USUAL, first))
        || words.last().is_some_and(|last| listed(USUAL_ENDS, last));
    let is_usual = name.is_literal() && !own.contains(['=', '/', '*']) && is_named_so && !has(GRAVE);
    if has(DATABASES) && has(RESETS) {
        walk.survey.deed(Class::Irreversible, format!("Resets a database: {}", name.text));
    }
    match is_usual {
        true => walk.survey.deed(Class::Write, format!("Builds, tests or checks the project: {}", name.text)),
        false => walk.survey.deed(Class::Run, format!("Runs a named task: {}", name.text)),
    }
    walk.survey.works_here();
}

/// Splits a name such as `test:unit` or `publishToMaven` into words in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for next in name.chars() {
        if next.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(next);
    }
    spaced
        .to_lowercase()
        .split(|next: char| !next.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

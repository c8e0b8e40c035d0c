//! The narrow rule that would allow one command, and nothing graver.

use sayso_protocol::Class;
use sayso_shell::{
    Call, Script, Word,
    programs::{
        hazards,
        kinds::{is_installed, is_interpreter, without_version},
        wrappers::is_bare_wrapper,
    },
};

use crate::programs::{Condition, Offer, Program, Reading, Row, fits, is_project_tool};

/// A longer command is too unlikely to come again for a rule that names all of it.
const MAX_EXACT_WORDS: usize = 8;
/// With one of these a program does less than it would without, so its rule must have that word too.
const TRYING: &str = "--dry-run --dryrun --check --status --list --plan --preview --help --version -h -n";
/// How many words after an unknown program are taken for its subcommands.
const MAX_SUBCOMMANDS: usize = 2;

/// Gives a rule for the simple command at this index, whose class is `class`.
pub fn narrow_rule(script: &Script, part: usize, class: Class) -> Option<String> {
    // The rule for a runner such as `uv run` goes on to name what it runs.
    let vouches = |at: &usize| {
        script.calls.get(at + 1).is_some_and(|inner| inner.place.vouched_for) && script.calls[*at].launches
    };
    let first = (0..part).rev().take_while(vouches).last().unwrap_or(part);
    let last = (part..script.calls.len()).find(|at| !vouches(at))?;
    let (outer, inner) = (&script.calls[first], &script.calls[last]);
    let own = outer.words.len().checked_sub(inner.words.len()).filter(|_| !inner.launches && class < Class::Secret)?;
    let (words, is_exact) = match leading_words(inner, class)? {
        Narrowing::Leading(words) => (words, false),
        Narrowing::Exact if outer.words.len() <= MAX_EXACT_WORDS => (inner.words.iter().collect(), true),
        Narrowing::Exact => return None,
    };
    let words: Vec<&Word> = outer.words[..own].iter().chain(words).collect();
    let is_plain = |word: &&Word| {
        let is_stream = word.text == "-" || word.text.starts_with("/dev/") || word.text.starts_with("/proc/");
        word.is_literal()
            && !is_stream
            && !word.text.is_empty()
            && word.text.chars().all(|next| next.is_alphanumeric() || "-_./:@+=~,".contains(next))
    };
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let name = if is_installed(texts.first()?) { &outer.program } else { texts[0] };
    let text = [&[name], &texts[1..]].concat().join(" ");
    (words.iter().all(is_plain) && !is_bare_wrapper(&outer.program, &texts[1..]))
        .then(|| if is_exact { format!("Bash({text})") } else { text })
}

enum Narrowing<'a> {
    Leading(Vec<&'a Word>),
    Exact,
}

fn leading_words(call: &Call, class: Class) -> Option<Narrowing<'_>> {
    let (name, arguments) = call.words.split_first()?;
    let table = Program::named(&call.program).map_or(&[][..], Program::rows);
    let reading = Reading::of(&call.program, table, arguments, false);
    let subcommands =
        |from: usize| arguments.iter().skip(from).take(MAX_SUBCOMMANDS).take_while(|word| is_subcommand(word));
    let only_tries = arguments.iter().any(|word| sayso_shell::listed(TRYING, &word.text));
    let is_local = !is_installed(&name.text) && !is_project_tool(&name.text) && class >= Class::Run;
    let Some(row) = reading.rows.last().filter(|row| !row.goes_on && !is_local) else {
        let is_unknown = (is_local || table.is_empty()) && !is_interpreter(&call.program) && !call.launches;
        // A script in a temporary folder is seldom run twice, and could be replaced by anybody.
        let words: Vec<&Word> = [name].into_iter().chain(subcommands(0)).collect();
        // With a flag before its subcommand, the program's name alone would stand for every subcommand.
        let hides_subcommand = words.len() == 1 && arguments.iter().any(is_subcommand) && !is_local;
        let is_exact = hides_subcommand || only_tries;
        let is_offered = is_unknown && !is_throwaway(name) && !name.text.ends_with('/');
        return (class == Class::Run && is_offered).then_some(if is_exact {
            Narrowing::Exact
        } else {
            Narrowing::Leading(words)
        });
    };
    let count = row.words.len() + usize::from(row.offer == Some(Offer::Next));
    let is_offered = row.offer.is_some() || class <= Class::Write;
    let is_hazardous = hazards::find(&call.program, &call.arguments, |_| false).is_some();
    // What the rule names must be the operands that the rule itself would find.
    let operands =
        call.arguments.operands.get(..count).filter(|own| is_offered && reading.arguments.operands.starts_with(own))?;
    if is_interpreter(&call.program)
        && row.words.is_empty()
        && !sayso_shell::programs::kinds::has_subcommands(&call.program)
    {
        // In `python -m shop`, the module stands where a script would.
        let at = usize::from(without_version(&call.program) == "python" && arguments.first()?.text == "-m");
        let script = arguments.get(at).filter(|word| !word.text.starts_with('-') && !is_throwaway(word))?;
        let words: Vec<&Word> = call.words[..at + 2].iter().chain(subcommands(at + 1)).collect();
        let is_known_tool = at > 0 && Program::named(&script.text).is_some();
        return Some(if only_tries || is_known_tool || could_be_graver(table, &call.program, &words[1..], class) {
            Narrowing::Exact
        } else {
            Narrowing::Leading(words)
        });
    }
    let words: Vec<&Word> = [name].into_iter().chain(operands).collect();
    let needs_all = row.offer == Some(Offer::Exact) || is_hazardous || (only_tries && class > Class::Write);
    if !needs_all && !could_be_graver(table, &call.program, &words[1..], class) {
        return Some(Narrowing::Leading(words));
    }
    // What `git checkout NAME` does depends on the files of the moment.
    (!reading
        .rows
        .iter()
        .any(|row| row.special.is_some_and(|it| it.ceiling() == Class::Irreversible) && row.offer.is_none()))
    .then_some(Narrowing::Exact)
}

/// Says whether more words after these could make a call of a graver class, that a rule for them would still cover.
fn could_be_graver(table: &[Row], program: &str, words: &[&Word], class: Class) -> bool {
    // A rule covers no flag that writes or runs things unless it names that flag.
    let needs_naming = |condition: &Condition| {
        let is_hazard = |name: &str| {
            let words: Vec<Word> = words.iter().copied().cloned().chain([Word::literal(name)]).collect();
            let arguments = sayso_shell::programs::Arguments::parse(program, &words);
            hazards::find(program, &arguments, |_| false).is_some()
        };
        matches!(condition, Condition::Flag { names, .. } if names.split('|').all(is_hazard))
    };
    for row in table.iter().filter(|row| row.words.iter().zip(words).all(|(patterns, word)| fits(patterns, &word.text)))
    {
        // Such a row is settled by the words that the rule has already.
        let needs_no_more = |it: &Condition| matches!(it, Condition::Ends | Condition::LeadingFlag(_));
        let is_task = row.offer == Some(Offer::Next) && row.special.is_some();
        let is_past = words.len() > row.words.len() && (is_task || row.conditions.iter().any(needs_no_more));
        if row.ceiling() > class && !is_past && !row.conditions.iter().any(needs_naming) {
            return true;
        }
        if !row.goes_on && row.conditions.is_empty() && row.words.len() <= words.len() {
            return false;
        }
    }
    class < Class::Run
}

fn is_subcommand(word: &Word) -> bool {
    word.is_literal()
        && word.text.starts_with(char::is_lowercase)
        && word.text.chars().all(|next| next.is_ascii_lowercase() || "-:".contains(next))
}

fn is_throwaway(word: &Word) -> bool {
    word.text.starts_with("/tmp/") || word.text.starts_with("/private/tmp/") || word.text.starts_with("/var/folders/")
}

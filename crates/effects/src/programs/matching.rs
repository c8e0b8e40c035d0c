//! Finds the rows that hold for a call.

use sayso_protocol::Class;
use sayso_shell::{
    Word, listed,
    programs::{Arguments, Flag, is_harmless_global},
    wildcard_matches,
};

use super::row::{Condition, Row, is_one_of};

/// A flag that is given more often than this only may fit, since each time costs a pass over the others.
const MAX_REPEATS: usize = 32;

pub struct Reading {
    pub arguments: Arguments,
    /// The rows that hold or may hold, in order. The last is the one that decides.
    pub rows: Vec<&'static Row>,
    /// The row that would decide if a flag that sayso does not know took a value.
    pub alternative: Option<&'static Row>,
    /// A word that is known only at run time could make the call graver than these rows say.
    pub may_be_graver: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    /// Only a word that is known at run time could make it fit.
    Hidden,
    /// It depends on how the program reads its flags.
    Maybe,
    Yes,
}

impl Reading {
    /// `words` are those after the program's name.
    pub fn of(program: &str, table: &'static [Row], words: &[Word], launches: bool) -> Self {
        let parse = |rows: &[&Row]| {
            Arguments::parse_knowing(program, words, &|flag| rows.iter().any(|row| row.takes_value(flag) == Some(true)))
        };
        let general: Vec<&Row> = table.iter().filter(|row| row.words.is_empty()).collect();
        let mut arguments = parse(&general);
        let relevant: Vec<&Row> = table.iter().filter(|row| words_fit(row, &arguments.operands) == Fit::Yes).collect();
        if relevant.len() > general.len() {
            arguments = parse(&relevant);
        }
        let (rows, hidden) = choose(table, &arguments, &arguments.operands, launches);
        let is_switch = |flag: &Flag| {
            is_harmless_global(program, &flag.name) || relevant.iter().any(|row| row.takes_value(&flag.name).is_some())
        };
        let is_sure = |at: &usize| {
            !arguments.possible_values.contains(at)
                || arguments.flags.iter().rfind(|flag| flag.position == *at).is_some_and(is_switch)
        };
        let alternative = (relevant.len() < table.len() && !arguments.possible_values.is_empty()).then(|| {
            let sure: Vec<Word> =
                (0..arguments.operands.len()).filter(is_sure).map(|at| arguments.operands[at].clone()).collect();
            choose(table, &arguments, &sure, launches).0.pop()
        });
        let alternative = alternative.flatten().filter(|row| !rows.iter().any(|own| std::ptr::eq(*own, *row)));
        let ceiling = rows.iter().flat_map(|row| row.classes.iter().copied()).max().unwrap_or(Class::Read);
        let is_chosen = arguments.steers_flags || arguments.operands.iter().any(|word| word.steered);
        let may_be_graver = hidden.into_iter().any(|row| {
            let class = row.classes.iter().copied().fold(row.ceiling(), Class::max);
            class > ceiling
                && (class >= Class::Secret || is_chosen || words_fit(row, &arguments.operands) == Fit::Hidden)
        });
        Self { arguments, rows, alternative, may_be_graver }
    }

    /// Gives the operands after the deciding row's own words.
    pub fn rest(&self) -> &[Word] {
        self.arguments.operands.get(self.rows.last().map_or(0, |row| row.words.len())..).unwrap_or_default()
    }

    /// Says whether the call only asks for the program's help or version.
    pub fn only_explains(&self, words: &[Word]) -> bool {
        let Some((last, before)) = words.split_last() else { return false };
        let is_subcommand = |word: &Word| word.is_literal() && !word.text.starts_with('-');
        let has_verb_anywhere =
            self.rows.last().is_some_and(|row| row.conditions.iter().any(|it| matches!(it, Condition::Later(_))));
        match last.text.as_str() {
            "--version" => before.is_empty(),
            "--help" => before.iter().all(is_subcommand) && (self.rest().is_empty() || has_verb_anywhere),
            _ => false,
        }
    }
}

/// Gives the rows that hold, and those that only a hidden word could make hold.
fn choose(
    table: &'static [Row],
    arguments: &Arguments,
    operands: &[Word],
    launches: bool,
) -> (Vec<&'static Row>, Vec<&'static Row>) {
    let (mut rows, mut hidden) = (Vec::new(), Vec::new());
    for row in table {
        let by_words = words_fit(row, operands);
        if by_words == Fit::No {
            continue;
        }
        let rest = operands.get(row.words.len()..).unwrap_or_default();
        let fit = row
            .conditions
            .iter()
            .map(|it| condition_fit(it, table, arguments, rest, launches))
            .fold(by_words, Fit::min);
        match fit {
            Fit::No => {}
            Fit::Hidden => hidden.push(row),
            Fit::Maybe | Fit::Yes => rows.push(row),
        }
        if fit == Fit::Yes && !row.goes_on {
            break;
        }
    }
    (rows, hidden)
}

fn words_fit(row: &Row, operands: &[Word]) -> Fit {
    for (at, patterns) in row.words.iter().enumerate() {
        match operands.get(at).map_or(Fit::No, |word| word_fit(patterns, word)) {
            Fit::Yes => {}
            fit => return fit,
        }
    }
    Fit::Yes
}

fn word_fit(patterns: &str, word: &Word) -> Fit {
    let may_fit = |pattern: &str| pattern.starts_with('*') || pattern.starts_with(word.known_start());
    if fits(patterns, &word.text) {
        Fit::Yes
    } else if !word.is_literal() && patterns.split('|').any(may_fit) {
        Fit::Hidden
    } else {
        Fit::No
    }
}

pub fn fits(patterns: &str, text: &str) -> bool {
    patterns.split('|').any(|pattern| wildcard_matches(pattern, text))
}

fn condition_fit(condition: &Condition, table: &[Row], arguments: &Arguments, rest: &[Word], launches: bool) -> Fit {
    let yes_if = |holds| if holds { Fit::Yes } else { Fit::No };
    match condition {
        Condition::Ends => yes_if(rest.is_empty()),
        Condition::Launches => yes_if(launches),
        Condition::Later(patterns) => rest.iter().map(|word| word_fit(patterns, word)).max().unwrap_or(Fit::No),
        Condition::Flag { names, values } => flag_fit(names, *values, table, arguments),
        Condition::LeadingFlag(names) => {
            yes_if(arguments.flags.iter().any(|flag| flag.position == 0 && is_one_of(names, &flag.name)))
        }
        Condition::NoFlag(names) => match flag_fit(names, None, table, arguments) {
            Fit::Yes => Fit::No,
            Fit::No => Fit::Yes,
            Fit::Hidden | Fit::Maybe => Fit::Maybe,
        },
    }
}

fn flag_fit(names: &str, values: Option<&str>, table: &[Row], arguments: &Arguments) -> Fit {
    // A flag that the table knows by that name is no shortening of another.
    let is_known = |flag: &Flag| table.iter().any(|row| row.takes_value(&flag.name).is_some());
    let may_be = |flag: &Flag| {
        is_one_of(names, &flag.name) || (names.split('|').any(|name| flag.spells(name)) && !is_known(flag))
    };
    // A later flag can take an earlier one back.
    let is_undone = |flag: &Flag| {
        let negation = format!("--no-{}", flag.name.trim_start_matches('-'));
        arguments.hides_flags
            || arguments
                .flags
                .iter()
                .any(|other| other.spells(&negation) || (other.name == flag.name && other.value != flag.value))
    };
    let of_flag = |flag: &Flag| {
        let by_value = match (values, &flag.value) {
            (Some(values), Some(value)) => word_fit(values, &value.with_text(&value.text.to_ascii_lowercase())),
            (Some(_), None) => Fit::No,
            (None, Some(value)) if listed("false none 0 no", &value.text) => Fit::Maybe,
            (None, _) => Fit::Yes,
        };
        by_value.min(if is_one_of(names, &flag.name) && !is_undone(flag) { Fit::Yes } else { Fit::Maybe })
    };
    let mut given = arguments.flags.iter().chain(&arguments.globals).filter(|flag| may_be(flag));
    let first = given.by_ref().take(MAX_REPEATS).map(of_flag).max();
    let possible = (given.next().is_some() || arguments.possible_flags.iter().any(may_be)).then_some(Fit::Maybe);
    first.into_iter().chain(possible).chain(arguments.hides_flags.then_some(Fit::Hidden)).max().unwrap_or(Fit::No)
}

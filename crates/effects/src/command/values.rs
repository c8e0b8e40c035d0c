//! Puts into a call's words the values that the script gives its variables.

use std::collections::HashMap;

use sayso_shell::{SUBSTITUTED, Word, listed};

use super::{Key, Walk, changes::Value};
use crate::{limits::MAX_VALUES, repository::Repository, wildcards::has_wildcard};

/// Stands for a value that is unknown but can be no flag and no path, such as a number or a commit's id.
const PLAIN: &str = "0";
/// Stands for the same where the words are kept, so that it is not taken for part of a real name.
pub const SOME_NUMBER: &str = "0_or_any_number";
/// Stands for the name that `mktemp` makes up.
const MADE_UP: &str = "made-by-mktemp";
/// No word grows past this, however often a script doubles a variable.
const MAX_VALUE_BYTES: usize = 16 << 10;

impl Walk<'_, '_> {
    /// Gives the words once for each choice of values. What is unknown stays as it was written.
    pub fn with_values(&mut self, words: &[Word]) -> Vec<Vec<Word>> {
        let mut choices = vec![HashMap::new()];
        let variables = words.iter().flat_map(|word| &word.variables).map(String::as_str);
        for source in variables.chain(words.iter().flat_map(|word| &word.substituted).map(|source| &**source)) {
            if choices[0].contains_key(source) {
                continue;
            }
            let mut values =
                if source.len() > 1 && source.starts_with('$') { self.output(source) } else { self.variable(source) };
            if choices.len() * values.len() > MAX_VALUES || values.is_empty() {
                values = vec![None];
            }
            let with = |choice: &HashMap<_, _>, value: &Value| {
                let mut choice = choice.clone();
                choice.insert(source, value.clone());
                choice
            };
            if let [only] = &values[..] {
                choices.iter_mut().for_each(|choice| drop(choice.insert(source, only.clone())));
            } else {
                choices = choices.iter().flat_map(|choice| values.iter().map(|value| with(choice, value))).collect();
            }
        }
        choices.iter().map(|choice| words.iter().flat_map(|word| filled(word, choice)).collect()).collect()
    }

    fn plain(&self) -> &'static str {
        if self.survey.said.is_some() { SOME_NUMBER } else { PLAIN }
    }

    fn variable(&mut self, name: &str) -> Vec<Value> {
        let plain = self.plain();
        let (landmarks, folders) = (self.survey.files.disk.landmarks(), &self.survey.folders);
        let path = |path: Option<&std::path::PathBuf>| path.map(|path| Word::literal(&path.to_string_lossy()));
        let inherited = || match name {
            "HOME" => vec![path(landmarks.home.as_ref())],
            "TMPDIR" => vec![Some(Word::literal("/tmp"))],
            "PWD" => folders.iter().map(|folder| path(folder.as_ref())).collect(),
            // The last process that the script started is one of its own jobs.
            "!" => vec![Some(Word::literal("%1"))],
            _ if listed("$ ? # RANDOM UID PPID SECONDS", name) => vec![Some(Word::literal(plain))],
            _ => vec![None],
        };
        self.changes.values(&Key::Variable(name.into()), self.at, self.current().place.shell_start, inherited)
    }

    /// Gives what a substitution such as `$(mktemp -d)` may come to.
    fn output(&mut self, source: &str) -> Vec<Value> {
        let known = |text: &str| vec![Some(Word::literal(text))];
        if source.starts_with("$((") {
            return known(self.plain());
        } else if source == "${TMPDIR:-/tmp}" {
            return known("/tmp");
        }
        let Some(script) = source.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')')) else { return vec![None] };
        if let Some(text) = quoted_heredoc(script) {
            return known(text);
        }
        let script = script.trim().trim_end_matches("2>/dev/null");
        let words: Vec<&str> = script.split_whitespace().collect();
        let is_plain = !script.contains(|next: char| !next.is_alphanumeric() && !" -_./+%:~^@".contains(next));
        match words[..] {
            _ if !is_plain => vec![None],
            ["pwd"] => self.variable("PWD"),
            ["mktemp"] | ["mktemp", "-d"] => known(&format!("/tmp/{MADE_UP}")),
            ["mktemp", "-t", name] | ["mktemp", "-d", "-t", name] if !name.contains('/') => {
                known(&format!("/tmp/{name}"))
            }
            ["mktemp", name] | ["mktemp", "-d", name] if !name.starts_with('-') => known(name),
            ["git", "rev-parse", "--show-toplevel"] => {
                let root = |repository: Repository| Word::literal(&repository.root.to_string_lossy());
                self.repositories().into_iter().map(|repository| repository.map(root)).collect()
            }
            ["git", "branch", "--show-current"] | ["git", "rev-parse", "--abbrev-ref", "HEAD"] => self.branches(),
            ["git", "rev-parse", "HEAD"] | ["git", "rev-parse", "--short", "HEAD"] => known(self.plain()),
            ["git", "merge-base", ..] | ["nproc"] | ["id", "-u" | "-g"] | ["seq", ..] => known(self.plain()),
            ["date", format] if format.starts_with("+%") && !format.contains(['/', 'D', 'x', 'n', 't']) => {
                known(self.plain())
            }
            _ => vec![None],
        }
    }

    /// Gives the repository of each folder that the call may be in.
    pub fn repositories(&mut self) -> Vec<Option<Repository>> {
        let files = &mut self.survey.files;
        self.survey.folders.iter().map(|folder| Repository::holding(files, folder.as_ref()?)).collect()
    }

    /// Gives each branch that may be checked out when the call runs.
    pub fn branches(&mut self) -> Vec<Value> {
        let repositories = self.repositories();
        let files = &mut self.survey.files;
        let on_disk = |it: &Option<Repository>| Some(Word::literal(&it.as_ref()?.current_branch(files)?));
        let on_disk: Vec<Value> = repositories.iter().map(on_disk).collect();
        // A switch is only sure to count while the script stays in one repository.
        let mut roots: Vec<_> =
            self.survey.effects.folders.iter().map(|folder| files.repository_root(folder)).collect();
        roots.dedup();
        let sure_from = if roots.len() == 1 && !self.survey.effects.has_unknown_folder { 0 } else { usize::MAX };
        self.changes.values(&Key::Branch, self.at, sure_from, || on_disk)
    }
}

/// Gives the body of `cat <<'END'`, if that is all of the script.
fn quoted_heredoc(script: &str) -> Option<&str> {
    let (first, rest) = script.trim().split_once('\n')?;
    let marker = first.strip_prefix("cat <<'")?.strip_suffix('\'')?;
    let (body, last) = rest.rsplit_once('\n')?;
    (last == marker && !body.lines().any(|line| line == marker)).then_some(body)
}

/// Gives the words that one becomes with these values.
fn filled(word: &Word, values: &HashMap<&str, Value>) -> Vec<Word> {
    let Some(filled) = word.expands.then(|| with_known_parts(word, values)).flatten() else {
        return vec![word.clone()];
    };
    let is_split = word.splits && (filled.text.is_empty() || filled.text.contains(char::is_whitespace));
    match (is_split, word.quoted) {
        (true, false) => filled.text.split_whitespace().map(|text| filled.with_text(text)).collect(),
        // It is not known which of the blanks were quoted.
        (true, true) => vec![Word { expands: true, splits: true, steered: true, ..filled }],
        (false, _) => vec![filled],
    }
}

fn with_known_parts(word: &Word, values: &HashMap<&str, Value>) -> Option<Word> {
    // A quoted `$` in the text could not be told from the others.
    let is_clear = word.text.matches('$').count() == word.variables.len() + word.substituted.len();
    let (mut variables, mut outputs) = (word.variables.iter().peekable(), word.substituted.iter());
    let (mut text, mut rest) = (String::new(), word.text.as_str());
    let (mut is_known, mut glob) = (word.text.contains('$') || !word.steered, word.glob);
    while let Some(at) = rest.find('$').filter(|_| is_clear) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let is_output = rest.starts_with(SUBSTITUTED) && variables.peek().is_none_or(|name| *name != "OUTPUT");
        let (source, written) = if is_output {
            (&**outputs.next()?, SUBSTITUTED.to_owned())
        } else {
            let name = variables.next().filter(|name| *name != "OUTPUT" || word.substituted.is_empty())?;
            (name.as_str(), if rest.starts_with("${") { format!("${{{name}}}") } else { format!("${name}") })
        };
        rest = rest.strip_prefix(&written)?;
        let value = values.get(source)?.as_ref().filter(|value| text.len() + value.text.len() < MAX_VALUE_BYTES);
        text.push_str(value.map_or(&written, |value| &value.text));
        is_known &= value.is_some_and(|value| !value.expands);
        glob |= value.is_some_and(|value| value.glob || (word.splits && has_wildcard(&value.text)));
    }
    text.push_str(rest);
    // What is left of a nest of braces is read by bash in its own way.
    let is_known = is_known && !(word.steered && word.braces.len() > 2 && word.text.contains(','));
    is_clear.then(|| {
        if is_known {
            Word { glob, quoted: word.quoted, ..Word::literal(&text) }
        } else {
            Word { glob, ..word.with_text(&text) }
        }
    })
}

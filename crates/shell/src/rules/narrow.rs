//! The rules that a card offers as "always allow".

use super::{Rule, Rules, Ruling};
use crate::list::listed;
use crate::programs::kinds::{has_subcommands, is_installed, is_interpreter};
use crate::programs::wrappers::is_bare_wrapper;
use crate::script::{Call, Script};
use crate::{Class, class};

/// More would not be read before they are accepted.
const MAX_OFFERED_RULES: usize = 5;

/// Programs whose arguments can send anything anywhere, overwrite any file or change later commands.
const NEVER_OFFERED: &str = "sudo doas pkexec su ssh scp sftp rsync curl wget nc ncat socat telnet cp mv ln tee \
    install chmod chown kill pkill killall export declare typeset local readonly let alias set shopt hash enable \
    crontab at tmux screen vim vi nvim emacs ed ex gdb psql mysql sqlite3 redis-cli mongosh tar unzip patch open \
    xdg-open sayso";
/// Subcommands of the same kind.
const NEVER_OFFERED_SUBCOMMANDS: &[(&str, &str)] = &[
    ("git", "config submodule bisect"),
    ("gh", "api alias extension auth"),
    ("docker podman kubectl docker-compose", "run exec container"),
    ("npm pnpm yarn bun deno", "x eval config node repl"),
];
/// Programs whose operands are only files, so that the name alone is the useful rule.
const NAME_ALONE: &str = "mkdir touch pytest tsc eslint prettier mypy rustfmt shellcheck";
/// Subcommands that say little without the word after them.
const GROUPS: &[(&str, &str)] = &[
    ("npm pnpm yarn bun deno uv poetry pipenv pipx bundle conda", "run run-script exec dlx task tool pip workspace"),
    ("git", "stash remote worktree"),
    ("docker podman", "compose image volume network system"),
    ("go", "run mod tool"),
];
const ALWAYS_GROUPED: &str = "gh aws gcloud az";

impl Rules {
    /// The allow rules that would make this command allowed and little else. None if it is allowed already.
    pub fn narrow_rules(&self, script: &Script) -> Option<Vec<Rule>> {
        if script.class() == Class::Irreversible {
            return None;
        }
        let mut widened = self.clone();
        for (index, call) in script.calls.iter().enumerate() {
            if widened.allowing_rule(call).is_err() {
                widened.allow.push(narrow_rule(call, script.calls.get(index + 1).filter(|_| call.launches))?);
            }
            if widened.allow.len() > self.allow.len() + MAX_OFFERED_RULES {
                return None;
            }
        }
        let allowed = widened.evaluate(script).decision == Ruling::Allow;
        Some(widened.allow.split_off(self.allow.len())).filter(|added| allowed && !added.is_empty())
    }
}

fn narrow_rule(call: &Call, inner: Option<&Call>) -> Option<Rule> {
    let words = narrow_words(call, inner)?;
    let is_stream = |word: &str| word == "-" || word.starts_with("/dev/") || word.starts_with("/proc/");
    let is_plain =
        |word: &&str| !is_stream(word) && word.chars().all(|next| next.is_alphanumeric() || "-_./:@+=".contains(next));
    let rule: Rule = words.iter().all(is_plain).then(|| words.join(" "))?.parse().ok()?;
    (!class::admits_irreversible(&rule)).then_some(rule)
}

fn narrow_words<'a>(call: &'a Call, inner: Option<&'a Call>) -> Option<Vec<&'a str>> {
    let (program, arguments) = (call.program.as_str(), &call.arguments);
    let word = |index: usize| call.words.get(index).map(|word| word.text.as_str());
    let in_table = |table: &[(&str, &str)]| {
        table.iter().any(|(programs, subcommands)| call.is(programs) && listed(subcommands, arguments.operand(0)))
    };
    if call.is(NEVER_OFFERED) || in_table(NEVER_OFFERED_SUBCOMMANDS) {
        return None;
    }
    let mut words = vec![word(0).map(|path| if is_installed(path) { program } else { path })?];
    if let Some(inner) = inner {
        // A runner's rule goes on to name what it runs: `uv run pytest`.
        let own =
            call.words.len().checked_sub(inner.words.len()).filter(|_| inner.place.vouched_for && !inner.launches)?;
        words.extend((1..own).filter_map(word));
        words.extend(narrow_words(inner, None)?);
    } else if is_interpreter(program) && !has_subcommands(program) {
        match (word(1)?, word(2)) {
            ("-m", Some(module @ ("pytest" | "unittest" | "mypy" | "ruff" | "black" | "venv"))) => {
                words.extend(["-m", module])
            }
            (script, _) if !script.starts_with('-') => words.push(script),
            _ => return None,
        }
    } else if has_subcommands(program) {
        let count = if in_table(GROUPS) || call.is(ALWAYS_GROUPED) { 2 } else { 1 };
        words.extend(arguments.operands.get(..count)?.iter().map(|operand| operand.text.as_str()));
        if matches!(words[1..], ["compose", "run" | "exec"] | ["tool", "run"]) {
            return None;
        }
    } else if !call.is(NAME_ALONE) && !class::is_reading_program(program) {
        // For an unknown program, a first word that could be a subcommand is taken as one.
        words
            .extend(word(1).filter(|first| first.starts_with(char::is_alphabetic) && !first.contains(['/', '.', ' '])));
    }
    (!is_bare_wrapper(program, &words[1..])).then_some(words)
}

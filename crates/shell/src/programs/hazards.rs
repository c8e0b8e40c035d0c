//! The flags and arguments with which an otherwise harmless program writes files or runs other programs.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Arguments, Flag};
use crate::list::listed;

/// Programs, their subcommands (or all) and the flags.
#[rustfmt::skip]
const HAZARDS: &[(&str, &str, &str)] = &[
    ("git", "", "--output --ext-diff --upload-pack --receive-pack --exec --extcmd"),
    ("git", "grep", "-O --open-files-in-pager"),
    ("git", "clone", "-u -c --config --template"),
    ("git", "difftool archive", "-x -o"),
    ("rg", "", "--pre --hostname-bin --search-zip"),
    ("find", "", "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls"),
    ("fd fdfind", "", "-x -X --exec --exec-batch"),
    ("sed", "", "--in-place --file"),
    ("awk gawk mawk", "", "-f -i -l -E -o -p -d -D -e --file --include --load --exec --source"),
    ("sort", "", "--output --compress-program"),
    ("tree", "", "-o -R"),
    ("base64 less", "", "-o -O --output --log-file"),
    ("yq", "", "-i --inplace -s --split-exp"),
    ("file", "", "-C --compile"),
    ("date", "", "--set"),
    ("printf", "", "-v"),
    ("wait", "", "-p"),
    ("man bat ag", "", "-P -H --pager --html"),
    ("tar", "", "-I -F --to-command --use-compress-program --checkpoint-action --info-script --rsh-command"),
    ("rsync", "", "-e --rsh --rsync-path"),
    ("curl", "", "--output -O --remote-name -T --upload-file -K --config -D --dump-header -c --cookie-jar"),
    ("cargo", "", "--config -Z --target-dir --artifact-dir"),
    ("npm pnpm yarn bun", "", "--script-shell --node-options --userconfig --globalconfig -g --global --location --registry"),
    ("go", "", "-exec -toolexec -vettool"),
    ("pytest py.test", "", "--basetemp --pastebin"),
    ("mypy", "", "--install-types"),
    ("pylint", "", "--init-hook"),
    ("make", "", "--eval -E"),
    ("gh", "", "--web --delete-last"),
];

const GIT_GLOBALS: &str = "-c --config-env --exec-path";

/// Each program's subcommands and flags.
static BY_PROGRAM: LazyLock<HashMap<&str, Vec<(&str, &str)>>> = LazyLock::new(|| {
    let mut hazards: HashMap<_, Vec<_>> = HashMap::new();
    for (programs, subcommands, flags) in HAZARDS {
        programs.split(' ').for_each(|program| hazards.entry(program).or_default().push((*subcommands, *flags)));
    }
    hazards
});

fn hazardous_names(program: &str, arguments: &Arguments) -> impl Iterator<Item = &'static str> {
    let rows = BY_PROGRAM.get(program).into_iter().flatten();
    rows.filter(|(subcommands, _)| subcommands.is_empty() || listed(subcommands, arguments.operand(0)))
        .flat_map(|(_, flags)| flags.split(' '))
}

/// What makes the call more than its program's name promises. Flags that `accepted` passes are left out.
pub fn find(program: &str, arguments: &Arguments, accepted: impl Fn(&Flag) -> bool) -> Option<String> {
    let names: Vec<&str> = hazardous_names(program, arguments).collect();
    // These take no abbreviations, and have harmless flags such as cargo's `--target` that would look like one.
    let exact = matches!(program, "cargo" | "rg");
    let hazardous = |flag: &&Flag| names.iter().any(|name| if exact { flag.name == *name } else { flag.spells(name) });
    let globals = arguments.globals.iter().filter(|flag| listed(GIT_GLOBALS, &flag.name));
    let flags = arguments.flags.iter().chain(&arguments.possible_flags).filter(hazardous);
    if let Some(flag) = globals.chain(flags).find(|flag| !accepted(flag)) {
        return Some(format!("`{}` makes {program} write files or run other programs", flag.name));
    }
    // printf takes no flag after its format.
    let flags_have_ended = program == "printf" && arguments.operands.first().is_some_and(|format| format.is_literal());
    if arguments.steers_flags && !names.is_empty() && !flags_have_ended {
        return Some(format!("an argument could become a flag that makes {program} write files or run other programs"));
    }
    acts_by_operand(program, arguments).then(|| format!("its arguments can make {program} write files or run programs"))
}

fn acts_by_operand(program: &str, arguments: &Arguments) -> bool {
    let operands = &arguments.operands;
    match program {
        // The second operand is the output.
        "uniq" | "xxd" => operands.len() > 1 || operands.iter().any(|word| !word.is_literal()),
        // Anything but a format sets the clock.
        "date" => operands.iter().any(|word| !word.text.starts_with('+')),
        // `%n` assigns to the variable that an argument names.
        "printf" => operands.first().is_some_and(|format| {
            let has_arguments = operands.len() > 1 || format.splits;
            has_arguments && (!format.is_literal() || has_count_directive(&format.text))
        }),
        "awk" | "gawk" | "mawk" => {
            // After a long option, which may take a value, it is not known which operand is the program.
            arguments.flags.iter().any(|flag| flag.name.starts_with("--"))
                || arguments.values("-W").any(|option| option.text != "interactive")
                || operands.first().is_some_and(|code| !code.is_literal() || awk_acts(&code.text))
        }
        "sed" => {
            let first_operand = operands.first().filter(|_| !arguments.has("--expression"));
            let abbreviated = |flag: &Flag| flag.spells("--expression") && flag.name != "--expression";
            // GNU's takes a value and BSD's does not, so it is not known which operand is the script.
            let wraps_lines = |flag: &Flag| flag.name == "-l" || flag.spells("--line-length");
            arguments.flags.iter().any(|flag| abbreviated(flag) || wraps_lines(flag))
                || !arguments.possible_flags.is_empty()
                || arguments
                    .values("--expression")
                    .chain(first_operand)
                    .any(|code| !code.is_literal() || !sed_only_prints(&code.text))
        }
        _ => false,
    }
}

fn has_count_directive(format: &str) -> bool {
    let is_modifier = |next: char| next.is_ascii_digit() || "#'-+ .*hjlLtz".contains(next);
    format.split('%').skip(1).any(|directive| directive.trim_start_matches(is_modifier).starts_with('n'))
}

fn awk_acts(code: &str) -> bool {
    // Only `print` and `getline` can use a pipe, so a `|` before them is part of a pattern.
    let redirects = code.find("print").is_some_and(|at| code[at..].replace("||", "").contains(['>', '|']));
    redirects || code.contains('@') || code.contains("\\\n") || code.contains("system") || code.contains("getline")
}

/// Whether the script is made of addresses, printing commands and substitutions without `w` or `e`.
fn sed_only_prints(code: &str) -> bool {
    let mut rest = code.chars();
    // After a substitution, a letter is one of its flags.
    let mut after_address = true;
    while let Some(next) = rest.next() {
        after_address = matches!(next, ';' | '\n') || (after_address && !matches!(next, 's' | 'y'));
        let understood = match next {
            '/' => skip_delimited(&mut rest, '/', true),
            's' | 'y' => rest.next().is_some_and(|end| {
                skip_delimited(&mut rest, end, next == 's') && skip_delimited(&mut rest, end, false)
            }),
            // The text that these add runs to the end of the line, and past it after a backslash.
            'a' | 'i' | 'c' if after_address => skip_text(&mut rest),
            _ => next.is_ascii_digit() || " \n;,$!~+{}=pPdDqQnNgGhHxIil".contains(next),
        };
        if !understood {
            return false;
        }
    }
    true
}

fn skip_text(rest: &mut std::str::Chars) -> bool {
    while let Some(next) = rest.next().filter(|next| *next != '\n') {
        if next == '\\' {
            rest.next();
        }
    }
    true
}

fn skip_delimited(rest: &mut std::str::Chars, end: char, is_pattern: bool) -> bool {
    let mut in_brackets = false;
    while let Some(next) = rest.next() {
        match next {
            // Versions of sed differ on a delimiter between brackets.
            _ if next == end => return !in_brackets,
            '\\' => drop(rest.next()),
            '[' if is_pattern && (in_brackets || rest.as_str().trim_start_matches('^').starts_with(']')) => {
                return false;
            }
            '[' => in_brackets = is_pattern,
            ']' => in_brackets = false,
            _ => {}
        }
    }
    false
}

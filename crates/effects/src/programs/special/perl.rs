//! Perl as a way to replace text in files.

use sayso_protocol::Class;
use sayso_shell::{Word, listed};

use super::super::Reading;
use crate::command::Walk;

const PLAIN_FLAGS: &str = "-i -i.bak -p -pi -pi.bak -0 -0777 -0p -0pi -0777pi -e -pe -0pe -0777pe";

/// `perl -pi -e` only edits its files, as long as its code is nothing but substitutions of plain text.
pub fn substitutions(walk: &mut Walk, reading: &Reading) {
    let is_plain = |word: &Word| !word.text.starts_with('-') || listed(PLAIN_FLAGS, &word.text);
    // Perl takes a file's name with one of these for a command or a redirection.
    let is_file = |word: &Word| !word.text.contains(['|', '<', '>']);
    let only_edits = walk.current().words.iter().all(is_plain)
        && !reading.arguments.steers_flags
        && reading.rest().iter().all(is_file)
        && reading.arguments.values("-e").all(|code| code.is_literal() && only_substitutes(&code.text));
    if !only_edits {
        walk.survey.deed(Class::Run, "Runs inline code: perl");
        walk.survey.works_here();
    }
}

fn only_substitutes(mut code: &str) -> bool {
    loop {
        code = code.trim_start_matches([' ', '\n', ';']);
        if code.is_empty() {
            return true;
        }
        match after_substitution(code) {
            Some(rest) if rest.is_empty() || rest.starts_with([';', '\n']) => code = rest,
            _ => return false,
        }
    }
}

/// Passes one `s/a/b/` with its flags, of which `e` would run the replacement.
fn after_substitution(code: &str) -> Option<&str> {
    let rest = code.strip_prefix('s')?;
    let end = rest.chars().next().filter(|end| "/#|!,".contains(*end))?;
    let rest = after_text(after_text(&rest[1..], end)?, end)?;
    Some(rest.trim_start_matches(['g', 'i', 'm', 's', 'x']).trim_start_matches(' '))
}

/// Passes a pattern or a replacement, unless it could hold code: in a variable's index, or in a group with braces.
fn after_text(text: &str, end: char) -> Option<&str> {
    let mut letters = text.chars();
    loop {
        let letter = letters.next()?;
        let rest = letters.as_str();
        match letter {
            _ if letter == end => return Some(rest),
            // After `\c`, even a backslash is only a letter.
            '\\' if letters.next()? == 'c' => return None,
            '@' => return None,
            '$' if !is_group_or_anchor(rest, end) => return None,
            '(' if ["?{", "??", "*"].iter().any(|start| rest.starts_with(start)) => return None,
            _ => {}
        }
    }
}

/// Says whether what follows a `$` makes it the number of a group, or the end of a line.
fn is_group_or_anchor(rest: &str, end: char) -> bool {
    let is_digit = |next: char| next.is_ascii_digit();
    let in_braces = || rest.strip_prefix('{')?.strip_prefix(is_digit)?.strip_prefix('}');
    let after_number = rest.strip_prefix(is_digit).map(|rest| rest.trim_start_matches(is_digit)).or_else(in_braces);
    after_number.map_or(rest.starts_with(end), |rest| !rest.starts_with(['[', '{']) && !rest.starts_with("->"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::only_substitutes;

    /// Text that cannot end a pattern or a replacement.
    const TEXT: &str = r"([a-zé .*+]|\\[/#|!,n$@]){0,6}";
    const END: &str = "[/#|!,]";

    proptest! {
        #[test]
        fn any_code_is_read_without_a_panic(code in r"(s[/#|!,é])?([s/#|!,\\$@(){}?*\[c1e;é \n]|\PC){0,24}") {
            // Whatever comes before it, a last statement that is no substitution counts.
            let code = format!("{code};system('x')");
            prop_assert!(!only_substitutes(&code));
        }

        #[test]
        fn code_that_runs_something_is_never_harmless(
            (end, from, to, flags) in (END, TEXT, TEXT, "[gimsx]{0,2}"),
            (run, joint) in (r"system\('x'\)|`x`", "[; \n]| and "),
        ) {
            let substitution = |from: &str, to: &str, more: &str| format!("s{end}{from}{end}{to}{end}{flags}{more}");
            let plain = substitution(&from, &to, "");
            prop_assert!(only_substitutes(&plain), "{}", plain);
            for code in [
                format!("{plain}{joint}{run}"),
                format!("{run}{joint}{plain}"),
                format!("{plain};{run};{plain}"),
                substitution(&from, &to, "e"),
                substitution(&from, &run, "eg"),
                substitution(&from, &format!("{to}@{{[{run}]}}"), ""),
                substitution(&from, &format!("{to}${{\\{run}}}"), ""),
                substitution(&from, &format!("{to}$1[{run}]"), ""),
                substitution(&format!("{from}(?{{{run}}})"), &to, ""),
            ] {
                prop_assert!(!only_substitutes(&code), "{}", code);
            }
        }
    }
}

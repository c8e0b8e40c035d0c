//! The files that a shell's wildcards match.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::{Files, limits::MAX_MATCHES};

/// Letter case is ignored, because it is on macOS.
const AS_A_SHELL: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };

/// Gives the existing paths that a pattern matches, counted from a folder, and then the pattern itself, which is what
/// a shell passes when nothing matches.
pub fn matches(files: &mut Files, from: &Path, pattern: &Path) -> Vec<PathBuf> {
    let mut found = vec![from.to_owned()];
    for part in pattern {
        let Some(wildcard) = part.to_str().filter(|part| has_wildcard(part)).map(widened) else {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let mut next = Vec::new();
        for folder in &found {
            let names = files.names_in(folder);
            // Older shells match `..` with `.*`.
            let names = names.iter().map(|name| name.to_string_lossy()).chain([".."].map(Into::into));
            next.extend(names.filter(|name| wildcard.matches_with(name, AS_A_SHELL)).map(|name| folder.join(&*name)));
            if next.len() > MAX_MATCHES {
                files.note(format!("a wildcard matches more than {MAX_MATCHES} files"));
                return Vec::new();
            }
        }
        found = next;
    }
    found.push(from.join(pattern));
    found
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// Gives a pattern that matches at least what the shell's does. A bracket or a sequence such as `{a..z}` counts as any text.
fn widened(part: &str) -> Pattern {
    let text = match (part.find(['[', '{']), part.rfind([']', '}'])) {
        (Some(open), Some(close)) if open < close => format!("{}*{}", &part[..open], &part[close + 1..]),
        _ => part.to_owned(),
    };
    let mut pattern = String::new();
    for next in text.chars() {
        match next {
            '*' if pattern.ends_with('*') => {}
            '[' | ']' => pattern.push('?'),
            _ => pattern.push(next),
        }
    }
    Pattern::new(&pattern).unwrap_or_default()
}

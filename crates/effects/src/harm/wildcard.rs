//! A pattern as a shell and `find` read it.

use glob::{MatchOptions, Pattern};

const CLASSES: [(&str, &str); 7] = [
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:upper:]", "A-Z"),
    ("[:alpha:]", "a-zA-Z"),
    ("[:alnum:]", "a-zA-Z0-9"),
    ("[:xdigit:]", "a-fA-F0-9"),
    ("[:space:]", " \t-\r"),
];

#[derive(Clone, Debug)]
pub struct Wildcard {
    pattern: Pattern,
    options: MatchOptions,
}

impl Wildcard {
    /// Reads one name of a shell's path. It gives `None` for a class of letters that is not known.
    pub fn of_shell(text: &str) -> Option<Self> {
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        Some(Self { pattern: translated(&text.replace('\\', r"\\"))?, options })
    }

    /// Reads a pattern of `find`, in which a wildcard also matches a slash and a leading dot.
    pub fn of_find(text: &str, case_sensitive: bool) -> Option<Self> {
        Some(Self { pattern: translated(text)?, options: MatchOptions { case_sensitive, ..MatchOptions::new() } })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.pattern.matches_with(text, self.options)
    }
}

fn translated(text: &str) -> Option<Pattern> {
    let text = CLASSES.iter().fold(text.to_owned(), |text, (name, range)| text.replace(name, range));
    let (mut pattern, mut letters) = (String::new(), text.chars());
    while let Some(next) = letters.next() {
        match next {
            '*' if pattern.ends_with('*') => {}
            '*' | '?' => pattern.push(next),
            '\\' => pattern += &Pattern::escape(&letters.next().unwrap_or(next).to_string()),
            '[' => {
                let rest = letters.as_str();
                let (opening, set) = rest.strip_prefix(['!', '^']).map_or(("[", rest), |set| ("[!", set));
                match set.char_indices().skip(1).find(|(_, letter)| *letter == ']') {
                    Some((end, _)) if set[..end].contains("[:") => return None,
                    Some((end, _)) => {
                        pattern.extend([opening, &set[..=end]]);
                        letters = set[end + 1..].chars();
                    }
                    None => pattern += "[[]",
                }
            }
            _ => pattern.push(next),
        }
    }
    Pattern::new(&pattern).ok()
}

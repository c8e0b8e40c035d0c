//! The numbered rows of a dialog.

use std::ops::Range;

use super::Why;

pub struct Menu {
    pub cursor: char,
    /// The lines that it covers.
    pub lines: Range<usize>,
    pub entries: Vec<Entry>,
    /// From 0.
    pub selected: usize,
}

pub struct Entry {
    /// The line that has its number.
    pub line: usize,
    pub label: String,
}

impl Menu {
    /// Lines that start with `indent` carry on the label above them.
    pub fn read(lines: &[String], cursor: char, indent: &str) -> Result<Self, Why> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut cursors = Vec::new();
        let mut end = 0;
        for (at, line) in lines.iter().enumerate() {
            if let Some((number, label)) = numbered(line, cursor) {
                let due = entries.len() + 1;
                if number != due {
                    return Err(format!("the numbering has a gap: option {number} stands where {due} belongs"));
                }
                if due > 1 && at != end {
                    return Err(format!("something unknown stands between options {} and {due}", due - 1));
                }
                cursors.extend(line.starts_with(cursor).then_some(entries.len()));
                entries.push(Entry { line: at, label: label.into() });
                end = at + 1;
            } else if let Some(entry) = entries.last_mut().filter(|_| at == end && line.starts_with(indent)) {
                entry.label = format!("{} {}", entry.label, line.trim()).trim().into();
                end = at + 1;
            }
        }
        let [first, _, ..] = entries.as_slice() else { return Err("the dialog shows fewer than two options".into()) };
        let [selected] = cursors[..] else {
            return Err(format!("the menu shows {} cursors, not exactly one", cursors.len()));
        };
        Ok(Self { cursor, lines: first.line..end, entries, selected })
    }

    pub fn labels(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.label.as_str()).collect()
    }
}

fn numbered(line: &str, cursor: char) -> Option<(usize, &str)> {
    let (digits, rest) = line.strip_prefix([cursor, ' '])?.strip_prefix(' ')?.split_once('.')?;
    let number = digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    (rest.is_empty() || rest.starts_with(' ')).then_some((number, rest.trim()))
}

//! A list of rows with a cursor on one, which arrows move and Enter confirms.

use sayso_protocol::holder::Row;

use crate::screen::reading::Stroke;

const CURSORS: [char; 4] = ['❯', '›', '●', '▶'];
const BORDER: char = '│';

pub struct CursorList {
    pub entries: Vec<Entry>,
    /// The index of the entry that the cursor is on.
    pub selected: usize,
    /// The screen row just below the list.
    pub end: usize,
    cursor: char,
    column: usize,
}

pub struct Entry {
    pub row: usize,
    /// The entry's text, without its number and with its wrapped rows joined.
    pub label: String,
}

/// Blanks the sides of a row's box, so that columns keep their places.
pub fn inside(row: &str) -> String {
    let row = row.strip_suffix(BORDER).unwrap_or(row);
    let row = if row.trim_start().starts_with(BORDER) { row.replacen(BORDER, " ", 1) } else { row.into() };
    row.trim_end().into()
}

fn indent(row: &str) -> Option<usize> {
    row.chars().position(|c| c != ' ')
}

fn numbered(text: &str) -> Option<(usize, &str)> {
    text.split_once(". ").and_then(|(number, label)| Some((number.parse().ok()?, label.trim_start())))
}

impl CursorList {
    /// Finds the lowest list on the screen.
    pub fn find(drawn: &[String]) -> Option<Self> {
        let rows: Vec<_> = drawn.iter().map(|row| inside(row)).collect();
        let at = rows.iter().rposition(|row| row.trim_start().starts_with(CURSORS))?;
        let column = indent(&rows[at])?;
        let cursor = rows[at].chars().nth(column)?;
        let text = |row: usize| rows[row].chars().skip(column + 2).collect::<String>();
        let belongs = |&row: &usize| row == at || indent(&rows[row]).is_some_and(|indent| indent >= column + 2);
        let first = (0..=at).rev().take_while(belongs).last()?;
        let has_numbers = numbered(&text(at)).is_some();
        let (mut entries, mut end) = (Vec::<Entry>::new(), first);
        for row in (first..rows.len()).take_while(belongs) {
            let (text, next) = (text(row), entries.len() + 1);
            match (numbered(&text).filter(|_| has_numbers), entries.last_mut()) {
                (Some((number, _)), _) if number != next => return None,
                (Some((_, label)), _) => entries.push(Entry { row, label: label.into() }),
                (None, Some(entry)) if text.starts_with(' ') => {
                    entry.label = format!("{} {}", entry.label, text.trim())
                }
                (None, None) if has_numbers || text.starts_with(' ') => continue,
                (None, _) if has_numbers => break,
                (None, _) => entries.push(Entry { row, label: text }),
            }
            end = row + 1;
        }
        let selected = entries.iter().position(|entry| entry.row == at)?;
        // A mark on a box's side is no cursor of the rows inside.
        let has_room = |entry: &Entry| drawn[entry.row].chars().nth(column) != Some(BORDER);
        (entries.len() > 1 && entries.iter().all(has_room)).then_some(Self { entries, selected, end, cursor, column })
    }

    /// Gives the screen from `top` to the list's end, as it would look with the cursor on that entry.
    pub fn region(&self, rows: &[String], top: usize, cursor_on: Option<usize>) -> Vec<String> {
        let redrawn = |(at, row): (usize, &String)| match self.entries.iter().position(|entry| entry.row == at) {
            Some(entry) => {
                let mark = if Some(entry) == cursor_on { self.cursor } else { ' ' };
                row.chars().enumerate().map(|(column, c)| if column == self.column { mark } else { c }).collect()
            }
            None => row.clone(),
        };
        rows.iter().enumerate().take(self.end).skip(top).map(redrawn).collect()
    }

    pub fn stroke(&self, rows: &[String], top: usize, cursor_on: usize, keys: &str) -> Stroke {
        Stroke {
            top,
            rows: self.region(rows, top, Some(cursor_on)).into_iter().map(Row::Is).collect(),
            keys: keys.into(),
        }
    }

    /// Gives the keys that choose an entry: one move at a time, each seen before the next, and then Enter.
    pub fn route(&self, rows: &[String], top: usize, target: usize) -> Vec<Stroke> {
        let downwards = (self.selected..target).map(|at| (at, "\x1b[B"));
        let upwards = (target + 1..=self.selected).rev().map(|at| (at, "\x1b[A"));
        downwards.chain(upwards).chain([(target, "\r")]).map(|(at, keys)| self.stroke(rows, top, at, keys)).collect()
    }
}

#[test]
fn a_mark_on_the_side_of_a_box_makes_no_list() {
    assert!(CursorList::find(&["│ one │", "› two │"].map(String::from)).is_none());
}

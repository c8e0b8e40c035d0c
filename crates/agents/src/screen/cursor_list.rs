//! A list of rows with a cursor on one, which arrows move and Enter confirms.

use std::ops::Range;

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
    /// The rows below its own that describe it. They may tick, as an age does.
    pub detail: Range<usize>,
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
        Self::find_by(drawn, &CURSORS)
    }

    /// Finds the lowest list whose cursor is one of these marks.
    pub fn find_by(drawn: &[String], cursors: &[char]) -> Option<Self> {
        let rows: Vec<_> = drawn.iter().map(|row| inside(row)).collect();
        let at = rows.iter().rposition(|row| row.trim_start().starts_with(cursors))?;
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
                (Some((_, label)), _) => entries.push(Entry { row, label: label.into(), detail: 0..0 }),
                (None, Some(entry)) if text.starts_with(' ') => {
                    entry.label = format!("{} {}", entry.label, text.trim())
                }
                (None, None) if has_numbers || text.starts_with(' ') => continue,
                (None, _) if has_numbers => break,
                (None, _) => entries.push(Entry { row, label: text, detail: 0..0 }),
            }
            end = row + 1;
        }
        let selected = entries.iter().position(|entry| entry.row == at)?;
        // A mark on a box's side is no cursor of the rows inside.
        let has_room = |entry: &Entry| drawn[entry.row].chars().nth(column) != Some(BORDER);
        (entries.len() > 1 && entries.iter().all(has_room)).then_some(Self { entries, selected, end, cursor, column })
    }

    /// Finds the lowest list of a dialog that no reader knows. Without numbers, a row may be an entry or the
    /// description of one. Blank rows between groups of one height tell which, and a list in doubt is not given.
    pub fn find_unknown(drawn: &[String]) -> Option<Self> {
        let list = Self::find(drawn)?;
        let rows: Vec<_> = drawn.iter().map(|row| inside(row)).collect();
        let (first, at) = (list.entries.first()?.row, list.entries.get(list.selected)?.row);
        if numbered(&rows[at].chars().skip(list.column + 2).collect::<String>()).is_some() {
            return Some(list);
        }
        let is_aligned = |row: usize| row == at || rows.get(row).and_then(|it| indent(it)) == Some(list.column + 2);
        let is_blank = |row: usize| rows.get(row).is_some_and(String::is_empty);
        let has_neighbour = first.checked_sub(2).is_some_and(|row| is_aligned(row) && is_blank(row + 1))
            || is_blank(list.end) && is_aligned(list.end + 1);
        let has_facts = |entry: &Entry| entry.label.contains(" · ");
        if !has_neighbour && (list.entries.iter().all(has_facts) || !list.entries.iter().any(has_facts)) {
            return Some(list);
        }
        let height = list.end - first;
        let is_group = |&top: &usize| {
            let is_apart = top.checked_sub(1).is_none_or(|row| !is_aligned(row)) && !is_aligned(top + height);
            is_apart && (top..top + height).all(is_aligned)
        };
        let above = |top: &usize| top.checked_sub(height + 1).filter(|top| is_group(top) && is_blank(top + height));
        let below = |top: &usize| Some(top + height + 1).filter(|top| is_group(top) && is_blank(top - 1));
        let highest = std::iter::successors(Some(first), above).last()?;
        let entry = |row: usize| Entry {
            row,
            label: rows[row].chars().skip(list.column + 2).collect(),
            detail: row + 1..row + height,
        };
        let entries: Vec<_> = std::iter::successors(Some(highest), below).map(entry).collect();
        let (selected, end) = (entries.iter().position(|entry| entry.row == at)?, entries.last()?.detail.end);
        (entries.len() > 1).then_some(Self { entries, selected, end, ..list })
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
        let ticks = |row: usize| self.entries.iter().any(|entry| entry.detail.contains(&row));
        let expected = |(at, row)| if ticks(at) { Row::StartsWith(String::new()) } else { Row::Is(row) };
        Stroke {
            top,
            rows: (top..).zip(self.region(rows, top, Some(cursor_on))).map(expected).collect(),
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

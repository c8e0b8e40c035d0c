//! The keys that choose a row. Never a digit: it confirms at once, whichever dialog is up by then.

use sayso_protocol::holder::Row;

use super::menu::Menu;
use crate::screen::reading::Stroke;

const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const ENTER: &str = "\r";

/// A dialog's region of the screen, with a menu in it.
pub struct Layout<'a> {
    pub top: usize,
    pub region: &'a [Row],
    pub menu: &'a Menu,
    /// The row of the region at which the menu's line 0 is.
    pub first_line: usize,
    /// How many characters of a row come before the cursor.
    pub cursor_column: usize,
}

impl Layout<'_> {
    /// For a menu that stops at its top however many keys come at once.
    pub fn route_from_anywhere(&self, target: usize) -> Vec<Stroke> {
        let mut strokes = vec![self.stroke(None, &UP.repeat(self.menu.entries.len()))];
        strokes.extend(self.route_from(0, target));
        strokes
    }

    /// One move at a time, each seen before the next. A cursor that is already there steps away and back: a frame
    /// that was on screen all along does not show that the keys so far were taken, or that the dialog is live.
    pub fn route_from(&self, start: usize, target: usize) -> Vec<Stroke> {
        let path: Vec<usize> = if start < target {
            (start..=target).collect()
        } else if start > target {
            (target..=start).rev().collect()
        } else {
            vec![target, target.checked_sub(1).unwrap_or(1), target]
        };
        let moves = path.iter().zip(path.iter().skip(1));
        moves
            .map(|(&at, &next)| self.stroke(Some(at), if next > at { DOWN } else { UP }))
            .chain([self.stroke(Some(target), ENTER)])
            .collect()
    }

    /// The region with the cursor on that entry, or on any.
    pub fn stroke(&self, cursor: Option<usize>, keys: &str) -> Stroke {
        let mut rows = self.region.to_vec();
        for (index, entry) in self.menu.entries.iter().enumerate() {
            let Some(row) = rows.get_mut(self.first_line + entry.line) else { continue };
            let Row::Is(text) = &*row else { continue };
            let with = |mark: char| -> String {
                text.chars().enumerate().map(|(at, c)| if at == self.cursor_column { mark } else { c }).collect()
            };
            *row = match cursor {
                None => Row::OneOf(vec![with(self.menu.cursor), with(' ')]),
                Some(at) if at == index => Row::Is(with(self.menu.cursor)),
                Some(_) => Row::Is(with(' ')),
            };
        }
        Stroke { top: self.top, rows, keys: keys.into() }
    }
}

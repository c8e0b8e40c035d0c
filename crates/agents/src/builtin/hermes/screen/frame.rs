//! The classic panel's box, and the rows between it and the input line.

use sayso_protocol::holder::Row;
use unicode_width::UnicodeWidthStr;

use super::{
    Why,
    prompt::{Prompt, is_rule, is_status_bar},
};

/// With no shell to return to, Hermes says this and then redraws the panel from the same row.
const SUSPENDED: &str = "Hermes Agent has been suspended. Run `fg` to bring Hermes Agent back.";
/// A row that the spinner fills can still lose this many spaces at its end.
const SPINNER_SLACK: usize = 6;

pub struct Frame {
    /// The screen row of the top border.
    pub top: usize,
    /// The text in the top border.
    pub heading: String,
    /// The rows inside, without the sides.
    pub lines: Vec<String>,
    /// What the screen must show, from the top border down.
    pub region: Vec<Row>,
    /// The screen row of the hint.
    pub hint: usize,
    pub seconds_left: Option<u32>,
}

impl Frame {
    pub fn above(prompt: &Prompt, hint_text: &str, rows: &[String], columns: usize) -> Result<Self, Why> {
        let mut above = rows.iter().enumerate().take(prompt.row).rev().peekable();
        if above.next_if(|(_, row)| is_rule(row)).is_none() {
            return Err("the rule above the input line is missing, as just after a resize".into());
        }
        let mut region: Vec<Row> = rows.iter().cloned().map(Row::Is).collect();
        let mut ticks = |at: usize, start: &str| {
            region.iter_mut().skip(at).take(1).for_each(|row| *row = Row::StartsWith(start.into()));
        };
        if let Some((at, _)) = above.next_if(|(_, row)| is_status_bar(row)) {
            ticks(at, " ⚕ ");
        }
        while let Some((at, _)) = above.next_if(|(_, row)| is_mascot(row)) {
            ticks(at, "");
        }
        let (hint, hint_row) = above.next().ok_or("no panel is above the input line")?;
        let (fixed, seconds_left) = read_hint(hint_row, hint_text, columns).ok_or_else(|| {
            format!("the row {:?} under the panel is not Hermes's English hint {:?}", hint_row.trim(), hint_text.trim())
        })?;
        ticks(hint, fixed);

        let edge = |row: &str| row.starts_with(['╰', '│', '╭']);
        let (bottom, border) = above.find(|(_, row)| edge(row)).ok_or("no panel is above the input line")?;
        if !is_border(border, '╰', '╯') {
            return Err("the panel is clipped: its bottom border is missing".into());
        }
        let between: Vec<_> = rows.iter().take(hint).skip(bottom + 1).skip_while(|row| row.is_empty()).collect();
        if !is_spinner(&between, columns) {
            let text = between.iter().map(|row| row.trim()).collect::<Vec<_>>().join(" ");
            return Err(format!("something unknown is under the panel: {text:?}"));
        }
        (bottom + 1..hint).for_each(|at| ticks(at, ""));

        let (top, heading, lines) = read_box(above, border.chars().count())?;
        Ok(Self { top, heading, lines, region: region.into_iter().skip(top).collect(), hint, seconds_left })
    }
}

/// Hermes pads by code points, not by cells. A line break in a command cannot fake a row of the full length.
fn read_box<'a>(
    upwards: impl Iterator<Item = (usize, &'a String)>,
    length: usize,
) -> Result<(usize, String, Vec<String>), Why> {
    let mut lines = Vec::new();
    for (at, row) in upwards {
        let border = row.strip_prefix(SUSPENDED).unwrap_or(row);
        if let Some(inside) = border.strip_prefix('╭').and_then(|rest| rest.strip_suffix('╮'))
            && border.chars().count() == length
        {
            lines.reverse();
            return Ok((at, inside.trim_matches(['─', ' ']).into(), lines));
        }
        // Some terminals drop the selector that makes the title's sign an emoji.
        let dropped = usize::from(row.starts_with("│ ⚠ ") && row.chars().count() + 1 == length);
        match row.strip_prefix("│ ").and_then(|rest| rest.strip_suffix(" │")) {
            Some(line) if row.chars().count() + dropped == length => lines.push(line.trim_end().to_owned()),
            _ => return Err(format!("row {} is out of line with the panel's box", at + 1)),
        }
    }
    Err("the panel is clipped: its top border is missing".into())
}

fn is_border(row: &str, left: char, right: char) -> bool {
    row.strip_prefix(left).and_then(|rest| rest.strip_suffix(right)).is_some_and(is_rule)
}

fn is_mascot(row: &str) -> bool {
    !row.is_empty() && row.chars().all(|c| " ▀▄█".contains(c))
}

/// The part of the hint that stays, and the countdown unless the pane cuts it.
fn read_hint<'a>(row: &'a str, hint: &'a str, columns: usize) -> Option<(&'a str, Option<u32>)> {
    let Some(rest) = row.strip_prefix(hint) else {
        return (hint.starts_with(row) && row.chars().count() + 1 >= columns).then_some((row, None));
    };
    let countdown = if rest.is_empty() { rest } else { rest.strip_prefix("  (")? };
    let unit = countdown.trim_start_matches(|c: char| c.is_ascii_digit());
    let seconds = countdown.strip_suffix(unit).filter(|_| !unit.is_empty()).and_then(|digits| digits.parse().ok());
    "s)".starts_with(unit).then_some((hint, seconds))
}

/// Nothing, a face that thinks, or a tool's line with its timer, which may wrap.
fn is_spinner(rows: &[&String], columns: usize) -> bool {
    let Some((last, full)) = rows.split_last() else { return true };
    let text: String = rows.iter().map(|row| row.as_str()).collect();
    let Some(text) = text.strip_prefix("  ").filter(|text| !text.is_ascii()) else { return false };
    let timer = text.strip_suffix("s)").and_then(|rest| rest.rsplit_once('(')).map(|(_, timer)| timer.trim());
    let timed = timer.is_some_and(|time| !time.is_empty() && time.chars().all(|c| "0123456789.m".contains(c)));
    (timed || last.ends_with("...")) && full.iter().all(|row| row.width() + SPINNER_SLACK >= columns)
}

//! The forms: a new session, and a card's questions.

use ratatui::text::{Line, Span};
use sayso_protocol::text::{visible, visible_line};

use super::pane::Cover;
use crate::board::{
    passage::{Passage, tone},
    state::{Creation, Entry, Field, Form, PARTS, Part},
};

/// Gives a field's rows after a mark, and the row and the column of its cursor.
pub fn field(mark: &str, field: &Field, columns: usize) -> (Vec<Line<'static>>, (usize, usize)) {
    // The added space holds the place of a cursor at the end.
    let rows = Passage::marked(mark, field.text() + " ", tone::PLAIN).with_key_mark().rows(columns);
    let shown = |text: &str| visible(text).replace('\t', "    ");
    let (text, before) = (shown(&field.text()) + " ", shown(field.before_cursor()).len());
    let mut start = 0;
    for (index, row) in rows.iter().enumerate() {
        let [mark, piece] = row.spans.as_slice() else { continue };
        let end = start + piece.content.len();
        let ends_line = text[end..].starts_with('\n');
        if before < end + usize::from(ends_line) {
            let column = mark.width() + Span::raw(&text[start..before]).width();
            return (rows, (index, column));
        }
        start = end + usize::from(ends_line);
    }
    (rows, (0, 0))
}

pub fn creation(creation: &Creation, columns: usize) -> Cover {
    let mut cover = Cover { title: "New session".into(), title_style: tone::STRONG, ..Cover::default() };
    let tick = |is_on: bool, text: &str| format!("[{}] {text}", if is_on { 'x' } else { ' ' });
    for part in PARTS {
        let agent = creation.agents.get(creation.agent).map_or("none", |agent| &agent.label);
        let (label, typed, text) = match part {
            Part::Agent => ("Agent", None, format!("‹ {} ›", visible_line(agent))),
            Part::Prompt => ("Prompt", Some(&creation.prompt), "none".into()),
            Part::Folder => ("Folder", Some(&creation.folder), "this one".into()),
            Part::Name => ("Name", Some(&creation.name), "the folder's".into()),
            Part::Worktree => ("Worktree", None, tick(creation.worktree, "Work on a branch of its own")),
            Part::Approvals if creation.can_ask() => ("Approvals", None, tick(creation.approvals, "Make it ask first")),
            Part::Approvals => ("Approvals", None, "As its own settings say".into()),
        };
        let is_focused = part == creation.part;
        let mark = format!("{} {label:11}", if is_focused { '›' } else { ' ' });
        let (rows, focus) = match typed {
            Some(typed) if is_focused => {
                let (rows, (row, column)) = field(&mark, typed, columns);
                (rows, (row, Some(column)))
            }
            Some(typed) if typed.is_blank() => (Passage::marked(mark, text, tone::FAINT).rows(columns), (0, None)),
            _ => {
                let passage = Passage::marked(mark, typed.map_or(text, Field::text), tone::PLAIN);
                (if is_focused { passage.with_key_mark() } else { passage }.rows(columns), (0, None))
            }
        };
        if is_focused {
            cover.focus = Some((cover.body.len() + focus.0, focus.1));
        }
        cover.body.extend(rows);
    }
    cover
}

pub fn questions(form: &Form, columns: usize, mut cover: Cover) -> Cover {
    let Some(entry) = form.entries.get(form.at) else {
        cover.body.extend(Passage::new("Send these answers?", tone::STRONG).rows(columns));
        for entry in &form.entries {
            cover.body.extend(Passage::marked("? ", &entry.question.text, tone::PLAIN).rows(columns));
            cover.body.extend(Passage::marked("  → ", entry.answers().join(", "), tone::GOOD).rows(columns));
        }
        return cover;
    };
    let Entry { question, picked, own_words, cursor } = entry;
    let several = if question.multiple { " (any number)" } else { "" };
    let mark = format!("{} of {}: ", form.at + 1, form.entries.len());
    cover.body.extend(Passage::marked(mark, format!("{}{several}", question.text), tone::STRONG).rows(columns));
    for (index, choice) in question.choices.iter().enumerate() {
        let boxes = if question.multiple { ["[ ]", "[x]"] } else { ["( )", "(•)"] };
        let pointer = if index == *cursor { '›' } else { ' ' };
        let mark = format!("{pointer} {} {} ", index + 1, boxes[usize::from(picked.contains(&index))]);
        let detail = choice.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        let passage = Passage::marked(mark, visible_line(&format!("{}{detail}", choice.label)), tone::PLAIN);
        if index == *cursor {
            cover.focus = Some((cover.body.len(), None));
        }
        cover.body.extend(if index == *cursor { passage.with_key_mark() } else { passage }.rows(columns));
    }
    let mark = |pointer| format!("{pointer} {} Your own words: ", question.choices.len() + 1);
    if entry.is_on_own_words() {
        let (rows, (row, column)) = field(&mark('›'), own_words, columns);
        cover.focus = Some((cover.body.len() + row, Some(column)));
        cover.body.extend(rows);
    } else if question.free_text {
        cover.body.extend(Passage::marked(mark(' '), own_words.text(), tone::PLAIN).rows(columns));
    }
    cover
}

#[test]
fn the_cursor_follows_a_text_through_its_breaks() {
    let cursor = |text: &str| field("> ", &Field::new(text), 10).1;
    assert_eq!(["", "abc", "abc\n", "abc defghi", "日本"].map(cursor), [(0, 2), (0, 5), (1, 2), (1, 8), (0, 6)]);
}

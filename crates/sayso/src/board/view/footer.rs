//! The last rows: the notice or the line that is being typed, and the keys that do something now.

use ratatui::text::{Line, Span};
use sayso_protocol::{AskKind, SessionState, option};

use super::{
    forms,
    words::{cut_short, fitted},
};
use crate::{
    board::{
        keys::Key,
        passage::{Passage, tone},
        state::{Board, DIGITS, Field, Link, Mode, OpenCard, Stage, is_slash_command},
    },
    output::counted,
};

const MAX_NOTICE_ROWS: usize = 4;
const MAX_FIELD_ROWS: usize = 6;

type Hints = Vec<(String, &'static str)>;

/// Gives at least one row, and the column and the row of the cursor if text is typed there.
pub fn notice(board: &Board, columns: usize) -> (Vec<Line<'static>>, Option<(u16, u16)>) {
    let stage = board.shown_card().map(|card| &card.stage);
    let passage = match (&board.notice, &board.mode, stage) {
        (Some(notice), ..) if notice.is_failure => Passage::marked("! ", &notice.text, tone::GRAVE),
        (Some(notice), ..) => Passage::new(fitted(&notice.text, 2 * columns), tone::GOOD),
        (None, Mode::Waiting(_), _) => Passage::new("Working…", tone::ACCENT),
        (None, Mode::List, Some(Stage::Sent(_))) => Passage::new("Answering…", tone::ACCENT),
        (None, Mode::List, Some(Stage::Confirming { option, .. })) => Passage::marked(
            "! ",
            format!("{}: are you sure? This takes a second press.", fitted(&option.label, 30)),
            tone::GRAVE,
        ),
        _ => Passage::plain(""),
    };
    let mut rows = cut_short(passage.rows(columns), MAX_NOTICE_ROWS, columns);
    let Some((label, field)) = typed(board) else { return (rows, None) };
    let (typed, (row, column)) = forms::field(&format!("{}: ", fitted(&label, columns / 2)), field, columns);
    rows.retain(|row| row.width() > 0);
    let hidden = (row + 1).saturating_sub(MAX_FIELD_ROWS);
    let cursor = (column as u16, (rows.len() + row - hidden) as u16);
    rows.extend(typed.into_iter().skip(hidden).take(MAX_FIELD_ROWS));
    (rows, Some(cursor))
}

fn typed(board: &Board) -> Option<(String, &Field)> {
    Some(match (&board.mode, board.shown_card().map(|card| &card.stage)) {
        (Mode::Filtering, _) => ("Filter".into(), &board.list.filter),
        (Mode::Messaging(session, text), _) => {
            let kind = if is_slash_command(&text.text()) { "Command" } else { "Message" };
            (format!("{kind} to {}", session.full_name()), text)
        }
        (Mode::Committing(draft), _) => (format!("Commit {}", counted(draft.files, "file")), &draft.message),
        (Mode::List, Some(Stage::Writing { option, message })) => (option.label.clone(), message),
        _ => return None,
    })
}

/// Names as many keys as fit, and always the last. A key that decides something is named only while it is taken.
pub fn keys(board: &Board, is_armed: bool, columns: usize) -> Line<'static> {
    let mut hints = match &board.mode {
        Mode::List => return fit(list_hints(board, is_armed), columns),
        Mode::Filtering => hints(&[("↑↓", "move"), ("Enter", "also search the conversations")]),
        Mode::Messaging(..) => hints(&[("Enter", "send"), ("Ctrl+J", "new line")]),
        Mode::Committing(_) => hints(&[("Enter", "commit"), ("Ctrl+U", "clear")]),
        Mode::Creating(_) => hints(&[("Enter", "start"), ("↑↓", "move"), ("←→", "change")]),
        Mode::Sheet(_, sheet) if sheet.offers.is_empty() => hints(&[("↑↓", "scroll")]),
        Mode::Sheet(_, sheet) if is_armed => sheet.offers.iter().map(|it| (name(&it.key), it.label)).collect(),
        Mode::Sheet(..) => hints(&[("", "One moment…")]),
        Mode::Waiting(_) => Vec::new(),
    };
    hints.push(("Esc".into(), "back"));
    fit(hints, columns)
}

fn list_hints(board: &Board, is_armed: bool) -> Hints {
    let (card, session) = (board.shown_card(), board.selected_session());
    let mut all = card.filter(|_| board.link == Link::Up).map(|card| card_hints(card, is_armed)).unwrap_or_default();
    if board.is_in_place || card.is_some_and(|card| card.is_typed_in() || card.expires_at().is_some()) {
        all.push(("Esc".into(), "back"));
        return all;
    }
    let others_wait =
        board.overview.asks.iter().any(|ask| board.list.selected.as_ref().is_none_or(|it| !it.holds(ask)));
    all.extend(others_wait.then(|| ("Tab".into(), "next ask")));
    all.extend(hints(match session {
        Some(session) if session.state == SessionState::Exited && session.agent.is_none() => {
            &[("d", "diff"), ("X", "remove")]
        }
        Some(session) if session.state.has_ended() => &[("r", "resume"), ("d", "diff"), ("X", "remove")],
        Some(_) if card.is_some() => &[("Enter", "attach"), ("v", "screen"), ("d", "diff")],
        Some(_) => &[("Enter", "attach"), ("m", "message"), ("d", "diff"), ("i", "interrupt")],
        None => &[],
    }));
    all.extend(hints(&[("c", "new"), ("/", "find")]));
    if let Some(session) = session {
        all.extend(hints(&[("t", "timeline"), ("u", "undo"), ("C", "commit")]));
        all.extend(session.worktree.iter().flat_map(|_| hints(&[("M", "merge"), ("P", "pull request")])));
        all.extend((!session.state.has_ended()).then(|| ("x".into(), "stop")));
    }
    all.extend(hints(&[("q", "quit"), ("?", "keys")]));
    all
}

fn card_hints(card: &OpenCard, is_armed: bool) -> Hints {
    let options = &card.ask.card.options;
    match &card.stage {
        Stage::Sent(_) => Vec::new(),
        _ if card.has_ended || card.ask.stale => Vec::new(),
        _ if !is_armed => hints(&[("", "One moment…")]),
        Stage::Confirming { .. } => hints(&[("Enter", "confirm")]),
        Stage::Writing { .. } if card.written_options().len() > 1 => hints(&[("Enter", "send"), ("↑↓", "option")]),
        Stage::Writing { .. } => hints(&[("Enter", "send")]),
        Stage::Filling(form) if form.at == form.entries.len() => hints(&[("Enter", "send"), ("↑", "change")]),
        Stage::Filling(_) => hints(&[("↑↓", "move"), ("Space", "pick"), ("Enter", "next"), ("Shift+Tab", "previous")]),
        Stage::Reading => {
            let allows = card.ask.card.kind == AskKind::Approval && card.option(option::ONCE).is_some();
            let mut all: Hints = allows.then(|| ("y".into(), "allow")).into_iter().collect();
            all.extend(card.option(option::DENY).map(|_| ("n".into(), "deny")));
            all.push((format!("1-{}", options.len().min(DIGITS)), "choose"));
            all
        }
    }
}

fn hints(pairs: &[(&str, &'static str)]) -> Hints {
    pairs.iter().map(|(key, does)| (key.to_string(), *does)).collect()
}

fn name(key: &Key) -> String {
    if let Key::Char(character) = key { character.to_string() } else { format!("{key:?}") }
}

fn fit(hints: Hints, columns: usize) -> Line<'static> {
    let spans = |(key, does): (String, &str)| {
        let gap = if key.is_empty() { "" } else { " " };
        [Span::styled(key, tone::KEY), Span::raw(format!("{gap}{does}  "))]
    };
    let mut hints: Vec<_> = hints.into_iter().map(spans).collect();
    while hints.len() > 1 && hints.iter().flatten().map(Span::width).sum::<usize>() > columns + 2 {
        hints.remove(hints.len() - 2);
    }
    hints.into_iter().flatten().collect()
}

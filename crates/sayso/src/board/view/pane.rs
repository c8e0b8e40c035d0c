//! The pane: the selected session's screen, or the card, sheet or form that covers it.

use ratatui::{
    Frame,
    layout::{Constraint, Rect},
    style::Style,
    text::{Line, Span},
};
use sayso_protocol::{GateState, Session};

use super::{
    card, forms, inset, put, screen,
    words::{self, Clock, MINUTE_MS, fitted},
};
use crate::{
    board::{
        passage::{self, Passage, tone},
        state::{Board, Drawn, Link, Mode, Row, Screen},
    },
    figures,
    output::counted,
};

/// With less room than this, nothing can be read well enough to be decided.
const MIN_COLUMNS: u16 = 20;
const MIN_BODY_ROWS: usize = 2;
/// If a card leaves this many rows free, its session's screen is shown below it.
const MIN_SCREEN_ROWS: u16 = 14;

/// A text that covers the screen.
#[derive(Default)]
pub struct Cover {
    pub title: String,
    pub title_style: Style,
    /// It stands at the right of the title.
    pub remark: Vec<Span<'static>>,
    pub body: Vec<Line<'static>>,
    /// It stays below the body while that scrolls.
    pub pinned: Vec<Line<'static>>,
    pub scroll: usize,
    /// The row of the body that must be in sight, with the cursor's column if text is typed there.
    pub focus: Option<(usize, Option<usize>)>,
}

fn cover(board: &Board, columns: usize, is_armed: bool, clock: &Clock) -> Option<Cover> {
    match &board.mode {
        Mode::Sheet(_, sheet) => Some(Cover {
            title: sheet.title.clone(),
            title_style: if sheet.offers.is_empty() { tone::STRONG } else { tone::NEEDY },
            body: passage::rows(&sheet.body, columns),
            scroll: sheet.scroll,
            ..Cover::default()
        }),
        Mode::Creating(creation) => Some(forms::creation(creation, columns)),
        _ => board.shown_card().map(|open| card::cover(board, open, columns, is_armed, clock)),
    }
}

/// Gives the height at which the cover needs no scrolling, if there is a cover.
pub fn wanted_rows(board: &Board, columns: usize, clock: &Clock) -> Option<u16> {
    cover(board, columns, false, clock).map(|cover| u16::try_from(1 + cover.body.len()).unwrap_or(u16::MAX))
}

pub fn draw(board: &Board, frame: &mut Frame, place: Rect, clock: &Clock) -> Drawn {
    let area = inset(place);
    let columns = usize::from(area.width);
    if let Some(cover) = cover(board, columns, board.is_armed_at(beginning(place)), clock) {
        let taken = u16::try_from(cover.body.len() + 2).unwrap_or(u16::MAX);
        let rest = Rect { y: area.y.saturating_add(taken), height: area.height.saturating_sub(taken), ..area };
        let is_card = !matches!(board.mode, Mode::Sheet(..) | Mode::Creating(_));
        let behind = board.selected_session().filter(|_| is_card && rest.height >= MIN_SCREEN_ROWS);
        behind.into_iter().for_each(|session| draw_session(board, session, frame, rest, clock));
        return Drawn { has_screen: behind.is_some(), ..draw_cover(cover, frame, place) };
    }
    match board.selected_session().filter(|_| !board.is_in_place) {
        Some(session) => draw_session(board, session, frame, area, clock),
        None => {
            let rows = passage::rows(&vacancy(board), columns);
            let (width, height) = (rows.iter().map(Line::width).max().unwrap_or(0), rows.len() as u16);
            put(frame, area, [rule("", tone::FAINT, Vec::new(), columns)]);
            put(frame, area.centered(Constraint::Length(width as u16), Constraint::Length(height)), rows);
        }
    }
    Drawn { has_screen: !board.is_in_place, ..Drawn::default() }
}

fn beginning(place: Rect) -> Rect {
    Rect { height: 1, ..place }
}

fn draw_cover(cover: Cover, frame: &mut Frame, place: Rect) -> Drawn {
    let area = inset(place);
    let (columns, height) = (usize::from(area.width), usize::from(area.height).saturating_sub(1));
    let is_cut = cover.body.len() > height;
    let pinned = if is_cut && cover.pinned.len() <= height / 3 { cover.pinned } else { Vec::new() };
    let page = height.saturating_sub(pinned.len() + usize::from(is_cut));
    if area.width < MIN_COLUMNS || page < MIN_BODY_ROWS.min(cover.body.len()) {
        put(frame, area, Passage::new("Too small to show this. Enlarge the window.", tone::WARNING).rows(columns));
        return Drawn::default();
    }
    let max_scroll = cover.body.len().saturating_sub(page);
    let scroll = cover.focus.map_or(cover.scroll, |(row, _)| (row + 2).saturating_sub(page).min(row)).min(max_scroll);
    let mut rows = vec![rule(&cover.title, cover.title_style, cover.remark, columns)];
    rows.extend(cover.body.into_iter().skip(scroll).take(page));
    rows.extend(is_cut.then(|| remainder(scroll, max_scroll - scroll, cover.focus.is_none(), columns)));
    put(frame, area, rows.into_iter().chain(pinned));
    if let Some((row, Some(column))) = cover.focus {
        frame.set_cursor_position((area.x + column.min(columns) as u16, area.y + 1 + (row - scroll) as u16));
    }
    Drawn { place: Some(beginning(place)), max_scroll, page, ..Drawn::default() }
}

/// Says how much of a text is out of sight.
fn remainder(above: usize, below: usize, scrolls_by_key: bool, columns: usize) -> Line<'static> {
    let sides = [(below, "↓", "below", " (Space)"), (above, "↑", "above", " (b)")];
    let told = sides.into_iter().filter(|(count, ..)| *count > 0).map(|(count, arrow, side, key)| {
        format!("{arrow} {} {side}{}", counted(count, "more row"), if scrolls_by_key { key } else { "" })
    });
    rule(&told.collect::<Vec<_>>().join("  "), tone::WARNING.bold(), Vec::new(), columns)
}

/// Draws a line across, with a title at its left and a remark at its right.
fn rule(title: &str, style: Style, mut remark: Vec<Span<'static>>, columns: usize) -> Line<'static> {
    let mut spans = vec![Span::styled("─", tone::FAINT)];
    spans.extend(
        (!title.is_empty()).then(|| Span::styled(format!(" {} ", fitted(title, columns.saturating_sub(4))), style)),
    );
    let width = |spans: &[Span]| spans.iter().map(Span::width).sum::<usize>();
    while width(&spans) + width(&remark) + 2 > columns && remark.pop().is_some() {}
    remark.extend((!remark.is_empty()).then(|| Span::styled("─", tone::FAINT)));
    spans.push(Span::styled("─".repeat(columns.saturating_sub(width(&spans) + width(&remark))), tone::FAINT));
    spans.extend(remark);
    Line::from(spans)
}

fn draw_session(board: &Board, session: &Session, frame: &mut Frame, area: Rect, clock: &Clock) {
    let columns = usize::from(area.width);
    let agent = session.agent.iter().map(|_| session.label.clone()).chain(session.model.clone());
    let worktree = session.worktree.as_ref().map(|it| format!("a worktree of {}", board.shortened(&it.repository)));
    let folder = worktree.unwrap_or_else(|| board.shortened(&session.cwd));
    let facts = agent.chain([folder]).collect::<Vec<_>>().join(" · ");
    let room = columns.saturating_sub(session.full_name().len() + 8);
    let remark = vec![Span::styled(format!(" {} ", fitted(&facts, room)), tone::FAINT)];
    let mut rows = vec![rule(&session.full_name(), tone::STRONG, remark, columns)];
    for remark in remarks(board, session, clock) {
        rows.extend(words::cut_short(remark.rows(columns), 2, columns));
    }
    let room = usize::from(area.height).saturating_sub(rows.len());
    match board.screen.as_ref().filter(|(id, _)| *id == session.id).map(|(_, screen)| screen) {
        Some(Screen::Rows(screen)) => rows.extend(screen::lines(screen, room)),
        Some(Screen::Missing(why)) => rows.extend(Passage::new(format!("No screen: {why}"), tone::FAINT).rows(columns)),
        None => {}
    }
    put(frame, area, rows);
}

/// Gives what the user should know of a session beside its screen.
fn remarks(board: &Board, session: &Session, clock: &Clock) -> Vec<Passage> {
    let mut figures: Vec<_> = session.context.iter().map(|&it| format!("context {}", figures::context(it))).collect();
    for limit in &session.plan_limits {
        figures.extend(figures::plan_limit(limit, clock.now));
        let left = limit.resets_at.map(|at| at.saturating_sub(clock.now)).filter(|left| *left >= 0);
        left.into_iter().for_each(|left| clock.changes_in(left % MINUTE_MS));
    }
    figures.extend(session.ci.iter().map(|ci| format!("CI {}", ci.verdict.map_or("runs".into(), |it| it.to_string()))));
    let mut remarks: Vec<_> =
        (!figures.is_empty()).then(|| Passage::new(figures.join(" · "), tone::ACCENT)).into_iter().collect();
    let mut warn = |text: Option<String>, style| remarks.extend(text.map(|text| Passage::marked("! ", text, style)));
    let is_observed = session.gate.as_ref().is_some_and(|gate| gate.state == GateState::Off);
    warn(session.stale.then(|| "Its host is unreachable, so this is the last that was heard.".into()), tone::WARNING);
    warn(session.gate_fault().map(|why| format!("The gate is broken: {why}")), tone::GRAVE);
    warn(session.note.clone(), tone::WARNING);
    if !session.state.has_ended() {
        warn(session.warning.clone().or(is_observed.then(|| "It is only observed.".into())), tone::WARNING);
    }
    warn(
        board
            .card
            .as_ref()
            .filter(|_| board.peeks)
            .map(|open| format!("v returns to its card: {}", open.ask.card.title)),
        tone::NEEDY,
    );
    for message in session.queued.iter().take(2) {
        let why = message.reason.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let (mark, style) =
            if message.is_pending() { ("queued".into(), tone::FAINT) } else { (message.state.to_string(), tone::BAD) };
        remarks.push(Passage::marked(format!("{mark}: "), format!("{}{why}", fitted(&message.text, 60)), style));
    }
    remarks
}

/// Says why nothing is shown, and what to do next.
fn vacancy(board: &Board) -> Vec<Passage> {
    let key = |key: &str, does: &str| Passage::marked(format!("{key:5}"), does, tone::PLAIN).with_key_mark();
    let (heading, keys) = match &board.list.selected {
        _ if board.link == Link::Connecting => return Vec::new(),
        _ if board.is_in_place => ("This ask is no longer open.", vec![key("Esc", "goes back")]),
        Some(Row::Fold) => ("These sessions ended a while ago.", vec![key("z", "shows or folds them")]),
        _ if !board.list.rows.is_empty() => ("Somebody needs you.", vec![key("Tab", "shows who")]),
        _ if !board.list.filter.is_blank() => ("No name or task fits.", vec![key("Esc", "shows every session again")]),
        _ => {
            let keys = vec![key("c", "starts an agent"), key("?", "lists the keys"), key("q", "quits")];
            ("No sessions yet. Start one here, or with \"sayso claude\" in any terminal.", keys)
        }
    };
    [Passage::new(heading, tone::STRONG), Passage::plain("")].into_iter().chain(keys).collect()
}

//! Drawing the board. It reads the state, and reports what it has put on the screen.

mod card;
mod footer;
mod forms;
mod list;
mod pane;
mod screen;
mod words;

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::{Block, Borders},
};
use sayso_protocol::{HostState, SessionState, text::visible_line};
use words::{Clock, spread};

use super::{
    passage::{self, Passage, tone},
    state::{Board, Drawn, Link, Mode},
};
use crate::{output::counted, start};

/// From this width on, the list stands beside the selected session. Below it, the list is above.
const SIDE_BY_SIDE_COLUMNS: u16 = 140;
/// Beside the list, a screen of the usual width is shown whole if that leaves the list enough.
const PANE_COLUMNS: u16 = 123;
const LIST_COLUMNS: std::ops::RangeInclusive<u16> = 46..=76;
/// Above a card that needs the room, the list keeps this many rows, or one fewer if the card then fits whole.
const MIN_LIST_ROWS: u16 = 3;
/// A card that would have fewer rows than this takes the list's too. A sheet or a form does whenever it needs them.
const MIN_CARD_ROWS: u16 = 14;
/// The list gets a blank row above and below it if that leaves the pane this many, and all that its cover needs.
const ROOMY_PANE_ROWS: u16 = 18;
const MAX_TROUBLE_ROWS: usize = 4;

pub fn draw(board: &Board, frame: &mut Frame, unix_ms: i64) -> Drawn {
    let (clock, area) = (Clock::new(unix_ms), frame.area());
    let columns = usize::from(area.width.saturating_sub(2));
    let mut top: Vec<_> = (!board.is_in_place).then(|| heading(board, columns)).into_iter().collect();
    top.extend(troubles(board, columns));
    let (notice, cursor) = footer::notice(board, columns);
    let heights = [top.len(), notice.len(), 1].map(|rows| Constraint::Length(rows as u16));
    let [top_area, body, notice_area, keys_area] =
        Layout::vertical([heights[0], Constraint::Fill(1), heights[1], heights[2]]).areas(area);
    put(frame, inset(top_area), top);
    put(frame, inset(notice_area), notice);
    if let Some((column, row)) = cursor {
        frame.set_cursor_position((notice_area.x + 1 + column, notice_area.y + row));
    }
    let (list_area, pane_area) = divide(board, frame, body, notice_area.height.saturating_sub(1), &clock);
    let list_top = list::draw(board, frame, list_area, pane_area.x > body.x, &clock);
    let drawn = pane::draw(board, frame, pane_area, &clock);
    let is_armed = drawn.place.is_some_and(|place| board.is_armed_at(place));
    put(frame, inset(keys_area), [footer::keys(board, is_armed, columns)]);
    Drawn { list_top, holds_for_ms: clock.holds_for_ms(), ..drawn }
}

/// Gives the areas of the list and of the pane. The rows that the footer has `borrowed` come from the pane's end, so
/// that a card stays where it is while a message for it grows.
fn divide(board: &Board, frame: &mut Frame, body: Rect, borrowed: u16, clock: &Clock) -> (Rect, Rect) {
    if board.is_in_place || board.list.rows.is_empty() {
        return (Rect::default(), body);
    }
    if body.width >= SIDE_BY_SIDE_COLUMNS {
        let columns = (body.width - PANE_COLUMNS).clamp(*LIST_COLUMNS.start(), *LIST_COLUMNS.end());
        let [list, pane] = Layout::horizontal([Constraint::Length(columns), Constraint::Fill(1)]).areas(body);
        frame.render_widget(Block::new().borders(Borders::LEFT).border_style(tone::FAINT), pane);
        return (
            Rect { y: list.y + 1, height: list.height.saturating_sub(1), ..list },
            Rect { x: pane.x + 1, width: pane.width - 1, ..pane },
        );
    }
    let height = body.height + borrowed;
    let usual = board.list.rows.len().min(usize::from(height) * 2 / 5) as u16;
    let (least, wanted) = (MIN_LIST_ROWS.min(usual), pane::wanted_rows(board, inset(body).width.into(), clock));
    let is_card = !matches!(board.mode, Mode::Sheet(..) | Mode::Creating(_));
    let rows = match wanted.map(|wanted| height.saturating_sub(wanted)) {
        Some(spare) if spare + 1 >= least => usual.min(spare),
        Some(_) if is_card && height >= MIN_CARD_ROWS + least => least,
        Some(_) => 0,
        None => usual,
    };
    let gap = u16::from(rows + wanted.unwrap_or(0).max(ROOMY_PANE_ROWS).min(height) + 2 <= height);
    let heights = [gap, rows, gap].map(Constraint::Length);
    let [_, list, _, pane] = Layout::vertical([heights[0], heights[1], heights[2], Constraint::Fill(1)]).areas(body);
    (list, pane)
}

fn heading(board: &Board, columns: usize) -> Line<'static> {
    let live = || board.overview.sessions.iter().filter(|session| !session.stale);
    let count = |state| live().filter(|session| session.state == state).count();
    let asks = board.overview.asks.iter().filter(|ask| !ask.stale).count();
    let counts = [
        (asks, "asking", tone::NEEDY),
        (count(SessionState::Blocked), "blocked", tone::NEEDY),
        (count(SessionState::Idle), "idle", tone::GOOD),
        (count(SessionState::Working) + count(SessionState::Starting), "working", tone::ACCENT),
    ];
    let mut left = vec![Span::styled("sayso", tone::STRONG)];
    let told = counts.into_iter().filter(|(count, ..)| *count > 0 && board.link == Link::Up);
    left.extend(told.map(|(count, state, style)| Span::styled(format!("  {count} {state}"), style)));
    let filter = (!board.list.filter.is_blank()).then(|| format!("/{}", visible_line(&board.list.filter.text())));
    spread(left, filter.map(|filter| Span::styled(filter, tone::KEY)).into_iter().collect(), columns)
}

/// Says what is wrong beyond any one action.
fn troubles(board: &Board, columns: usize) -> Vec<Line<'static>> {
    let mut troubles = Vec::new();
    if let Link::Away(why) = &board.link {
        let why = why.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let fix = if board.is_in_place { "" } else { "; r starts it" };
        troubles.push(format!("The daemon is away{why}, so this is out of date. Sessions go on{fix}."));
    }
    if !board.is_in_place {
        let broken = board.overview.sessions.iter().filter(|session| session.gate_fault().is_some());
        let names: Vec<_> = broken.map(|session| session.full_name()).collect();
        troubles.extend((!names.is_empty()).then(|| format!("The gate is broken for {}", names.join(", "))));
        for host in board.overview.hosts.iter().filter(|host| host.state == HostState::Unreachable) {
            troubles.push(format!("{} is unreachable: {}", host.name, host.problem.as_deref().unwrap_or("no reply")));
        }
        troubles.extend(board.overview.config_error.iter().map(|error| format!("The config is broken: {error}")));
    }
    let rows_each = (MAX_TROUBLE_ROWS / troubles.len().max(1)).clamp(1, 2);
    let trouble = |text: &String| {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        words::cut_short(Passage::marked("! ", text, tone::BAD).rows(columns), rows_each, columns)
    };
    let mut rows: Vec<_> = troubles.iter().take(MAX_TROUBLE_ROWS).flat_map(trouble).collect();
    let lost = start::lost(&board.overview.sessions).len();
    if lost > 0 && !board.is_in_place {
        let offer = format!("{} lost, as happens at a reboot. R brings everything back.", counted(lost, "session"));
        rows.extend(passage::rows(&[Passage::marked("! ", offer, tone::WARNING)], columns));
    }
    rows
}

/// Leaves a column free at either side.
fn inset(area: Rect) -> Rect {
    area.inner(ratatui::layout::Margin::new(1, 0))
}

fn put<'a>(frame: &mut Frame, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    lines.into_iter().zip(area.rows()).for_each(|(line, row)| frame.render_widget(line, row));
}

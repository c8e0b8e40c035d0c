//! The list: one row for each session above the pane, or two beside it.

use ratatui::{
    Frame,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};
use sayso_protocol::{Ask, Session, text::visible_line};
use unicode_width::UnicodeWidthStr;

use super::{
    put,
    words::{self, Clock, fitted, padded, spread},
};
use crate::{
    board::{
        passage::tone,
        state::{Board, Row},
    },
    figures,
    output::counted,
};

const MAX_NAME_COLUMNS: usize = 24;
const STATE_COLUMNS: usize = 8;
const AGE_COLUMNS: usize = 4;
/// The pointer and the sign.
const MARGIN_COLUMNS: usize = 4;
/// The branch gives way where the task would have less than this.
const MIN_TASK_COLUMNS: usize = 24;
/// The agent is named only where the task keeps this many.
const ROOMY_TASK_COLUMNS: usize = 44;
const MAX_BRANCH_COLUMNS: usize = 28;

/// What a row says. The texts are untrusted.
#[derive(Default)]
struct Item {
    sign: &'static str,
    name: String,
    state: String,
    style: Style,
    age: String,
    /// What is wrong or waits, which comes before the task.
    flag: Option<(String, Style)>,
    task: String,
    agent: String,
    branch: String,
    cost: String,
    is_faint: bool,
    is_selected: bool,
    is_fold: bool,
}

/// The widths of the columns that every row shares.
struct Columns {
    name: usize,
    task: usize,
    agent: usize,
    branch: usize,
    cost: usize,
}

/// Gives the first row that is in sight.
pub fn draw(board: &Board, frame: &mut Frame, area: Rect, is_tall: bool, clock: &Clock) -> usize {
    let (list, height) = (&board.list, usize::from(area.height));
    let all_fit = list.rows.len() * (1 + usize::from(is_tall)) <= height;
    let has_count = !all_fit && height > 3;
    let room = (height - usize::from(has_count)) / (1 + usize::from(is_tall));
    let top = board.drawn.list_top.min(list.rows.len().saturating_sub(room));
    let top = list.position().map_or(top, |at| top.min(at).max((at + 1).saturating_sub(room.max(1))));
    let items: Vec<_> = list.rows.iter().skip(top).take(room).map(|row| item(board, row, clock)).collect();
    let width = usize::from(area.width).saturating_sub(1);
    let columns = Columns::of(&items, width);
    let has_gaps = is_tall && list.rows.len() * 3 <= height;
    let mut lines = Vec::new();
    for item in &items {
        lines.extend(if is_tall { item.tall(width) } else { vec![item.flat(&columns)] });
        lines.extend(has_gaps.then(Line::default));
    }
    if has_count {
        let (above, below) = (top, list.rows.len() - top - items.len());
        let counts = [(above, "above"), (below, "below")].into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, side)| format!("{count} more {side}")).collect();
        lines.push(Line::styled(format!("    {}", counts.join(", ")), tone::FAINT));
    }
    put(frame, area, lines);
    top
}

fn item(board: &Board, row: &Row, clock: &Clock) -> Item {
    let item = match (row, row.session(&board.overview), row.ask(&board.overview)) {
        (Row::Session(_), Some(session), _) => session_item(board, session, clock),
        (_, _, Some(ask)) => ask_item(ask, clock),
        _ => {
            let does = if board.list.is_unfolded { "folds" } else { "shows" };
            let name = format!("{}; z {does} them", counted(board.list.folded, "older ended session"));
            Item { sign: "…", name, style: tone::FAINT, is_faint: true, is_fold: true, ..Item::default() }
        }
    };
    Item { is_selected: board.list.selected.as_ref() == Some(row), ..item }
}

fn session_item(board: &Board, session: &Session, clock: &Clock) -> Item {
    let (sign, state, style) = words::state(session);
    let flag = match session.queued.len() {
        _ if session.gate_fault().is_some() => Some(("gate broken".into(), tone::GRAVE)),
        0 => None,
        _ if !session.queued.iter().all(|message| message.is_pending()) => Some(("message stuck".into(), tone::BAD)),
        count => Some((format!("{count} queued"), tone::ACCENT)),
    };
    let mention = board.list.mentions.get(&session.id).map(|excerpt| format!("“{excerpt}”"));
    Item {
        sign,
        name: session.full_name(),
        state,
        style,
        age: clock.age(session.state_since),
        flag,
        task: mention.or(session.task.clone()).unwrap_or(session.label.clone()),
        agent: session.agent.clone().unwrap_or_default(),
        branch: session.branch.clone().unwrap_or_default(),
        cost: figures::cost(&session.usage).unwrap_or_default(),
        is_faint: session.state.has_ended() || session.stale,
        ..Item::default()
    }
}

fn ask_item(ask: &Ask, clock: &Clock) -> Item {
    let (sign, state, style) = if ask.stale { ("?", "no link", tone::WARNING) } else { ("◆", "asking", tone::NEEDY) };
    let name = format!("{}(script)", ask.host.as_ref().map(|host| format!("{host}:")).unwrap_or_default());
    let task = ask.card.title.clone();
    Item { sign, name, state: state.into(), style, age: clock.age(ask.asked_at), task, ..Item::default() }
}

impl Columns {
    fn of(items: &[Item], width: usize) -> Self {
        let widest = |text: fn(&Item) -> &String| {
            items.iter().filter(|item| !item.is_fold).map(|item| visible_line(text(item)).width()).max().unwrap_or(0)
        };
        let (name, cost) = (widest(|item| &item.name).min(MAX_NAME_COLUMNS).min(width / 4), widest(|item| &item.cost));
        let cost = cost + usize::from(cost > 0);
        let rest = width.saturating_sub(MARGIN_COLUMNS + name + 2 + STATE_COLUMNS + AGE_COLUMNS + 2 + cost + 1);
        let branch = widest(|item| &item.branch).min(MAX_BRANCH_COLUMNS).min(rest / 3);
        let branch = if rest < MIN_TASK_COLUMNS + branch { 0 } else { branch };
        let agent = widest(|item| &item.agent) + 2;
        let agent = if rest < ROOMY_TASK_COLUMNS + agent + branch { 0 } else { agent };
        Self { name, task: rest.saturating_sub(agent + branch + 1), agent, branch, cost }
    }
}

impl Item {
    fn flat(&self, columns: &Columns) -> Line<'static> {
        if self.is_fold {
            return Line::from(self.opening(self.name.clone()));
        }
        let mut spans = self.opening(padded(&self.name, columns.name));
        spans.push(Span::raw("  "));
        spans.extend(self.state_and_age());
        spans.push(Span::raw("  "));
        spans.extend(self.flag_and_task(columns.task));
        spans.push(Span::styled(
            format!(" {}{}", padded(&self.agent, columns.agent), padded(&self.branch, columns.branch)),
            tone::FAINT,
        ));
        spans.push(Span::styled(format!(" {:>1$}", self.cost, columns.cost), self.text_style()));
        Line::from(spans)
    }

    fn tall(&self, width: usize) -> Vec<Line<'static>> {
        if self.is_fold {
            return vec![Line::from(self.opening(self.name.clone())), Line::default()];
        }
        let mut right = vec![Span::styled(format!("{}  ", self.cost), self.text_style())];
        right.extend(self.state_and_age());
        let room = width.saturating_sub(MARGIN_COLUMNS + 1 + right.iter().map(Span::width).sum::<usize>());
        let name = fitted(&self.name, room);
        let agent = Span::styled(fitted(&format!("  {}", self.agent), room.saturating_sub(name.width())), tone::FAINT);
        let branch = fitted(&self.branch, MAX_BRANCH_COLUMNS.min(width / 3));
        let mut second = vec![self.pointer(), Span::raw("   ")];
        second.extend(self.flag_and_task(width.saturating_sub(MARGIN_COLUMNS + branch.width() + 1)));
        second.push(Span::styled(format!(" {branch}"), tone::FAINT));
        vec![spread([self.opening(name), vec![agent]].concat(), right, width), Line::from(second)]
    }

    fn pointer(&self) -> Span<'static> {
        Span::styled(if self.is_selected { "▌" } else { " " }, tone::KEY)
    }

    fn opening(&self, name: String) -> Vec<Span<'static>> {
        let style = match (self.is_selected, self.is_faint) {
            (true, _) => tone::STRONG.reversed(),
            (false, true) => tone::FAINT,
            (false, false) => tone::STRONG,
        };
        vec![self.pointer(), Span::styled(format!(" {} ", self.sign), self.style), Span::styled(name, style)]
    }

    fn state_and_age(&self) -> [Span<'static>; 2] {
        let age = format!("{:>AGE_COLUMNS$}", self.age);
        [Span::styled(padded(&self.state, STATE_COLUMNS), self.style), Span::styled(age, self.text_style())]
    }

    fn flag_and_task(&self, columns: usize) -> [Span<'static>; 2] {
        let flag = self.flag.as_ref().map(|(flag, style)| Span::styled(fitted(&format!("[{flag}] "), columns), *style));
        let flag = flag.unwrap_or_default();
        let task = Span::styled(padded(&self.task, columns.saturating_sub(flag.width())), self.text_style());
        [flag, task]
    }

    fn text_style(&self) -> Style {
        if self.is_faint { tone::FAINT } else { tone::PLAIN }
    }
}

//! A card: all that a person needs in order to decide, and its options.

use ratatui::text::{Line, Span};
use sayso_protocol::{Ask, AskOption, BriefState, Class, MessageUse, text::visible_line};

use super::{
    forms,
    pane::Cover,
    words::{Clock, fitted},
};
use crate::{
    board::{
        passage::{self, Passage, tone},
        state::{Board, DIGITS, OpenCard, Stage},
    },
    output,
};

/// An option's label is cut to this in the row that stays in sight. The body has it whole.
const PINNED_LABEL_COLUMNS: usize = 24;
/// Labels up to this long are padded to one width, with their details beside them.
const ALIGNED_LABEL_COLUMNS: usize = 26;

pub fn cover(board: &Board, open: &OpenCard, columns: usize, is_armed: bool, clock: &Clock) -> Cover {
    let ask = &open.ask;
    let outsider = ask.host.as_ref().map_or("A script".into(), |host| format!("A script on {host}"));
    let asker = output::asker(ask, &board.overview.sessions).unwrap_or(outsider);
    let mut remark: Vec<_> =
        ask.assessment.class.into_iter().map(|it| class(it, ask.assessment.is_loss_saved())).collect();
    let others = board.overview.asks.iter().filter(|it| it.id != ask.id && it.session == ask.session).count();
    let others = if others > 0 && ask.session.is_some() { format!(", {others} more after it") } else { String::new() };
    remark.push(Span::styled(format!(" waiting {}{others} ", clock.age(ask.asked_at)), tone::FAINT));
    let heading = Cover { title: format!("{asker} asks"), title_style: tone::NEEDY, remark, ..Cover::default() };
    if let Stage::Filling(form) = &open.stage {
        return forms::questions(form, columns, heading);
    }
    let takes_keys = is_armed && matches!(open.stage, Stage::Reading);
    let mut body = passage::rows(&passages(board, open), columns);
    body.push(Line::default());
    body.extend(option_rows(&ask.card.options, takes_keys, columns));
    Cover { body, pinned: pinned(&ask.card.options, takes_keys, columns), scroll: open.scroll, ..heading }
}

fn class(class: Class, is_saved: bool) -> Span<'static> {
    let style = match class {
        Class::Read | Class::Write | Class::Run => tone::ACCENT,
        Class::Outside => tone::WARNING,
        Class::Secret | Class::Irreversible => tone::GRAVE,
    };
    let is_only_destructive = class == Class::Irreversible && is_saved;
    Span::styled(if is_only_destructive { " destructive ".into() } else { format!(" {class} ") }, style)
}

/// What is grave comes before what may be long.
fn passages(board: &Board, open: &OpenCard) -> Vec<Passage> {
    let Ask { card, assessment, .. } = &open.ask;
    let mut all = vec![Passage::new(visible_line(&output::short_title(card)), tone::STRONG)];
    let mut add = |mark: &str, text: Option<&str>, style| all.extend(text.map(|it| Passage::marked(mark, it, style)));
    add("! ", open.has_ended.then_some("This ask has ended. Esc closes it."), tone::GRAVE);
    add("! ", open.ask.stale.then_some("Its host is unreachable, so it cannot be answered now."), tone::WARNING);
    let unknown = assessment.class.map(|_| "an unknown folder".into());
    let folder = card.cwd.as_deref().map(|cwd| if open.ask.host.is_none() { board.shortened(cwd) } else { cwd.into() });
    add("in ", folder.map(|folder| visible_line(&folder)).or(unknown).as_deref(), tone::PLAIN);
    all.extend(card.command.as_deref().map(Passage::command));
    let mut add = |mark: &str, text: Option<&str>, style| all.extend(text.map(|it| Passage::marked(mark, it, style)));
    add("", (!card.exact).then_some("(read from the screen, so it may be wrapped or masked)"), tone::FAINT);
    add("! ", assessment.is_final().then_some("This cannot be undone."), tone::GRAVE);
    assessment.effects.iter().for_each(|effect| add("! ", Some(&visible_line(effect)), tone::WARNING));
    let loss = assessment.loss.as_ref().map(|loss| output::loss_lines(loss).join("\n"));
    add("! ", loss.as_deref(), if assessment.is_loss_saved() { tone::WARNING } else { tone::BAD });
    for other in &open.ask.also_settles {
        let label = open.option(&other.option).map_or(&other.option, |option| &option.label);
        let told = format!("\"{label}\" also {}: {}", if other.allows { "allows" } else { "refuses" }, other.subject);
        add("! ", Some(&visible_line(&told)), tone::WARNING);
    }
    add("reason: ", card.reason.as_deref(), tone::PLAIN);
    add("asked by: ", assessment.policy.as_deref(), tone::PLAIN);
    if let Some(brief) = &assessment.brief {
        let awaited = (brief.state == BriefState::Writing).then_some("being written…");
        add("brief (model-written): ", brief.text.as_deref().or(awaited), tone::PLAIN);
        add("no brief: ", brief.error.as_deref(), tone::PLAIN);
    }
    assessment.hints.iter().for_each(|hint| add("hint: ", Some(&hint.text), tone::PLAIN));
    if open.option(sayso_protocol::option::SUBMIT).is_some() {
        card.questions.iter().for_each(|question| add("? ", Some(&question.text), tone::PLAIN));
    }
    all.extend(card.diff.as_deref().map(|diff| Passage::diff(without_header(diff, &card.title))).unwrap_or_default());
    all.extend(card.details.as_deref().map(Passage::quote));
    all
}

/// Leaves out a diff's header if that only repeats the file of the title.
fn without_header<'a>(diff: &'a str, title: &str) -> &'a str {
    let path = title.split_once(' ').map_or(title, |(_, path)| path);
    diff.strip_prefix(&format!("--- {path}\n+++ {path}\n")).unwrap_or(diff)
}

/// An option's key stands in brackets only while the card takes it.
fn key(index: usize, takes_keys: bool) -> Span<'static> {
    let key = if index < DIGITS { (index + 1).to_string() } else { "e".into() };
    if takes_keys {
        Span::styled(format!("[{key}] "), tone::KEY)
    } else {
        Span::styled(format!(" {key}  "), tone::FAINT)
    }
}

fn option_rows(options: &[AskOption], takes_keys: bool, columns: usize) -> Vec<Line<'static>> {
    let label = |option: &AskOption| Span::styled(visible_line(&option.label), tone::STRONG);
    let widest = options.iter().map(|option| label(option).width()).max().unwrap_or(0);
    let is_aligned = widest <= ALIGNED_LABEL_COLUMNS && widest < columns / 2;
    let mut rows = Vec::new();
    for (index, option) in options.iter().enumerate() {
        let message = match option.message {
            MessageUse::None => None,
            MessageUse::Optional => Some("(e adds a message)"),
            MessageUse::Required => Some("(you type it next)"),
        };
        let detail = option.detail.as_deref().into_iter().chain(message).collect::<Vec<_>>().join(" ");
        let (first, key) = (rows.len(), key(index, takes_keys));
        let indent = " ".repeat(key.width());
        if is_aligned {
            rows.extend(Passage::marked(" ".repeat(key.width() + widest + 2), detail, tone::PLAIN).rows(columns));
            let gap = Span::raw(" ".repeat(widest + 2 - label(option).width()));
            rows[first].spans.splice(..1, [key, label(option), gap]);
        } else {
            rows.extend(Passage::marked(&indent, visible_line(&option.label), tone::STRONG).rows(columns));
            rows.extend(
                Passage::marked(&indent, &detail, tone::PLAIN).rows(columns).into_iter().filter(|_| !detail.is_empty()),
            );
            rows[first].spans[0] = key;
        }
    }
    rows
}

fn pinned(options: &[AskOption], takes_keys: bool, columns: usize) -> Vec<Line<'static>> {
    let mut rows: Vec<Line> = Vec::new();
    for (index, option) in options.iter().enumerate() {
        let label = Span::styled(format!("{}  ", fitted(&option.label, PINNED_LABEL_COLUMNS)), tone::STRONG);
        let piece = Line::from(vec![key(index, takes_keys), label]);
        match rows.last_mut() {
            Some(row) if row.width() + piece.width() <= columns + 2 => row.spans.extend(piece.spans),
            _ => rows.push(piece),
        }
    }
    rows
}

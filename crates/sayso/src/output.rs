//! What commands print. Text from an agent never reaches the terminal as an escape sequence.

use std::{fmt::Display, io::Write, process::ExitCode, time::Duration};

use anyhow::Result;
use sayso_protocol::{
    Ask, Card, Loss, MessageUse, Refusal, Session,
    text::{visible, visible_line},
};
use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints the value as JSON, or the text that describes it.
    pub fn print<T: Serialize>(self, value: &T, describe: impl FnOnce(&T) -> String) -> Result<ExitCode> {
        let text = if self.json { serde_json::to_string(value)? } else { visible(&describe(value)) };
        if !text.is_empty() {
            writeln!(std::io::stdout(), "{text}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A line for the person, apart from what a script reads.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "sayso: {text}");
}

pub fn as_refusal(error: anyhow::Error) -> Refusal {
    error.downcast().unwrap_or_else(Refusal::internal)
}

/// Tells the person of an error, with its code.
pub fn complain(error: anyhow::Error) {
    note(visible(&as_refusal(error).to_string()));
}

/// Gives the width of the terminal that the standard output is, if it is one.
pub fn terminal_columns() -> Option<usize> {
    rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
}

pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| visible_line(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded = row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        padded.collect::<String>().trim_end().to_string()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Breaks a line into rows of at most this many columns.
pub fn wrap(line: &str, columns: usize) -> Vec<String> {
    let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
    for c in line.replace('\t', "    ").chars() {
        let width = c.width().unwrap_or(0);
        if used + width > columns {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        row.push(c);
        used += width;
    }
    rows.push(row);
    rows
}

/// Gives a count with its noun, as in "1 file" or "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How long ago, in its largest unit.
pub fn age(unix_ms: i64) -> String {
    duration(sayso_system::clock::unix_ms() - unix_ms)
}

/// Gives a length of time in its largest unit.
pub fn duration(ms: i64) -> String {
    let seconds = u64::try_from(ms / 1000).unwrap_or(0);
    humantime::format_duration(Duration::from_secs(seconds)).to_string().split(' ').take(1).collect()
}

/// Gives a card's title, in which a path inside the card's folder counts from there.
pub fn short_title(card: &Card) -> String {
    let within = |(verb, path): (&str, &str)| {
        Some(format!("{verb} {}", path.strip_prefix(card.cwd.as_deref()?)?.strip_prefix('/')?))
    };
    card.title.split_once(' ').and_then(within).unwrap_or_else(|| card.title.clone())
}

/// Everything on a card but its options. Each line of the asker's is marked, so none can pose as a line of sayso's.
pub fn card_body(ask: &Ask) -> Vec<String> {
    let card = &ask.card;
    let mut lines = vec![visible_line(&card.title)];
    let mut block = |mark: &str, text: Option<&str>| {
        lines.extend(visible(text.unwrap_or_default()).lines().map(|line| format!("{mark}{line}")));
    };
    let unknown = ask.assessment.class.map(|_| "an unknown folder".into());
    block("in ", card.cwd.as_deref().map(visible_line).or(unknown).as_deref());
    block("reason: ", card.reason.as_deref());
    block("asked by: ", ask.assessment.policy.as_deref());
    block("$ ", card.command.as_deref());
    block("", (!card.exact).then_some("(read from the screen, so it may be wrapped or masked)"));
    block("| ", card.diff.as_deref());
    block("| ", card.details.as_deref());
    let assessment = &ask.assessment;
    assessment.effects.iter().for_each(|effect| block("! ", Some(&visible_line(effect))));
    block("", assessment.loss.as_ref().map(|loss| loss_lines(loss).join("\n")).as_deref());
    block("", assessment.is_final().then_some("This cannot be undone."));
    block("brief (model-written): ", assessment.brief.as_ref().and_then(|brief| brief.text.as_deref()));
    block("no brief: ", assessment.brief.as_ref().and_then(|brief| brief.error.as_deref()));
    assessment.hints.iter().for_each(|hint| block("hint: ", Some(&hint.text)));
    if card.options.iter().any(|option| option.id == sayso_protocol::option::SUBMIT) {
        for (number, question) in (1..).zip(&card.questions) {
            let labels: Vec<_> = question.choices.iter().map(|choice| choice.label.as_str()).collect();
            let several = if question.multiple { " (several)" } else { "" };
            lines.push(visible_line(&format!("{number}. {}{several}: {}", question.text, labels.join(" | "))));
        }
    }
    lines
}

/// Says what a command would destroy, and whether that can be brought back.
pub fn loss_lines(loss: &Loss) -> Vec<String> {
    let mut lines = vec![format!("loss: {}", loss.summary)];
    lines.extend(loss.paths.iter().map(|path| format!("  - {path}")));
    let unnamed = loss.files.saturating_sub(loss.paths.len() as u64);
    lines.extend((unnamed > 0 && !loss.paths.is_empty()).then(|| format!("  and {unnamed} more")));
    lines.extend(loss.saved.then(|| "Can be undone: sayso saves these files first.".into()));
    lines.extend(loss.not_saved.iter().map(|what| format!("not saved: {what}")));
    lines.iter().map(|line| visible_line(line)).collect()
}

/// Says why a session's calls get no checkpoints, if they get none.
pub fn why_undo_is_off(session: &Session) -> Option<&str> {
    let status = session.undo.as_ref().filter(|status| !status.on)?;
    Some(status.why.as_deref().unwrap_or("no reason was given"))
}

/// The options under the names by which they are chosen. `message` says how to add a message.
pub fn card_options(ask: &Ask, names: impl Iterator<Item = String>, message: &str) -> Vec<String> {
    let rows = ask.card.options.iter().zip(names).map(|(option, name)| {
        let detail = option.detail.as_deref().unwrap_or_default();
        let detail = match option.message {
            MessageUse::None if option.id == sayso_protocol::option::SUBMIT => "--pick 1=ANSWER for each".into(),
            MessageUse::None => detail.into(),
            MessageUse::Optional => format!("{detail} (takes {message})"),
            MessageUse::Required => format!("{detail} (needs {message})"),
        };
        [name, option.label.clone(), detail]
    });
    table(rows).lines().map(String::from).collect()
}

pub fn outcome(ask: &Ask) -> String {
    let Some(outcome) = ask.outcome_in_words() else { return "open".into() };
    let unconfirmed = ask.delivery == Some(sayso_protocol::Delivery::Unconfirmed);
    let doubt = if unconfirmed { "; sent, but its effect was not seen" } else { "" };
    if ask.cancelled_because.is_some() { outcome } else { format!("{outcome} (by {}{doubt})", decider(ask)) }
}

/// Says who decided an ask, with the device or the other ask that it came through.
pub fn decider(ask: &Ask) -> String {
    let by = ask.decided_by.as_deref().unwrap_or("sayso");
    match (&ask.device, ask.settled_with.as_ref().filter(|_| ask.accepted.is_some())) {
        (Some(device), _) => format!("{by} on {device}"),
        (None, Some(other)) => format!("{by} with ask {other}"),
        (None, None) => by.into(),
    }
}

/// Names the session that an ask came from, though it may have been removed since.
pub fn asker(ask: &Ask, sessions: &[Session]) -> Option<String> {
    let id = ask.session.as_ref()?;
    let host = ask.host.as_ref().map(|host| format!("{host}:")).unwrap_or_default();
    let kept = || ask.session_name.as_ref().map_or(id.to_string(), |name| format!("{host}{name}"));
    Some(sessions.iter().find(|session| session.id == *id).map_or_else(kept, Session::full_name))
}

#[test]
fn only_a_saved_loss_is_said_to_be_undoable() {
    let loss =
        Loss { files: 3, paths: vec!["a\nCan be undone".into()], summary: "Deletes 3 files".into(), ..Loss::default() };
    let unsaved = loss_lines(&Loss { not_saved: vec!["big.iso is too large".into()], ..loss.clone() });
    assert_eq!(unsaved[1..], ["  - a<U+000A>Can be undone", "  and 2 more", "not saved: big.iso is too large"]);
    assert!(loss_lines(&Loss { saved: true, ..loss })[3].starts_with("Can be undone"));
}

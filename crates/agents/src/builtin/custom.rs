//! An agent that has only a manifest: its state and its dialogs are patterns on the screen.

use anyhow::ensure;
use async_trait::async_trait;
use sayso_protocol::{
    AskOption, Card, MessageUse, Refusal,
    holder::{Row, Screen},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    Activity, Connection, Launch, Message, Messaging, Reading, Run, ScreenReader, Terminal, View, Way,
    builtin::plain::PlainConnection,
    catalogue::manifest::{DialogPattern, Keystrokes, Manifest, Pattern},
    screen::reading::{Dialog, Stroke},
    terminal::typing::line_at_cursor,
};

pub struct CustomConnection {
    terminal: Terminal,
    manifest: Manifest,
}

impl CustomConnection {
    pub fn new(terminal: Terminal, manifest: Manifest) -> Self {
        Self { terminal, manifest }
    }

    /// `None` if the manifest does not say.
    fn activity(&self, screen: &Screen) -> Option<Activity> {
        let (state, all) = (&self.manifest.state, screen.rows.join("\n"));
        let found = |pattern: &Option<Pattern>, text: &str| pattern.as_ref().map(|pattern| pattern.0.is_match(text));
        let cursor_row = text_to_cursor(screen).rsplit('\n').next().unwrap_or_default().to_string();
        let idle =
            state.idle.as_ref().map(|idle| idle.0.is_match(&cursor_row) || idle.0.is_match(cursor_row.trim_end()));
        Some(match (found(&state.blocked, &all), found(&state.working, &all), idle) {
            (Some(true), ..) => Activity::Blocked("a dialog is open".into()),
            (_, None, None) => return None,
            _ if all.trim().is_empty() => Activity::Starting,
            (_, Some(true), _) | (_, _, Some(false)) => Activity::Working,
            _ => Activity::Idle,
        })
    }
}

#[async_trait]
impl Connection for CustomConnection {
    async fn view(&mut self) -> View {
        let activity = self.activity(&self.terminal.seen().screen);
        let view = match activity {
            Some(activity) => View {
                unknown_dialog: matches!(activity, Activity::Blocked(_)),
                activity: Some(activity),
                ..View::default()
            },
            None => PlainConnection::new(self.terminal.clone()).view().await,
        };
        // Where the manifest knows approvals, a dialog that it fails to read could be one.
        View { unknown_dialog: view.unknown_dialog && self.manifest.dialogs.is_empty(), ..view }
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for CustomConnection {
    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.into())
    }

    /// Takes a message only when idle, because a line that is typed ahead could answer the next question.
    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        match (self.activity(screen), read(&self.manifest, screen)) {
            (_, Reading::Dialog(_) | Reading::Refused(_)) => Ok(Way::NotYet("a dialog is open")),
            (Some(Activity::Idle), _) => line_at_cursor(screen, &message.wrapped),
            (Some(_), _) => Ok(Way::NotYet("it is not idle")),
            (None, _) if !self.manifest.dialogs.is_empty() => Err(Refusal::bad_request(
                "a message could answer this agent's next question; in its manifest, add idle under [state]",
            )),
            (None, _) => PlainConnection::new(self.terminal.clone()).way(message, screen).await,
        }
    }
}

impl ScreenReader for CustomConnection {
    fn read(&mut self, screen: &Screen) -> Reading {
        read(&self.manifest, screen)
    }

    fn occurrence(&self, screen: &Screen) -> u64 {
        screen.scrolled + screen.cursor_row as u64
    }
}

/// Refuses a launch in which something that the user gave would never reach the agent.
pub fn check(manifest: &Manifest, run: &Run, launch: &Launch) -> anyhow::Result<()> {
    let Manifest { label, state, .. } = manifest;
    if launch.typed_prompt.is_some() {
        ensure!(
            !run.options.one_shot,
            "{label} would get no prompt; in its manifest, give [modes.one-shot] a {{prompt}}"
        );
        ensure!(
            state.idle.is_some() || state.working.is_some(),
            "{label} takes no prompt as an argument, and sayso cannot tell when to type it; \
             in its manifest, give the mode a {{prompt}}, or add idle under [state]"
        );
    }
    for (flag, value) in [("model", &run.options.model), ("provider", &run.options.provider)] {
        let arrives = |value: &String| launch.args.iter().chain(&launch.last_args).any(|arg| arg.contains(value));
        ensure!(
            value.iter().all(arrives),
            "{label} would not get --{flag}; in its manifest, give that flag a {{{flag}}}"
        );
    }
    Ok(())
}

/// The row on which a dialog ends: the cursor's or, with no cursor, the last that has text.
fn last_row(screen: &Screen) -> usize {
    if screen.cursor_visible {
        screen.cursor_row
    } else {
        screen.rows.iter().rposition(|row| !row.is_empty()).unwrap_or(0)
    }
}

/// Rows that the terminal wrapped are one line again, and the spaces before the cursor are there.
fn text_to_cursor(screen: &Screen) -> String {
    let (last, mut text) = (last_row(screen), String::new());
    for (index, row) in screen.rows.iter().enumerate().take(last + 1) {
        text += row;
        let wraps = screen.wrapped_rows.as_ref().map_or(row.width() >= screen.columns, |rows| rows.contains(&index));
        if index < last && wraps {
            text += &" ".repeat(screen.columns.saturating_sub(row.width()));
        } else if index < last {
            text.push('\n');
        } else {
            text +=
                &" ".repeat(if screen.cursor_visible { screen.cursor_column.saturating_sub(row.width()) } else { 1 });
        }
    }
    text
}

pub fn read(manifest: &Manifest, screen: &Screen) -> Reading {
    let text = text_to_cursor(screen);
    let last_line = text.rfind('\n').map_or(0, |at| at + 1);
    let mut reading = Reading::Clear("no pattern under [[dialogs]] matches the text that ends at the cursor".into());
    for dialog in &manifest.dialogs {
        for text in [text.as_str(), text.trim_end_matches(' ')] {
            let Some(found) = dialog.pattern.0.captures_iter(text).last() else { continue };
            let Some(whole) = found.get(0).filter(|whole| whole.end() > last_line) else { continue };
            if !text[whole.end()..].trim().is_empty() {
                reading = Reading::Refused("something is typed after the dialog's question".into());
                continue;
            }
            let group = |name| found.name(name).map(|group| group.as_str().trim().to_string());
            return Reading::Dialog(
                dialog_of(dialog, screen, group("command"), group("reason"), whole.as_str()).into(),
            );
        }
    }
    reading
}

fn dialog_of(
    pattern: &DialogPattern,
    screen: &Screen,
    command: Option<String>,
    reason: Option<String>,
    text: &str,
) -> Dialog {
    let keys = &pattern.keys;
    let offered = [
        (AskOption::once(), Some(&keys.once)),
        (AskOption::session("The agent's own grant, until it ends"), keys.session.as_ref()),
        (AskOption::always("The agent's own permanent grant"), keys.always.as_ref()),
        (AskOption { message: MessageUse::None, ..AskOption::deny() }, Some(&keys.deny)),
    ];
    let rows: Vec<_> = screen.rows.iter().take(last_row(screen) + 1).cloned().map(Row::Is).collect();
    let route = |keys: &Keystrokes| vec![Stroke { top: 0, rows: rows.clone(), keys: keys.0.clone() }];
    let (options, routes) = offered.into_iter().filter_map(|(option, keys)| Some((option, route(keys?)))).unzip();
    let title = pattern.title.clone().unwrap_or(if command.is_some() { "Run a command" } else { "Allow this?" }.into());
    let details = command.is_none().then(|| text.trim().into());
    let card = Card { title, command, reason, details, options, desk_dialog: true, ..Card::default() };
    Dialog { card, selected: 1, seconds_left: None, routes }
}

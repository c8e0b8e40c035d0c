//! Claude Code's input box, and when a message may be typed into it.

use std::time::{Duration, Instant};

use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Screen},
};
use sayso_system::clock::{monotonic_ms, unix_ms};

use super::{unanswered::Prompt, wording};
use crate::{
    Activity, InputBox, Message, Terminal, Typing, Way,
    screen::composer::{self, Composer},
};

pub const PROMPT: char = '❯';
/// This placeholder is not drawn faint, as the others are.
const QUEUE_HINT: &str = "Press up to ";
/// After an interrupt it reports idle, and only then draws the prompt that it puts back.
const RETURN_LAG: Duration = Duration::from_millis(1500);
/// An interrupt that comes sooner than this after a queued message has begun its turn was meant for the turn before.
const NOTICED_AFTER_MS: i64 = 1000;

pub struct Input {
    terminal: Terminal,
    /// The id of the message that was typed last.
    typed: Option<String>,
    /// When sayso last pressed Esc, and the number of the last status before that.
    interrupted: Option<(Instant, Option<u64>)>,
    /// The time of the last prompt that sayso has cleared from the box.
    cleared_prompt_ms: Option<i64>,
}

/// What the hooks and the transcript say of the moment.
pub struct Moment<'a> {
    pub dialog_may_open: bool,
    /// The last prompt, if nothing has followed it.
    pub unanswered: Option<&'a Prompt>,
}

pub fn read_box(screen: &Screen) -> InputBox {
    let mut rules = screen.rows.iter().enumerate().rev().filter(|(_, row)| row.starts_with("──")).map(|(at, _)| at);
    let (Some(bottom), Some(top)) = (rules.next(), rules.next()) else { return InputBox::Missing };
    let is_at_start = top + 2 == bottom && (screen.cursor_row, screen.cursor_column) == (top + 1, 2);
    match composer::read(screen, PROMPT) {
        Composer::Missing => InputBox::Missing,
        Composer::InUse if !is_at_start || !first_row(screen, top + 1).starts_with(QUEUE_HINT) => {
            InputBox::Filled(top + 1..bottom)
        }
        Composer::InUse | Composer::Empty => InputBox::Empty(top + 1..bottom),
    }
}

fn first_row(screen: &Screen, row: usize) -> &str {
    screen.rows[row].trim_start_matches(PROMPT).trim_start()
}

/// Ctrl+U takes out one row, or one line break. Ctrl+C would take out all, but two in a row end Claude Code.
pub fn clearing_keys(screen: &Screen) -> String {
    "\x15".repeat(if let InputBox::Filled(rows) = read_box(screen) { 2 * rows.len() } else { 1 })
}

impl Input {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, typed: None, interrupted: None, cleared_prompt_ms: None }
    }

    pub fn begin_typing(&mut self, message: &Message) {
        self.typed = Some(message.id.clone());
    }

    pub async fn way(&mut self, message: &Message, screen: &Screen, moment: Moment<'_>) -> Result<Way, Refusal> {
        let (status, number) = {
            let seen = self.terminal.seen();
            (seen.statuses.back().cloned(), seen.last_status_number)
        };
        let Some(status) = status else { return Ok(Way::NotYet("it is still starting")) };
        let is_stopping = self.interrupted.is_some_and(|(at, before)| before == number && at.elapsed() < RETURN_LAG);
        let returned = moment.unanswered.filter(|_| self.typed.as_ref() != Some(&message.id));
        let guards = vec![Expect::LastStatus { number }];
        Ok(match (&status.activity, read_box(screen)) {
            (Activity::Starting, _) => Way::NotYet("it is still starting"),
            (Activity::Blocked(_), _) | (_, InputBox::Missing) => Way::NotYet("a dialog is open"),
            // Enter would answer a question that is just opening.
            (Activity::Working, _) if moment.dialog_may_open => {
                Way::NotYet("a tool call may be about to open a dialog")
            }
            (Activity::Working, _) if message.is_command => Way::NotYet("a command waits for the end of the turn"),
            (Activity::Working, _) if is_stopping => Way::NotYet("it has just been interrupted"),
            (Activity::Idle, InputBox::Empty(_)) if returned.is_some() && status.is_within(RETURN_LAG) => {
                Way::NotYet("it has just been interrupted")
            }
            (Activity::Idle, InputBox::Filled(rows))
                if returned.is_some_and(|prompt| is_returned(prompt, screen, rows.start)) =>
            {
                self.cleared_prompt_ms = returned.map(|prompt| prompt.at_ms);
                let untouched = [Expect::AgentInForeground, Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms }];
                let expect = untouched.into_iter().chain(guards).collect();
                self.terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: clearing_keys(screen) }).await?;
                Way::NotYet("its input box is being cleared")
            }
            (Activity::Working | Activity::Idle, _) => Way::Typed(Typing { guards, ..Typing::paste(&message.wrapped) }),
        })
    }

    /// Says whether sayso's Esc came as the turn before this prompt ended, and so threw this prompt out instead.
    pub fn has_thrown_out(&self, prompt: &Prompt) -> bool {
        let seen = self.terminal.seen();
        let is_in_box = seen.reported_activity() == Some(Activity::Idle)
            && matches!(read_box(&seen.screen), InputBox::Filled(rows) if is_returned(prompt, &seen.screen, rows.start));
        let pressed_ms = self.interrupted.map(|(at, _)| unix_ms() - at.elapsed().as_millis() as i64);
        let was_not_meant = pressed_ms.zip(prompt.dequeued_ms).is_some_and(|(at, began)| at < began + NOTICED_AFTER_MS);
        was_not_meant && (is_in_box || self.cleared_prompt_ms == Some(prompt.at_ms))
    }

    pub async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.interrupted = Some((Instant::now(), self.terminal.seen().last_status_number));
        self.terminal.press("\x1b").await
    }
}

/// Says whether the box holds only the prompt that Claude Code put back when it was interrupted before it replied.
/// That is no draft, unless somebody has typed at the desk since.
fn is_returned(prompt: &Prompt, screen: &Screen, row: usize) -> bool {
    let prompt_age_ms = u64::try_from(unix_ms() - prompt.at_ms).unwrap_or(0);
    let is_untouched = screen.last_answer_key_ms.is_none_or(|key| monotonic_ms().saturating_sub(key) >= prompt_age_ms);
    let shown = first_row(screen, row);
    is_untouched && (shown.starts_with("[Pasted text #") || wording::has_words_of(&prompt.text, shown))
}

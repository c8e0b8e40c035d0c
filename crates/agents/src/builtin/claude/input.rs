//! Typing into Claude Code's input box.

use std::time::{Duration, Instant};

use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Row},
};

use crate::{
    Activity, Sending, Terminal,
    screen::composer::{self, Composer},
    terminal::typing::submit_keys,
};

pub const PROMPT: char = '❯';
/// Ctrl+C, which must go only once: a second would exit.
const CLEAR_BOX: &str = "\x03";
/// It reports idle before it draws the prompt that it puts back.
const RETURN_LAG: Duration = Duration::from_millis(1500);

pub struct Input {
    terminal: Terminal,
    /// The desk's last key, as of the last message, which found the input box empty.
    typed: Option<Option<u64>>,
    /// When an interrupt found no draft, and the desk's last key as of then.
    interrupted: Option<(Instant, Option<u64>)>,
}

impl Input {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, typed: None, interrupted: None }
    }

    /// A paste with Enter answers a question dialog, so no message goes out while one may be about to open.
    pub async fn send(&mut self, text: &str, dialog_may_open: bool) -> Result<Sending, Refusal> {
        let screen = self.terminal.screen().await?;
        let (activity, number) = {
            let seen = self.terminal.seen();
            (seen.reported_activity(), seen.last_status_number)
        };
        match (activity, composer::read(&screen, PROMPT)) {
            (None | Some(Activity::Starting), _) => return Ok(Sending::NotYet("it is still starting")),
            (Some(Activity::Blocked(_)), _) | (_, Composer::Missing) => return Ok(Sending::NotYet("a dialog is open")),
            (Some(Activity::Idle), Composer::InUse)
                if self.interrupted.is_some_and(|(_, key)| key == screen.last_answer_key_ms) =>
            {
                return self.clear_returned_prompt(number, screen.last_answer_key_ms).await;
            }
            (_, Composer::InUse) => return Ok(Sending::Draft),
            (Some(Activity::Working), _) if dialog_may_open => {
                return Ok(Sending::NotYet("a tool call may be about to open a dialog"));
            }
            _ if self.interrupted.is_some_and(|(at, _)| at.elapsed() < RETURN_LAG) => {
                return Ok(Sending::NotYet("it has just been interrupted"));
            }
            (Some(Activity::Working | Activity::Idle), Composer::Empty) => {}
        }
        let rule = |row: usize| Row::Is(screen.rows[row].clone());
        let expect = vec![
            Expect::AgentInForeground,
            Expect::LastStatus { number },
            Expect::Rows {
                top: screen.cursor_row - 1,
                rows: vec![rule(screen.cursor_row - 1), Row::StartsWith(String::new()), rule(screen.cursor_row + 1)],
            },
            Expect::TypedRow { text: screen.typed_row.clone(), cursor_column: screen.cursor_column },
        ];
        let sending =
            self.terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: submit_keys(text, true) }).await?;
        if sending == Sending::Sent {
            (self.typed, self.interrupted) = (Some(screen.last_answer_key_ms), None);
        }
        Ok(sending)
    }

    pub async fn interrupt(&mut self) -> Result<(), Refusal> {
        let screen = self.terminal.screen().await?;
        // As a turn begins, the box may still show the message.
        let has_no_draft =
            composer::read(&screen, PROMPT) == Composer::Empty || self.typed == Some(screen.last_answer_key_ms);
        self.interrupted = has_no_draft.then(|| (Instant::now(), screen.last_answer_key_ms));
        self.terminal.press("\x1b").await
    }

    /// Interrupted before it replied, Claude Code puts the prompt back in its box, where it would pass for a draft.
    async fn clear_returned_prompt(&mut self, status: Option<u64>, at_ms: Option<u64>) -> Result<Sending, Refusal> {
        let expect =
            vec![Expect::AgentInForeground, Expect::LastStatus { number: status }, Expect::LastAnswerKey { at_ms }];
        let sending =
            self.terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: CLEAR_BOX.into() }).await?;
        if !matches!(sending, Sending::Sent) {
            return Ok(sending);
        }
        self.interrupted = None;
        Ok(Sending::NotYet("its input box is being cleared"))
    }
}

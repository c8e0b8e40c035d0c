//! The connection to a running Aider, which joins its screen, its history and its log of events.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use async_trait::async_trait;
use sayso_protocol::{Ask, Card, CheckedAnswer, Refusal, holder::Screen};
use serde_json::Value;

use super::{
    ANALYTICS, HISTORY,
    copies::Copies,
    leftover, messages, read_only, root,
    screen::{self, Input},
    subject,
};
use crate::{
    Activity, Connection, InputBox, Message, Messaging, Places, Reading, Receipt, ScreenReader, Subject, Terminal,
    Typing, View, Way,
    screen::reader::Pace,
    seam::describe::text,
    transcript::{
        growing_file::{self, JsonLines},
        steps::{Spending, Step, tokens},
    },
};

/// So much of the history's end is read, which is far more than the longest subject that fits a screen.
const HISTORY_TAIL_BYTES: u64 = 256 << 10;
/// So much is read after a message or a question, which is more than the longest message with its marks.
const MAX_GAINED_BYTES: u64 = 16 << 20;

pub struct AiderConnection {
    terminal: Terminal,
    places: Places,
    history: PathBuf,
    copies: Option<Copies>,
    events: JsonLines,
    usage: Spending,
    model: Option<String>,
    one_shot: bool,
    has_started: bool,
    /// Since when a letter of sayso's has stood behind the question.
    letter_since: Option<Instant>,
}

impl AiderConnection {
    pub fn new(terminal: Terminal, places: &Places, one_shot: bool) -> Self {
        let (folder, places) = (&places.folder, places.clone());
        let (history, events) = (folder.join(HISTORY), JsonLines::new(folder.join(ANALYTICS)));
        Self {
            terminal,
            copies: Copies::load(folder),
            places,
            history,
            events,
            usage: Spending::default(),
            model: None,
            one_shot,
            has_started: one_shot,
            letter_since: None,
        }
    }

    fn root(&self) -> Option<PathBuf> {
        root::find(&self.places.folder, &self.places.cwd)
    }

    fn history_length(&self) -> u64 {
        self.history.metadata().map_or(0, |history| history.len())
    }

    /// Gives what the history has gained since it had this length.
    fn history_after(&self, length: &Value) -> String {
        length.as_u64().map(|length| growing_file::after(&self.history, length, MAX_GAINED_BYTES)).unwrap_or_default()
    }

    fn may_be_read_only(&self, file: &Path, root: &Path) -> bool {
        let start = root::run_start(&self.places.folder);
        let is_too_long = self.history_length().saturating_sub(start) > MAX_GAINED_BYTES;
        is_too_long || read_only::may_be(file, root, &self.history_after(&start.into()))
    }

    async fn take_back_leftover(&mut self) {
        let screen = self.terminal.seen().screen.clone();
        let guards = leftover::find(&self.places.folder, self.history_length(), &screen);
        self.letter_since = guards.as_ref().map(|_| self.letter_since.unwrap_or_else(Instant::now));
        let is_left = self.letter_since.is_some_and(|since| since.elapsed() >= leftover::LEFT_AFTER);
        let Some(guards) = guards.filter(|_| is_left) else { return };
        self.letter_since = None;
        if let Err(refusal) = self.terminal.press_if(guards, leftover::BACKSPACE).await {
            tracing::debug!("the letter of an answer stays typed for now: {refusal}");
        }
    }
}

#[async_trait]
impl Connection for AiderConnection {
    async fn view(&mut self) -> View {
        self.take_back_leftover().await;
        for event in self.events.read_new() {
            let sent = &event["properties"];
            let model = text(&sent["main_model"]).filter(|model| !model.contains("REDACTED"));
            self.model = model.clone().or(self.model.take());
            if event["event"] == "message_send" {
                let (input, output) = (tokens(sent, &["/prompt_tokens"]), tokens(sent, &["/completion_tokens"]));
                let step = Step { model, input, output, cost: sent["cost"].as_f64(), ..Step::default() };
                self.usage.context = step.context();
                step.add_to(&mut self.usage);
            }
        }
        let screen = &self.terminal.seen().screen;
        let input = if self.one_shot { Input::Missing } else { screen::input(&screen.rows, Some(screen.cursor_row)) };
        self.has_started |= input != Input::Missing;
        // With no activity, a new session stays `starting`, and one found again keeps its state.
        let activity =
            if input == Input::Missing { self.has_started.then_some(Activity::Working) } else { Some(Activity::Idle) };
        let note = self.copies.as_mut().and_then(|copies| copies.catch_up().err()).map(|error| format!("{error:#}"));
        let unsettled = self.letter_since.is_some();
        View { activity, note, unsettled, usage: self.usage.clone(), model: self.model.clone(), ..View::default() }
    }

    async fn desk_answer(&mut self, _ask: &Ask, memo: &Value) -> Option<bool> {
        screen::first_answer(&self.history_after(&memo["occurrence"]))
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for AiderConnection {
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        Ok(messages::wrap(text))
    }

    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        messages::wrap_command(text)
    }

    /// Types only at its prompt, because what is typed ahead answers later questions.
    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        Ok(match self.input_box(screen) {
            InputBox::Missing => Way::NotYet("it is not at its prompt"),
            InputBox::Empty(_) | InputBox::Filled(_) => Way::Typed(Typing::paste(&message.wrapped)),
        })
    }

    async fn mark(&mut self, _message: &Message) -> Value {
        self.history_length().into()
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        let is_recorded = messages::is_recorded(&message.wrapped, &self.history_after(mark));
        if is_recorded { Receipt::Taken } else { Receipt::Missing }
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        match screen::input(&screen.rows, Some(screen.cursor_row)) {
            Input::Empty { row } if screen.bracketed_paste => InputBox::Empty(row..row + 1),
            Input::Draft { top } if screen.bracketed_paste => InputBox::Filled(top..screen.cursor_row + 1),
            _ => InputBox::Missing,
        }
    }

    /// Ctrl+U takes out a line, or the break before an empty one. Ctrl+C twice would end Aider.
    fn clearing_keys(&self, screen: &Screen) -> String {
        "\x15".repeat(2 * screen.rows.len() + 1)
    }

    /// Aider hands its terminal to a shell command, where the key would end only that command and not the turn.
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        let screen = self.terminal.screen().await?;
        let is_asking = !matches!(ScreenReader::read(self, &screen), Reading::Clear(_));
        let reads_keys = is_asking || self.input_box(&screen) != InputBox::Missing;
        if reads_keys { self.terminal.press("\x03").await } else { self.terminal.signal_interrupt() }
    }
}

#[async_trait]
impl ScreenReader for AiderConnection {
    fn read(&mut self, screen: &Screen) -> Reading {
        let subject = screen::pending_subject(&growing_file::tail(&self.history, HISTORY_TAIL_BYTES));
        if self.one_shot {
            return screen::read_piped(screen, subject.as_deref());
        }
        let reading = screen::read(&screen.rows, Some(screen.cursor_row), subject.as_deref());
        self.has_started |= !matches!(reading, Reading::Clear(_));
        match reading {
            // Its prompts turn pastes on, which text that only looks like one does not.
            Reading::Dialog(_) if !screen.bracketed_paste => {
                Reading::Refused("the question is not one of Aider's prompts".into())
            }
            Reading::Dialog(mut dialog) => {
                dialog.card.reason = subject::caution(&dialog.card, || self.root());
                Reading::Dialog(dialog)
            }
            reading => reading,
        }
    }

    fn subject(&self, _screen: &Screen, card: &Card) -> Option<Subject> {
        subject::of(card, self.root(), |file, root| self.may_be_read_only(file, root))
    }

    /// Each answer is appended to the history.
    fn occurrence(&self, _screen: &Screen) -> u64 {
        self.history_length()
    }

    async fn prepare_for(&mut self, _checked: &CheckedAnswer) -> Result<Pace, Refusal> {
        let screen = self.terminal.screen().await?;
        leftover::note_answer(&self.places.folder, self.history_length(), &screen).map_err(Refusal::internal)?;
        Ok(Pace::AtOnce)
    }
}

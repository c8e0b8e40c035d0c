//! The connection to a running Aider, which joins its screen, its history and its log of events.

use std::path::PathBuf;

use async_trait::async_trait;
use sayso_protocol::{Card, Refusal, holder::Screen};

use super::{
    ANALYTICS, HISTORY,
    copies::Copies,
    root,
    screen::{self, Input},
    subject,
};
use crate::{
    Activity, Connection, Messaging, Places, Reading, ScreenReader, Sending, Subject, Terminal, View,
    seam::describe::text,
    terminal::typing::type_at_cursor,
    transcript::{
        growing_file::{self, JsonLines},
        steps::{Spending, Step, tokens},
    },
};

/// So much of the history's end is read, which is far more than the longest subject that fits a screen.
const HISTORY_TAIL_BYTES: u64 = 256 << 10;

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
        }
    }
}

#[async_trait]
impl Connection for AiderConnection {
    async fn view(&mut self) -> View {
        for event in self.events.read_new() {
            let sent = &event["properties"];
            self.model = text(&sent["main_model"]).filter(|model| !model.contains("REDACTED")).or(self.model.take());
            if event["event"] == "message_send" {
                let (input, output) = (tokens(sent, &["/prompt_tokens"]), tokens(sent, &["/completion_tokens"]));
                Step { input, output, cost: sent["cost"].as_f64(), ..Step::default() }.add_to(&mut self.usage);
            }
        }
        let screen = &self.terminal.seen().screen;
        let input = if self.one_shot { Input::Missing } else { screen::input(&screen.rows, Some(screen.cursor_row)) };
        self.has_started |= input != Input::Missing;
        // With no activity, a new session stays `starting`, and one found again keeps its state.
        let activity =
            if input == Input::Missing { self.has_started.then_some(Activity::Working) } else { Some(Activity::Idle) };
        let note = self.copies.as_mut().and_then(|copies| copies.catch_up().err()).map(|error| format!("{error:#}"));
        View { activity, note, usage: self.usage.clone(), model: self.model.clone(), ..View::default() }
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for AiderConnection {
    /// Sends only at its empty prompt, because what is typed ahead answers later questions.
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        let screen = self.terminal.screen().await?;
        match screen::input(&screen.rows, Some(screen.cursor_row)) {
            Input::Draft => Ok(Sending::Draft),
            Input::Empty { .. } if screen.bracketed_paste => type_at_cursor(&self.terminal, &screen, text, true).await,
            _ => Ok(Sending::NotYet("it is not at its prompt")),
        }
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.terminal.press("\x03").await
    }
}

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
            reading => reading,
        }
    }

    fn subject(&self, _screen: &Screen, card: &Card) -> Option<Subject> {
        subject::of(card, root::find(&self.places.folder, &self.places.cwd))
    }

    /// Each answer is appended to the history.
    fn occurrence(&self, _screen: &Screen) -> u64 {
        self.history.metadata().map_or(0, |history| history.len())
    }
}

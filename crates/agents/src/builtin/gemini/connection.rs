//! The connection to a running Gemini CLI, which joins its screen, its title, its hooks and its transcript.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{Card, CheckedAnswer, ErrorCode, Refusal, holder::Screen};

use super::{
    cancels::Cancels,
    card,
    health::HookHealth,
    hooks,
    input::{self, Message, Mode},
    journal::Journal,
    meter::Meter,
    mirror::Mirror,
    settings::Settings,
    sources::Sources,
    start::StartWatch,
    subject,
};
use crate::{
    Activity, Connection, Messaging, Reading, ScreenReader, Sending, Subject, Terminal, View,
    screen::{
        composer::{Composer, DialogWatch},
        cursor_list::CursorList,
        reader::Pace,
    },
    transcript::growing_file::JsonLines,
};

/// A dialog may still be on its way for this long after its hook.
const DIALOG_DUE: Duration = Duration::from_secs(5);
/// The input box may take this long to show what Enter did.
const SUBMIT_DUE: Duration = Duration::from_secs(2);
/// Gemini CLI's lists forget an Enter that comes within this many milliseconds of a move.
const DEAF_MS: u64 = 80;
/// The left arrow is a harmless key, since it means nothing to a list or to an empty box.
const LEFT: &str = "\x1b[D";
const WARNINGS_GONE_WITHIN: Duration = Duration::from_secs(1);
const BUSY_SIGN: &str = "(esc to cancel";

pub struct GeminiConnection {
    terminal: Terminal,
    one_shot: bool,
    hooks: JsonLines,
    journal: Journal,
    last_notice: Option<Instant>,
    meter: Meter,
    mirror: Option<Mirror>,
    sources: Option<Sources>,
    health: HookHealth,
    cancels: Cancels,
    /// The mode last seen above the input box, which a dialog hides.
    mode: Option<Mode>,
    dialog: Option<OpenDialog>,
    dialog_watch: DialogWatch,
    start: StartWatch,
    /// The start whose warnings have been taken down, by its number.
    steadied: Option<u64>,
}

/// The dialog last read. Its subject is worked out once, since that reads files.
struct OpenDialog {
    card: Card,
    occurrence: u64,
    subject: Option<Subject>,
}

#[derive(PartialEq)]
enum Doing {
    Starting,
    Nothing,
    Working,
    Asking,
}

/// Tells what Gemini CLI is doing from its title, or from the screen if the user has turned the title off.
fn doing(title: &str, screen: &Screen) -> Doing {
    match title.chars().next() {
        // It restarts itself once a folder is trusted, and the old title stays up meanwhile.
        _ if !screen.bracketed_paste => Doing::Starting,
        Some('✋') => Doing::Asking,
        Some('✦' | '⏲') => Doing::Working,
        Some('◇') => Doing::Nothing,
        _ if screen.rows.iter().any(|row| row.contains(BUSY_SIGN)) => Doing::Working,
        _ => Doing::Nothing,
    }
}

impl GeminiConnection {
    pub fn new(terminal: Terminal, folder: &Path, one_shot: bool) -> Self {
        let sources = Sources::load(folder);
        Self {
            terminal,
            one_shot,
            hooks: JsonLines::new(folder.join(hooks::JOURNAL)),
            journal: Journal::default(),
            last_notice: None,
            meter: Meter::default(),
            mirror: Mirror::find(folder),
            health: HookHealth::new(folder, sources.as_ref()),
            sources,
            cancels: Cancels::default(),
            mode: None,
            dialog: None,
            dialog_watch: DialogWatch::default(),
            start: StartWatch::default(),
            steadied: None,
        }
    }

    fn catch_up(&mut self) {
        let before = self.journal.notice_count;
        for payload in self.hooks.read_new() {
            self.meter.follow(&payload);
            self.journal.take(payload);
        }
        if self.journal.notice_count > before {
            self.last_notice = Some(Instant::now());
        }
    }

    fn read_dialog(&self, screen: &Screen) -> (Reading, u64) {
        if self.one_shot || !screen.bracketed_paste {
            return (Reading::Clear("Gemini CLI's interface is not running".into()), 0);
        }
        card::read(&screen.rows, self.journal_if_hooked())
    }

    fn journal_if_hooked(&self) -> Option<&Journal> {
        self.journal.conversation.is_some().then_some(&self.journal)
    }

    fn note_dialog(&mut self, screen: &Screen, card: &Card, occurrence: u64) {
        if self.dialog.as_ref().is_some_and(|open| open.card == *card && open.occurrence == occurrence) {
            return;
        }
        let settings = self.sources.as_ref().map(|sources| Settings::read(sources, &[]));
        let subject = subject::of(&screen.rows, card, self.journal_if_hooked(), self.mode, settings.as_ref());
        self.dialog = Some(OpenDialog { card: card.clone(), occurrence, subject });
    }

    /// Takes down the warnings of its start. Any key does that, and would move the dialog below them in mid-answer.
    async fn take_down_warnings(&mut self) {
        let warnings = |screen: &Screen| screen.rows.iter().filter(|row| row.starts_with('⚠')).count();
        let (before, start) = (warnings(&self.terminal.seen().screen), Some(self.journal.start_count));
        if before == 0 || self.steadied == start || self.terminal.press(LEFT).await.is_err() {
            return;
        }
        self.steadied = start;
        let redrawn = |screen: &Screen| warnings(screen) < before && CursorList::find(&screen.rows).is_some();
        self.terminal.shows(WARNINGS_GONE_WITHIN, redrawn).await;
    }

    /// Says whether Enter only added a blank line. A busy Gemini CLI can take even a late Enter for part of the paste.
    async fn took_enter_as_line_break(&mut self) -> bool {
        let watch = async {
            loop {
                let Ok(screen) = self.terminal.screen().await else { return false };
                if input::read(&screen.rows) != Composer::InUse {
                    return false;
                }
                let in_box = input::find(&screen.rows).is_some_and(|top| screen.cursor_row > top);
                if in_box && screen.rows.get(screen.cursor_row).is_some_and(String::is_empty) {
                    return true;
                }
                tokio::time::sleep(SUBMIT_DUE / 100).await;
            }
        };
        tokio::time::timeout(SUBMIT_DUE, watch).await.unwrap_or(false)
    }
}

#[async_trait]
impl Connection for GeminiConnection {
    async fn view(&mut self) -> View {
        self.catch_up();
        let unsaved = self.mirror.as_ref().and_then(|mirror| {
            let error = mirror.carry_back().err()?;
            Some(format!("what Gemini CLI saved is still in {}: {error}", mirror.home().display()))
        });
        let seen = self.terminal.seen();
        let (screen, doing) = (&seen.screen, doing(&seen.title, &seen.screen));
        let is_loading = self.start.is_loading(screen, self.journal.start_count);
        let (reported, composer) = match doing {
            _ if self.one_shot => (Activity::Working, Composer::Missing),
            Doing::Starting => (Activity::Starting, Composer::InUse),
            Doing::Nothing if is_loading => (Activity::Starting, Composer::InUse),
            Doing::Working => (Activity::Working, Composer::InUse),
            // This becomes Blocked once it has lasted longer than it takes the screen to follow the title.
            Doing::Asking => (Activity::Idle, Composer::Missing),
            Doing::Nothing => (Activity::Idle, input::read(&screen.rows)),
        };
        let activity = self.dialog_watch.correct(reported, screen, composer);
        self.mode = input::mode(&screen.rows).or(self.mode);
        if self.one_shot || doing == Doing::Asking || screen.bracketed_paste && input::find(&screen.rows).is_some() {
            self.health.expect_first_hook();
        }
        let transcript = self.journal.transcript.as_deref();
        View {
            hook_fault: self.health.fault(self.sources.as_ref(), transcript),
            calls_dropped_ms: transcript.and_then(|transcript| self.cancels.calls_dropped_ms(transcript)),
            unknown_dialog: doing == Doing::Nothing && matches!(activity, Some(Activity::Blocked(_))),
            unsettled: activity.is_none() || is_loading || self.health.is_waiting(),
            activity,
            usage: self.meter.usage(),
            model: self.meter.model.clone(),
            upstream_id: self.journal.conversation.clone(),
            note: unsaved,
            ..View::default()
        }
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for GeminiConnection {
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        if self.one_shot {
            return Err(Refusal::bad_request("a one-shot run takes no messages; resume it once it has ended"));
        }
        let screen = self.terminal.screen().await?;
        self.catch_up();
        let doing = doing(&self.terminal.seen().title, &screen);
        let top = match (doing, input::find(&screen.rows)) {
            _ if self.start.is_loading(&screen, self.journal.start_count) => {
                return Ok(Sending::NotYet("it is still loading"));
            }
            (Doing::Starting, _) => return Ok(Sending::NotYet("it is still starting")),
            (Doing::Asking, _) | (_, None) => return Ok(Sending::NotYet("a dialog is open")),
            // Enter would approve it. A new dialog cannot slip in, because its hook waits for this connection.
            (Doing::Working, _) if self.last_notice.is_some_and(|at| at.elapsed() < DIALOG_DUE) => {
                return Ok(Sending::NotYet("a dialog may be about to open"));
            }
            (Doing::Working, _) if self.journal.conversation.is_none() => {
                return Ok(Sending::NotYet("it is working, and no hook says when a dialog opens"));
            }
            _ if input::read(&screen.rows) == Composer::InUse => return Ok(Sending::Draft),
            (_, Some(top)) => top,
        };
        let message = Message::new(text);
        let sending = match self.terminal.type_in_stages(message.stages(top, &screen.rows[top])).await {
            // Enter was not pressed, and the paste left no trace.
            Err(refusal)
                if refusal.code == ErrorCode::PromptChanged
                    && input::read(&self.terminal.seen().screen.rows) == Composer::Empty =>
            {
                Sending::NotYet("it dropped the paste")
            }
            sending => sending?,
        };
        if sending == Sending::Sent && self.took_enter_as_line_break().await {
            self.terminal.type_message(message.submit()).await?;
        }
        Ok(sending)
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.terminal.press(if self.one_shot { "\x03" } else { "\x1b" }).await
    }
}

#[async_trait]
impl ScreenReader for GeminiConnection {
    fn read(&mut self, screen: &Screen) -> Reading {
        self.catch_up();
        let (reading, occurrence) = self.read_dialog(screen);
        match &reading {
            Reading::Dialog(dialog) => self.note_dialog(screen, &dialog.card, occurrence),
            Reading::Clear(_) | Reading::Refused(_) => self.dialog = None,
        }
        reading
    }

    fn subject(&self, _screen: &Screen, _card: &Card) -> Option<Subject> {
        self.dialog.as_ref()?.subject.clone()
    }

    fn occurrence(&self, screen: &Screen) -> u64 {
        self.read_dialog(screen).1
    }

    async fn prepare_for(&mut self, _checked: &CheckedAnswer) -> Result<Pace, Refusal> {
        self.take_down_warnings().await;
        Ok(Pace::AfterMs(DEAF_MS))
    }
}

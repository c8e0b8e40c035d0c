//! The connection to a running Gemini CLI, which joins its screen, its title, its hooks and its transcript.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use sayso_protocol::{Card, CheckedAnswer, ErrorCode, Refusal, holder::Screen};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    arrivals::Arrivals,
    cancels::Cancels,
    card, dialog,
    endings::Endings,
    health::HookHealth,
    hooks,
    input::{self, Mode},
    journal::{self, Journal},
    messages::{self, Mark},
    meter::Meter,
    mirror::Mirror,
    settings::Settings,
    sources::Sources,
    start::StartWatch,
    subject, uploads,
};
use crate::{
    Activity, Connection, Hook, InputBox, Message, Messaging, Places, Reading, Receipt, ScreenReader, Subject,
    Terminal, View, Way,
    screen::{
        composer::{Composer, DialogWatch},
        cursor_list::CursorList,
        reader::Pace,
    },
    transcript::growing_file::JsonLines,
};

/// A dialog may still be on its way for this long after its hook.
const DIALOG_DUE: Duration = Duration::from_secs(5);
/// Gemini CLI's lists forget an Enter that comes within this many milliseconds of a move.
const DEAF_MS: u64 = 80;
/// The left arrow is a harmless key, since it means nothing to a list or to an empty box.
const LEFT: &str = "\x1b[D";
const WARNINGS_GONE_WITHIN: Duration = Duration::from_secs(1);
const BUSY_SIGN: &str = "(esc to cancel";

pub struct GeminiConnection {
    terminal: Terminal,
    places: Places,
    one_shot: bool,
    hooks: JsonLines,
    journal: Journal,
    last_notice: Option<Instant>,
    arrivals: Arrivals,
    meter: Meter,
    mirror: Option<Mirror>,
    sources: Option<Sources>,
    health: HookHealth,
    cancels: Cancels,
    endings: Endings,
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
    pub fn new(terminal: Terminal, places: &Places, one_shot: bool) -> Self {
        let folder = &places.folder;
        let sources = Sources::load(folder);
        Self {
            terminal,
            places: places.clone(),
            one_shot,
            hooks: JsonLines::new(folder.join(hooks::JOURNAL)),
            journal: Journal::default(),
            last_notice: None,
            arrivals: Arrivals::new(Instant::now()),
            meter: Meter::default(),
            mirror: Mirror::find(folder),
            health: HookHealth::new(folder, sources.as_ref()),
            sources,
            cancels: Cancels::default(),
            endings: Endings::default(),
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

    fn doing(&self, screen: &Screen) -> Doing {
        doing(&self.terminal.seen().title, screen)
    }

    fn settings(&self) -> Option<Settings> {
        self.sources.as_ref().map(|sources| Settings::read(sources, &[]))
    }

    /// Says whether a message in mid-turn becomes a hint to the model, of which nothing is recorded.
    fn steers(&self) -> bool {
        self.settings().is_some_and(|settings| *settings.get("/experimental/modelSteering") == true)
    }

    fn journal_if_hooked(&self) -> Option<&Journal> {
        self.journal.conversation.is_some().then_some(&self.journal)
    }

    fn note_dialog(&mut self, screen: &Screen, card: &Card, occurrence: u64) {
        if self.dialog.as_ref().is_some_and(|open| open.card == *card && open.occurrence == occurrence) {
            return;
        }
        // An announcement alone can change the occurrence, so only another card shows that a dialog was drawn.
        let shown = dialog::find(&screen.rows).ok().filter(|_| self.dialog.as_ref().is_none_or(|it| it.card != *card));
        if let Some(notice) = shown.and_then(|shown| card::notice(&shown, &self.journal)) {
            self.arrivals.mark_drawn(notice, Instant::now());
        }
        let subject = subject::of(&screen.rows, card, self.journal_if_hooked(), self.mode, self.settings().as_ref());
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
        let mut call_ends = Vec::new();
        let usage = self.meter.usage(|message| call_ends.extend(self.endings.take(message, &self.journal)));
        View {
            hook_fault: self.health.fault(self.sources.as_ref(), transcript),
            calls_dropped_ms: transcript.and_then(|transcript| self.cancels.calls_dropped_ms(transcript)),
            unknown_dialog: doing == Doing::Nothing && matches!(activity, Some(Activity::Blocked(_))),
            unsettled: activity.is_none() || is_loading || self.health.is_waiting(),
            activity,
            usage,
            call_ends,
            model: self.meter.model.clone(),
            upstream_id: self.journal.conversation.clone(),
            note: unsaved,
            ..View::default()
        }
    }

    fn take_hook(&mut self, Hook { mut call, .. }: Hook) {
        if journal::announces_dialog(&call.payload) {
            self.arrivals.announce(call.payload["details"].take(), Instant::now());
        }
    }

    fn reread(&mut self, _key: &str) {
        self.dialog = None;
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for GeminiConnection {
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        // A transcript lies in `chats`, in Gemini CLI's folder for the project.
        let own_folder = self.journal.transcript.as_deref().and_then(|transcript| transcript.ancestors().nth(2));
        let noted = own_folder.map(|own| uploads::with_notes(text, &self.places.folder.join("uploads"), own));
        Ok(messages::wrap(noted.as_deref().unwrap_or(text), &self.places.cwd))
    }

    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        messages::wrap_command(text, self.settings().as_ref())
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        if self.one_shot {
            return Err(Refusal::bad_request("a one-shot run takes no messages; resume it once it has ended"));
        }
        self.catch_up();
        Ok(Way::NotYet(match (self.doing(screen), input::find(&screen.rows)) {
            _ if self.start.is_loading(screen, self.journal.start_count) => "it is still loading",
            (Doing::Starting, _) => "it is still starting",
            (Doing::Asking, _) | (_, None) => "a dialog is open",
            (Doing::Working, _) if message.is_command => "it takes a command only between turns",
            // Enter would approve it. A new dialog cannot slip in, because its hook waits for this connection.
            (Doing::Working, _) if self.last_notice.is_some_and(|at| at.elapsed() < DIALOG_DUE) => {
                "a dialog may be about to open"
            }
            (Doing::Working, _) if self.journal.conversation.is_none() => {
                "it is working, and no hook says when a dialog opens"
            }
            (Doing::Working, _) if messages::is_queue_full(screen) || self.steers() => "it is working",
            _ => return Ok(Way::Typed(messages::typing(message))),
        }))
    }

    async fn mark(&mut self, message: &Message) -> Value {
        let journal = self.places.folder.join(hooks::JOURNAL);
        let files = self.journal.transcript.clone().filter(|_| !message.is_command).map(|it| [journal, it]);
        let screen = self.terminal.seen().screen.clone();
        json!(Mark::new(files.into_iter().flatten(), self.doing(&screen) == Doing::Working))
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        let (mark, screen) = (Mark::deserialize(mark).unwrap_or_default(), self.terminal.seen().screen.clone());
        match () {
            () if !mark.has_records() => Receipt::NotKept,
            () if mark.is_followed_by(message) => Receipt::Taken,
            () if input::read(&screen.rows) == Composer::InUse => Receipt::Missing,
            // Its queue outlasts an interrupt.
            () if messages::is_queued(message, &screen) => Receipt::Taken,
            // A dialog hides the queue.
            () if mark.in_mid_turn && self.doing(&screen) == Doing::Asking => Receipt::Held,
            () => Receipt::Missing,
        }
    }

    fn may_be_queued(&mut self, message: &Message, mark: &Value) -> bool {
        Mark::deserialize(mark).is_ok_and(|mark| mark.has_records() && !mark.is_followed_by(message))
    }

    fn has_lost(&mut self, message: &Message, mark: &Value, has_exited: bool) -> bool {
        has_exited && self.may_be_queued(message, mark)
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        match (input::read(&screen.rows), input::find(&screen.rows)) {
            (Composer::Empty, Some(top)) => InputBox::Empty(top..top + 1),
            (Composer::InUse, Some(top)) => InputBox::Filled(top..screen.cursor_row.max(top) + 1),
            _ => InputBox::Missing,
        }
    }

    /// Ctrl+C would also end the turn.
    fn clearing_keys(&self, _screen: &Screen) -> String {
        "\x15\x7f".repeat(messages::MAX_SHOWN_LINES)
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

    fn may_be_replaced(&self) -> bool {
        self.arrivals.unsettled_for(Instant::now()).is_some()
    }

    async fn prepare_for(&mut self, _checked: &CheckedAnswer) -> Result<Pace, Refusal> {
        self.take_down_warnings().await;
        if self.arrivals.may_have_stalled() {
            self.arrivals.mark_probed(Instant::now());
            self.terminal.see_running(LEFT, DEAF_MS).await?;
            self.arrivals.mark_heard(Instant::now());
        }
        if self.may_be_replaced() {
            let why = "Gemini CLI had stalled and may show another dialog, so nothing was sent";
            return Err(Refusal::new(ErrorCode::PromptChanged, why));
        }
        Ok(Pace::AfterMs(DEAF_MS))
    }
}

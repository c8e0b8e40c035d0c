//! The connection to a running Copilot CLI, which joins its screen and the transcripts of its conversations.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{Ask, Card, CheckedAnswer, Refusal, holder::Screen};
use sayso_system::clock::{monotonic_ms, unix_ms};
use serde_json::{Value, json};

use super::{
    card, dialog,
    events::{Events, Request},
    form, hooks,
    lag::{Doubt, LAG_MS, Lag, Sight},
    messages,
};
use crate::{
    Activity, Connection, Hook, InputBox, Message, Messaging, Places, Reading, Receipt, ScreenReader, Spending,
    Subject, Terminal, Typing, View, Way,
    screen::{
        composer::{self, Composer, DialogWatch},
        reader::Pace,
    },
    transcript::{followed::Followed, growing_file::JsonLines},
};

/// The transcript may be this far behind the screen and the hooks.
const LAG: Duration = Duration::from_millis(LAG_MS);
/// After its launch, it may take this long to draw its input box or a dialog.
const DRAWN_WITHIN_MS: i64 = 60_000;
/// It takes a few tenths of a second to take an answered dialog down, and longer on a busy machine.
const KEY_LAG_MS: u64 = 2700;
/// The input box grows to fewer lines than this.
const MAX_SHOWN_LINES: usize = 16;
const NO_HOOKS: &str = "Copilot CLI does not run sayso's hooks";

pub struct CopilotConnection {
    terminal: Terminal,
    places: Places,
    one_shot: bool,
    launched_ms: i64,
    followed: Followed,
    /// One for each of the followed paths. Those that the user has switched away from may still be at work.
    conversations: Vec<(JsonLines, Events)>,
    /// The subject of the dialog last read, by its request's number. It is worked out once, since that reads files.
    dialog: Option<(u64, Option<Subject>)>,
    lag: Lag,
    dialog_watch: DialogWatch,
    last_hook: Option<Instant>,
    /// What the last view gave as the activity, and since when that is so.
    shown: (Option<Activity>, Instant),
}

/// Gives the rows of the input box, and what the line below it says is going on.
pub fn read_box(screen: &Screen) -> (InputBox, Activity) {
    let mut rules = (0..screen.rows.len()).rev().filter(|&at| screen.rows[at].starts_with("──"));
    let (bottom, top) = (rules.next().unwrap_or(0), rules.next().unwrap_or(0));
    let input = match composer::read(screen, '❯') {
        // A box below a form takes the answer to its question.
        _ if form::find(&screen.rows).is_some() => return (InputBox::Missing, Activity::Idle),
        Composer::Empty => InputBox::Empty(top + 1..bottom),
        Composer::InUse => InputBox::Filled(top + 1..bottom),
        Composer::Missing => return (InputBox::Missing, Activity::Idle),
    };
    let status =
        screen.rows.iter().skip(bottom + 1).find_map(|row| row.trim_start().strip_prefix(['○', '◎', '◉', '●']));
    let activity = match status.map(str::trim_start) {
        Some(status) if status.starts_with("Loading") => Activity::Starting,
        // The turn is over, and a server that it started may run for ever.
        Some(status) if status.starts_with("Waiting for background shells") => Activity::Idle,
        Some(_) => Activity::Working,
        None => Activity::Idle,
    };
    (input, activity)
}

impl CopilotConnection {
    pub fn new(terminal: Terminal, places: &Places, one_shot: bool) -> Self {
        Self {
            terminal,
            places: places.clone(),
            one_shot,
            launched_ms: hooks::launched_ms(&places.folder),
            followed: Followed::new(&places.folder),
            conversations: Vec::new(),
            dialog: None,
            lag: Lag::default(),
            dialog_watch: DialogWatch::default(),
            last_hook: None,
            shown: (None, Instant::now()),
        }
    }

    fn catch_up(&mut self) {
        self.followed.catch_up();
        let new = self.followed.paths().iter().skip(self.conversations.len());
        self.conversations.extend(new.map(|path| (JsonLines::new(path.clone()), Events::default())));
        for (lines, events) in &mut self.conversations {
            if lines.restart_if_replaced() {
                events.forget_what_is_under_way();
            }
            for event in lines.read_new() {
                events.take(&event, self.launched_ms);
                if !self.followed.is_earlier(&event) {
                    events.meter(&event);
                }
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = &Events> {
        self.conversations.iter().map(|(_, events)| events)
    }

    /// Gives the conversation that had the last prompt.
    fn current(&self) -> Option<&Events> {
        let latest = self.followed.latest()?;
        self.conversations.iter().find(|(lines, _)| lines.path == latest).map(|(_, events)| events)
    }

    fn activity(&self, screen: &Screen) -> (InputBox, Activity) {
        let is_early = self.all().all(|events| events.said.values().all(|it| it.at < self.launched_ms))
            && unix_ms() - self.launched_ms < DRAWN_WITHIN_MS;
        match read_box(screen) {
            _ if self.one_shot => (InputBox::Missing, Activity::Working),
            (InputBox::Missing, _) if is_early && !screen.rows.iter().any(|row| row.contains("──")) => {
                (InputBox::Missing, Activity::Starting)
            }
            read => read,
        }
    }

    fn has_missed_a_prompt(&self) -> bool {
        let said = self.all().flat_map(|events| events.said.values());
        hooks::missed_one_of(&self.places.folder, said.filter(|it| it.is_prompt).map(|it| it.at))
    }

    fn hook_fault(&self) -> Option<String> {
        let moved_to = self.current().and_then(|events| events.cwd.as_str()).map(Path::new);
        let turned_off = hooks::why_turned_off(&self.places, moved_to).map(|why| format!("{NO_HOOKS}, because {why}"));
        turned_off.or_else(|| self.has_missed_a_prompt().then(|| NO_HOOKS.into()))
    }

    fn is_closed(&self, request: u64) -> bool {
        self.all().any(|events| events.answers.contains_key(&request))
    }

    /// Says whether a key was just pressed at the desk while this request was open, with no answer recorded since.
    fn may_be_answered(&self, request: &Request, screen: &Screen) -> bool {
        let age = screen.last_answer_key_ms.map(|key| monotonic_ms().saturating_sub(key)).filter(|age| *age < LAG_MS);
        let key_at = age.map(|age| unix_ms() - age as i64);
        key_at.is_some_and(|key_at| request.at <= key_at && self.all().all(|events| events.answered_at < key_at))
    }

    /// The mark is the time at which the message went.
    fn has_recorded(&mut self, message: &Message, mark: &Value) -> bool {
        self.catch_up();
        let mut said = self.all().flat_map(|events| events.said.values());
        said.any(|it| Some(it.at) >= mark.as_i64() && it.holds(&message.wrapped))
    }
}

#[async_trait]
impl Connection for CopilotConnection {
    async fn view(&mut self) -> View {
        // The clocks are read first. A prompt is noted before the hooks of its turn start, so none can be missed.
        let (now_ms, unix_now_ms) = (monotonic_ms(), unix_ms());
        self.catch_up();
        let screen = self.terminal.seen().screen.clone();
        let (input, reported) = self.activity(&screen);
        // The reader says whether an approval blocks, since sayso may be answering one after another.
        let is_approval = dialog::find(&screen.rows).is_some();
        let reported = if is_approval { Activity::Working } else { reported };
        let is_covered = input == InputBox::Missing && reported != Activity::Starting;
        let composer = if is_covered { Composer::Missing } else { Composer::InUse };
        let activity = self.dialog_watch.correct(reported, &screen, composer);
        if self.shown.0 != activity {
            self.shown = (activity.clone(), Instant::now());
        }
        let call_ends = self.conversations.iter_mut().flat_map(|(_, events)| events.call_ends.drain(..)).collect();
        let (current, is_asking) = (self.current(), self.all().any(|events| !events.requests.is_empty()));
        let mut usage = Spending { context: current.and_then(|it| it.context), ..Spending::default() };
        self.all().flat_map(|events| events.steps.values()).for_each(|step| step.clone().add_to(&mut usage));
        // The hooks of a cancelled step run on, and those of its other calls still start, until the next turn.
        let prompted = hooks::prompted_ms(&self.places.folder);
        let dropped = |(at, next): (i64, Option<i64>)| {
            let until = next.into_iter().chain(Some(prompted).filter(|prompted| *prompted > at)).min();
            now_ms.checked_sub(until.map_or(0, |until| unix_now_ms.saturating_sub(until).max(0).unsigned_abs()))
        };
        let is_unrecorded = is_approval && self.dialog.as_ref().is_none_or(|(number, _)| self.is_closed(*number));
        View {
            unknown_dialog: matches!(activity, Some(Activity::Blocked(_))) && !is_asking && !is_approval,
            unsettled: activity.is_none() || is_unrecorded || self.shown.1.elapsed() < LAG,
            activity,
            usage,
            call_ends,
            asks_in_stages: true,
            calls_dropped_ms: current.and_then(|it| it.calls_cancelled).and_then(dropped),
            hook_fault: self.hook_fault(),
            model: current.and_then(|it| it.model.clone()),
            upstream_id: self.followed.latest().and_then(|it| Some(it.parent()?.file_name()?.to_str()?.into())),
            ..View::default()
        }
    }

    fn take_hook(&mut self, _hook: Hook) {
        self.last_hook = Some(Instant::now());
    }

    /// A step's usage is written before its calls.
    fn usage_includes(&self, payload: &Value) -> bool {
        self.all().any(|events| events.is_calling(&payload["input"]["toolName"]))
    }

    fn reread(&mut self, _key: &str) {
        self.dialog = None;
    }

    async fn desk_answer(&mut self, _ask: &Ask, memo: &Value) -> Option<bool> {
        let number = memo["occurrence"].as_u64()?;
        self.all().find_map(|events| events.answers.get(&number).copied())
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for CopilotConnection {
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        messages::wrap(text, &self.places.cwd)
    }

    /// The space closes the list of completions, in which Enter would pick another command.
    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(format!("{text} "))
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        if self.one_shot {
            return Err(Refusal::bad_request("a one-shot run takes no messages; resume it once it has ended"));
        }
        self.catch_up();
        let is_calling = self.last_hook.is_some_and(|at| at.elapsed() < LAG) || self.hook_fault().is_some();
        Ok(Way::NotYet(match self.activity(screen).1 {
            Activity::Starting => "it is still starting",
            Activity::Working if message.is_command => "it takes a command only between turns",
            // Enter would approve it. A new call cannot slip in, because its hook waits for this connection.
            Activity::Working if is_calling || self.all().any(Events::may_open_a_dialog) => {
                "a call is under way, and may open a dialog"
            }
            _ => return Ok(Way::Typed(Typing::paste(&message.wrapped))),
        }))
    }

    async fn mark(&mut self, _message: &Message) -> Value {
        json!(unix_ms())
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        let screen = self.terminal.seen().screen.clone();
        match self.activity(&screen) {
            _ if message.is_command => Receipt::NotKept,
            _ if self.has_recorded(message, mark) => Receipt::Taken,
            (InputBox::Empty(_), Activity::Working) if messages::shows_pending(&screen.rows, &message.wrapped) => {
                Receipt::Taken
            }
            _ => Receipt::Missing,
        }
    }

    fn may_be_queued(&mut self, message: &Message, mark: &Value) -> bool {
        !self.has_recorded(message, mark)
    }

    /// Cancelling a turn throws its waiting messages away.
    fn has_lost(&mut self, message: &Message, mark: &Value, has_exited: bool) -> bool {
        let is_missing = self.may_be_queued(message, mark);
        let since_mark = mark.as_i64().unwrap_or(i64::MAX)..unix_ms() - LAG.as_millis() as i64;
        is_missing
            && (has_exited || self.current().and_then(|it| it.cancelled).is_some_and(|at| since_mark.contains(&at)))
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        read_box(screen).0
    }

    fn clearing_keys(&self, _screen: &Screen) -> String {
        "\x15\x7f".repeat(MAX_SHOWN_LINES)
    }

    /// Esc would wait for a held hook, and would put an unanswered prompt back into the box.
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.terminal.press("\x03").await
    }
}

#[async_trait]
impl ScreenReader for CopilotConnection {
    fn read(&mut self, screen: &Screen) -> Reading {
        self.catch_up();
        let (known, mut lag) = (self.dialog.take(), std::mem::take(&mut self.lag));
        let rows: &[String] = if self.one_shot { &[] } else { &screen.rows };
        let open: Vec<_> = self.all().flat_map(|events| &events.requests).collect();
        let ((reading, request), shown) = (card::read(rows, &open), dialog::find(rows));
        let sight = shown.as_ref().map(|shown| Sight {
            text: &shown.text,
            request: request.map(|it| it.number),
            may_be_answered: request.is_some_and(|it| self.may_be_answered(it, screen)),
        });
        let doubt = lag.doubt(monotonic_ms(), sight, |number| self.is_closed(number));
        self.dialog = request
            .filter(|_| doubt != Some(Doubt::Unpaired))
            .map(|it| known.filter(|known| known.0 == it.number).unwrap_or_else(|| (it.number, card::subject(it))));
        self.lag = lag;
        // After a view of an unknown dialog, an approval that is not refused would get a generic card.
        let was_unknown = matches!(self.shown.0, Some(Activity::Blocked(_)));
        let why = "its dialog and its transcript do not agree yet";
        match doubt {
            Some(Doubt::Unpaired) if !was_unknown => Reading::Clear(why.into()),
            Some(_) => Reading::Refused(why.into()),
            None if shown.is_none() => form::read(rows).unwrap_or(reading),
            None => reading,
        }
    }

    async fn prepare_for(&mut self, _checked: &CheckedAnswer) -> Result<Pace, Refusal> {
        self.lag.note_answer();
        Ok(Pace::AtOnce)
    }

    fn subject(&self, _screen: &Screen, _card: &Card) -> Option<Subject> {
        self.dialog.as_ref()?.1.clone()
    }

    fn key_lag_ms(&self) -> u64 {
        KEY_LAG_MS
    }

    fn occurrence(&self, _screen: &Screen) -> u64 {
        self.dialog.as_ref().map_or(0, |(number, _)| *number)
    }
}

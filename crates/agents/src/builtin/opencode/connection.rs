use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{CheckedAnswer, holder::Screen, option};
use serde_json::Value;
use tokio::time::sleep;

use super::{
    card, composer,
    files::Files,
    journal::{Asked, Journal, Known},
    lock::NO_PLUGIN,
    messaging::Appended,
    server::{News, Server},
    sweeps,
};
use crate::{
    Activity, Approvals, Connection, Fate, Record, Request, Sweep, Terminal, View,
    screen::composer::{Composer, DialogWatch},
};

const RETRY_EVERY: Duration = Duration::from_millis(200);
/// A server that is starting, or busy, may keep silent for this long.
const SILENCE_PATIENCE: Duration = Duration::from_secs(15);
/// A prompt may take this long to begin its turn, because the first one loads a great deal.
pub const TURN_PATIENCE: Duration = Duration::from_secs(15);
/// Its first frames may lack the input box, and stay up while it loads.
const FIRST_FRAMES: Duration = Duration::from_secs(4);
/// With --yolo the interface approves by itself, unless that was turned off at the desk.
const SELF_APPROVAL_WAIT: Duration = Duration::from_secs(3);

pub struct OpenCodeConnection {
    pub(super) terminal: Terminal,
    files: Files,
    pub(super) journal: Journal,
    server: Option<(Server, News)>,
    /// When the interface was first seen drawn.
    pub(super) drawn_at: Option<Instant>,
    pub(super) silent_since: Option<Instant>,
    pub(super) appended: Option<Appended>,
    /// Those of the last view, which are all that the cards name.
    sweeps: Vec<Sweep>,
    approves_itself: bool,
    lacks_plugin: bool,
    /// The fate of each request that sayso's own replies closed.
    caused: HashMap<String, Fate>,
    dialog_watch: DialogWatch,
}

impl OpenCodeConnection {
    pub fn new(terminal: Terminal, files: Files, approves_itself: bool) -> Self {
        Self {
            terminal,
            journal: Journal::at(files.journal()),
            files,
            server: None,
            drawn_at: None,
            silent_since: None,
            appended: None,
            sweeps: Vec::new(),
            approves_itself,
            lacks_plugin: false,
            caused: HashMap::new(),
            dialog_watch: DialogWatch::default(),
        }
    }

    /// Gives the server while OpenCode runs. After that, its port may be anybody's.
    pub(super) fn server(&self) -> Option<Server> {
        self.server.as_ref().filter(|_| self.terminal.end().is_none()).map(|(server, _)| server.clone())
    }

    /// Returns whether the server is heard.
    fn listen(&mut self) -> bool {
        if self.server.is_none() && self.terminal.end().is_none() {
            let server = self.files.access().and_then(|(port, password)| Server::new(port, password).ok());
            self.server = server.map(|server| (server.clone(), server.news()));
        }
        self.server.as_mut().is_some_and(|(_, news)| *news.heard.borrow_and_update())
    }

    fn awaits_self_approval(&self, asked: &Asked) -> bool {
        self.approves_itself && !card::is_question(asked.request()) && asked.at.elapsed() < SELF_APPROVAL_WAIT
    }

    fn activity(&mut self, screen: &Screen, heard: bool) -> Option<Activity> {
        // What it shows while it loads has neither the logo nor a box.
        if screen.rows.iter().any(|row| row.contains(['┃', '█'])) {
            self.drawn_at.get_or_insert_with(Instant::now);
        }
        let Some(drawn_at) = self.drawn_at else { return Some(Activity::Starting) };
        self.silent_since = (!heard).then(|| self.silent_since.unwrap_or_else(Instant::now));
        if let Some(since) = self.silent_since {
            let why = "its server cannot be reached, so only the terminal can answer it";
            return (since.elapsed() > SILENCE_PATIENCE).then(|| Activity::Blocked(why.into()));
        }
        let known = &self.journal.known;
        if known.open().any(|asked| asked.shown().is_some()) {
            return Some(Activity::Working);
        }
        // It draws nothing on the way from its first page to a new conversation.
        let is_opening =
            (known.turn_due.is_some() || !known.busy.is_empty()) && screen.rows.iter().all(String::is_empty);
        let composer = if is_opening { Composer::Empty } else { composer::read(screen) };
        // A menu holds the input in mid-turn as well, and so does a request that has no card.
        match self.dialog_watch.correct(Activity::Idle, screen, composer)? {
            Activity::Idle if !known.busy.is_empty() => Some(Activity::Working),
            Activity::Idle if known.turn_due.is_some_and(|at| at.max(drawn_at).elapsed() < TURN_PATIENCE) => None,
            Activity::Blocked(_) if drawn_at.elapsed() < FIRST_FRAMES => None,
            activity => Some(activity),
        }
    }

    pub(super) async fn reject_all(&mut self, server: &Server) {
        let unanswered = &self.journal.catch_up().unanswered;
        let mut rejected = Vec::new();
        for asked in unanswered {
            let Some((route, body)) = card::reply(asked.request(), &CheckedAnswer::Deny { message: None }) else {
                continue;
            };
            if server.post(&route, &body).await.is_ok() {
                let is_gone = |it: &&Asked| it.key == asked.key || sweeps::would_refuse(asked.request(), it.request());
                rejected.extend(unanswered.iter().filter(is_gone).map(|it| (it.key.clone(), Fate::Withdrawn)));
            }
        }
        self.caused.extend(rejected);
    }
}

/// Gives the other open requests that this option of a request would settle too.
fn swept_by(known: &Known, asked: &Asked, option: &str) -> Vec<Sweep> {
    let is_swept = |other: &&Asked| match option {
        option::SESSION => known.grants.would_release(asked.request(), other.request()),
        option::DENY => sweeps::would_refuse(asked.request(), other.request()),
        _ => false,
    };
    let sweep = |other: &Asked| Sweep { key: asked.key.clone(), option: option.into(), other: other.key.clone() };
    known.open().filter(is_swept).map(sweep).collect()
}

#[async_trait]
impl Connection for OpenCodeConnection {
    async fn changed(&mut self) {
        match &mut self.server {
            Some((_, news)) => drop(news.heard.changed().await),
            None => sleep(RETRY_EVERY).await,
        }
    }

    async fn view(&mut self) -> View {
        let heard = self.listen();
        let screen = self.terminal.seen().screen.clone();
        self.journal.catch_up();
        // The interface draws its input box only after the server has loaded its plugins.
        let drawn = composer::read(&screen) != Composer::Missing;
        self.lacks_plugin = self.journal.known.awaits_plugin && (self.lacks_plugin || drawn);
        if self.lacks_plugin {
            let activity = Some(Activity::Blocked(format!("{NO_PLUGIN}, so it can take no message")));
            return View { activity, hook_fault: Some(NO_PLUGIN.into()), ..self.journal.known.view() };
        }
        let activity = self.activity(&screen, heard);
        let view = self.journal.known.view();
        let known = &self.journal.known;
        let (held, due): (Vec<_>, Vec<_>) = known.open().partition(|asked| self.awaits_self_approval(asked));
        let requests: Vec<Request> = due.iter().copied().filter_map(Asked::shown).cloned().collect();
        let options = due.iter().flat_map(|asked| [option::SESSION, option::DENY].map(|it| (asked, it)));
        let sweeps = options.flat_map(|(asked, option)| swept_by(known, asked, option));
        let has_card = |key: &String| requests.iter().any(|request| request.key == *key);
        self.sweeps = sweeps.filter(|sweep| has_card(&sweep.key) && has_card(&sweep.other)).collect();
        let unsettled = activity.is_none() || !held.is_empty();
        View { unsettled, activity, requests, sweeps: self.sweeps.clone(), ..view }
    }

    fn reread(&mut self, key: &str) {
        self.journal.known.unanswered.iter_mut().filter(|asked| asked.key == key).for_each(Asked::reread);
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }
}

#[async_trait]
impl Approvals for OpenCodeConnection {
    async fn fate(&mut self, key: &str, _memo: &Value) -> Fate {
        let known = self.journal.catch_up();
        match (self.caused.get(key), known.closed.get(key)) {
            (Some(fate), _) => *fate,
            (_, Some(record)) => Fate::Closed(*record),
            _ if known.open().any(|asked| asked.key == key) => Fate::Unknown,
            _ => Fate::Withdrawn,
        }
    }

    /// The server takes one reply to a request and refuses the rest, so its status tells who won.
    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        let Some(server) = self.server() else { return false };
        let known = self.journal.catch_up();
        let Some(asked) = known.open().find(|asked| asked.key == key) else { return false };
        let Some((route, body)) = card::reply(asked.request(), checked) else { return false };
        let released = matches!(checked, CheckedAnswer::Session).then(|| swept_by(known, asked, option::SESSION));
        let released = released.unwrap_or_default();
        if !released.iter().all(|sweep| self.sweeps.contains(sweep)) {
            return false;
        }
        if let Err(error) = server.post(&route, &body).await {
            // After any other failure it may have arrived, and the journal will tell.
            return !error.is_status() && !error.is_connect();
        }
        self.caused.insert(key.into(), Fate::Closed(Record::DecidedByHook { accepted: !checked.denies() }));
        let known = self.journal.catch_up();
        let swept = released.into_iter().map(|sweep| sweep.other).filter(|other| known.closed.contains_key(other));
        self.caused.extend(swept.map(|other| (other, Fate::Closed(Record::Swept { accepted: true }))));
        true
    }

    fn forget(&mut self, key: &str) {
        self.journal.known.unanswered.iter_mut().filter(|asked| asked.key == key).for_each(|asked| asked.open = false);
        self.caused.remove(key);
    }
}

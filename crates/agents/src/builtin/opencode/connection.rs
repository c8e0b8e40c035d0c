use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{
    CheckedAnswer, ErrorCode, Refusal,
    holder::{Expect, GuardedKeys, Screen},
};
use sayso_system::clock::monotonic_ms;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    card, composer,
    files::Files,
    journal::{Asked, Journal, Known},
    lock::NO_PLUGIN,
    server::{News, Server},
};
use crate::{
    Activity, Approvals, Connection, Fate, Lease, Messaging, Record, Sending, Terminal, View,
    screen::composer::{Composer, DialogWatch},
};

const RETRY_EVERY: Duration = Duration::from_millis(200);
/// A server that is starting, or busy, may keep silent for this long.
const SILENCE_PATIENCE: Duration = Duration::from_secs(15);
/// A prompt may take this long to begin its turn, because the first one loads a great deal.
const TURN_PATIENCE: Duration = Duration::from_secs(15);
/// Its first frames may lack the input box, and stay up while it loads.
const FIRST_FRAMES: Duration = Duration::from_secs(4);
/// A desk key may take this long to show as a draft.
const ECHO_LAG_MS: u64 = 1000;
const RECEIPT_EVERY: Duration = Duration::from_millis(20);
/// With --yolo the interface approves by itself, unless that was turned off at the desk.
const SELF_APPROVAL_WAIT: Duration = Duration::from_secs(3);

pub struct OpenCodeConnection {
    terminal: Terminal,
    files: Files,
    journal: Journal,
    server: Option<(Server, News)>,
    /// When the interface was first seen drawn.
    drawn_at: Option<Instant>,
    silent_since: Option<Instant>,
    last_key_ms: Option<u64>,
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
            last_key_ms: None,
            approves_itself,
            lacks_plugin: false,
            caused: HashMap::new(),
            dialog_watch: DialogWatch::default(),
        }
    }

    /// Gives the server while OpenCode runs. After that, its port may be anybody's.
    fn server(&self) -> Option<Server> {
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

    /// Has the interface submit a message, so that it goes to the conversation, the agent and the model that the desk
    /// shows. No key is pressed, so a dialog that opens meanwhile is not answered.
    async fn submit(&mut self, server: &Server, text: &str, lease: Lease) -> Result<Sending, Refusal> {
        let screen = self.terminal.screen().await?;
        if let Some(held_up) = hindrance(&screen) {
            return Ok(held_up);
        }
        // A last word that starts with @ would open a list of files.
        let completes = text.rsplit(char::is_whitespace).next().is_some_and(|word| word.starts_with('@'));
        let text = if completes { format!("{text} ") } else { text.into() };
        let messages = self.journal.catch_up().messages;
        let half_sent = |_| {
            Refusal::new(
                ErrorCode::Timeout,
                "OpenCode did not answer, so the message may be in its input box; look before you send again",
            )
        };
        server.post("/tui/append-prompt", &json!({"text": text})).await.map_err(half_sent)?;
        if is_slash_command(&text) {
            return self.choose_command(&screen, lease).await;
        }
        server.post("/tui/submit-prompt", &json!({})).await.map_err(half_sent)?;
        self.receipt(|known, screen| known.messages > messages && !composer::shows_no_conversation(screen)).await
    }

    /// The interface runs its own commands only from the list that it opens for them, and only on Enter.
    async fn choose_command(&mut self, before: &Screen, lease: Lease) -> Result<Sending, Refusal> {
        self.receipt(|_, screen| composer::read(screen) == Composer::InUse).await?;
        let screen = self.terminal.screen().await?;
        let expect = vec![
            Expect::AgentInForeground,
            Expect::LastAnswerKey { at_ms: before.last_answer_key_ms },
            Expect::TypedRow { text: screen.typed_row, cursor_column: screen.cursor_column },
        ];
        // The write takes a lease of its own.
        drop(lease);
        if self.terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: "\r".into() }).await? != Sending::Sent
        {
            return Err(Refusal::agent_blocked("the screen changed, so the command is typed but not submitted"));
        }
        self.receipt(|_, screen| composer::read(screen) != Composer::InUse).await
    }

    async fn receipt(&mut self, taken: impl Fn(&Known, &Screen) -> bool + Send) -> Result<Sending, Refusal> {
        let deadline = Instant::now() + TURN_PATIENCE;
        while Instant::now() < deadline && self.terminal.end().is_none() {
            if taken(self.journal.catch_up(), &self.terminal.seen().screen) {
                return Ok(Sending::Sent);
            }
            sleep(RECEIPT_EVERY).await;
        }
        let why = "OpenCode did not say that it took the message, which may be in its input box; attach to look";
        Err(Refusal::new(ErrorCode::Timeout, why))
    }

    async fn reject_all(&mut self, server: &Server) {
        for asked in &self.journal.catch_up().unanswered {
            let Some((route, body)) = card::reply(asked.request(), &CheckedAnswer::Deny { message: None }) else {
                continue;
            };
            if server.post(&route, &body).await.is_ok() {
                self.caused.insert(asked.key.clone(), Fate::Withdrawn);
            }
        }
    }
}

fn hindrance(screen: &Screen) -> Option<Sending> {
    match composer::read(screen) {
        Composer::Empty => None,
        Composer::InUse => Some(Sending::Draft),
        Composer::Missing => Some(Sending::NotYet("a dialog is open")),
    }
}

fn typing(last_key_ms: Option<u64>) -> Option<Sending> {
    let recent = last_key_ms.is_some_and(|at| monotonic_ms() < at + ECHO_LAG_MS);
    recent.then_some(Sending::NotYet("keys are being pressed at the desk"))
}

fn is_slash_command(text: &str) -> bool {
    text.strip_prefix('/').is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c)))
}

fn unreachable_server(error: reqwest::Error) -> Refusal {
    Refusal::new(ErrorCode::Timeout, format!("OpenCode's server does not answer; is it stopped? ({error})"))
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
        let known = &self.journal.known;
        let (held, due): (Vec<_>, Vec<_>) = known.open().partition(|asked| self.awaits_self_approval(asked));
        View {
            unsettled: activity.is_none() || !held.is_empty(),
            activity,
            requests: due.into_iter().filter_map(Asked::shown).cloned().collect(),
            ..known.view()
        }
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for OpenCodeConnection {
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        let (Some(server), Some(_), None) = (self.server(), self.drawn_at, self.silent_since) else {
            return Ok(Sending::NotYet("it is still starting"));
        };
        let known = self.journal.catch_up();
        if known.open().next().is_some() {
            return Ok(Sending::NotYet("a dialog is open"));
        }
        let turn_due = known.turn_due.is_some_and(|at| at.elapsed() < TURN_PATIENCE);
        if is_slash_command(text) && (turn_due || !known.busy.is_empty()) {
            return Ok(Sending::NotYet("a command needs Enter, which in mid-turn could answer a dialog"));
        }
        // A lease drops desk keys, so it is not taken for an attempt that must fail.
        if let Some(held_up) = hindrance(&self.terminal.seen().screen).or_else(|| typing(self.last_key_ms)) {
            return Ok(held_up);
        }
        let lease = self.terminal.lease().await?;
        self.last_key_ms = lease.last_key_ms;
        match typing(self.last_key_ms) {
            Some(held_up) => Ok(held_up),
            None => self.submit(&server, text, lease).await,
        }
    }

    /// An abort leaves its turn's dialogs drawn, so they are rejected before it, and again if one slipped in.
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        let server = self.server().ok_or_else(Refusal::not_running)?;
        self.reject_all(&server).await;
        for id in &self.journal.catch_up().busy {
            server.post(&format!("/session/{id}/abort"), &json!({})).await.map_err(unreachable_server)?;
        }
        self.reject_all(&server).await;
        Ok(())
    }
}

#[async_trait]
impl Approvals for OpenCodeConnection {
    async fn fate(&mut self, key: &str, _memo: &Value) -> Fate {
        let known = self.journal.catch_up();
        match (self.caused.get(key), known.closed.get(key)) {
            (Some(fate), _) => *fate,
            (_, Some(&accepted)) => Fate::Closed(Record::Decided { accepted }),
            _ if known.open().any(|asked| asked.key == key) => Fate::Unknown,
            _ => Fate::Withdrawn,
        }
    }

    /// The server takes one reply to a request and refuses the rest, so its status tells who won.
    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        let Some(server) = self.server() else { return false };
        let known = self.journal.catch_up();
        let Some(request) = known.open().find(|asked| asked.key == key).map(Asked::request) else { return false };
        let Some((route, body)) = card::reply(request, checked) else { return false };
        let beside = known.open().filter(|it| it.key != key && it.request()["sessionID"] == request["sessionID"]);
        let mut beside: Vec<_> = beside.map(|it| it.key.clone()).collect();
        if let Err(error) = server.post(&route, &body).await {
            // After any other failure it may have arrived, and the journal will tell.
            return !error.is_status() && !error.is_connect();
        }
        self.caused.insert(key.into(), Fate::Closed(Record::DecidedByHook { accepted: !checked.denies() }));
        // A denial or a wider grant also closes others of its conversation, which nobody answered at the desk.
        let known = self.journal.catch_up();
        beside.retain(|other| known.closed.contains_key(other));
        self.caused.extend(beside.into_iter().map(|other| (other, Fate::Withdrawn)));
        true
    }

    fn forget(&mut self, key: &str) {
        self.journal.known.unanswered.iter_mut().filter(|asked| asked.key == key).for_each(|asked| asked.open = false);
        self.caused.remove(key);
    }
}

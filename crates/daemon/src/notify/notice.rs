//! Turning a stream of events into what a person is told. It does no I/O, so any ledger's stream can feed it.

use std::collections::{HashMap, HashSet};

use sayso_protocol::{
    Ask, AskId, Channel, Event, Session, SessionId, SessionState, option,
    text::{shortened, visible, visible_line},
};
use serde::{Deserialize, Serialize};

use super::{buttons, outline};

/// At four bytes a character, these stay within the 3,000 bytes or so that Firefox on Android takes.
const MAX_TITLE_CHARS: usize = 120;
const MAX_BODY_CHARS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Ask,
    Turn,
    Ci,
    Budget,
    /// A session waits at a dialog that has no card.
    Blocked,
    /// The notification with this tag can close.
    Settled,
    /// The user asked for it, to see that notices arrive.
    Test,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub kind: Kind,
    pub tag: String,
    pub path: String,
    /// What a push says, which only its device can read.
    pub full: Words,
    /// What a webhook gets by default, since others may read it.
    pub outline: Words,
    pub session: Option<SessionId>,
    pub ask: Option<AskId>,
    /// The ids of the ask's options that a push offers as buttons.
    #[serde(default)]
    pub buttons: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Words {
    pub title: String,
    pub body: String,
}

impl Words {
    /// The texts are an agent's, and will be on a lock screen.
    fn new(title: &str, body: &str) -> Self {
        let title = shortened(&visible_line(&sayso_shell::mask_secrets(title)), MAX_TITLE_CHARS);
        Self { title, body: shortened(&visible(&sayso_shell::mask_secrets(body)), MAX_BODY_CHARS) }
    }
}

impl Kind {
    /// It stands until it is settled.
    pub fn needs_answer(self) -> bool {
        matches!(self, Self::Ask | Self::Budget | Self::Blocked)
    }
}

impl Notice {
    pub fn test() -> Self {
        let words = Words::new("sayso can reach you", "This is a test. An agent's ask arrives the same way.");
        let (tag, path, outline) = ("test".into(), "/#/".into(), words.clone());
        Self { kind: Kind::Test, tag, path, full: words, outline, session: None, ask: None, buttons: Vec::new() }
    }

    fn of_ask(kind: Kind, id: &AskId) -> Self {
        let (tag, path) = (format!("ask-{id}"), format!("/#/asks/{id}"));
        Self {
            kind,
            tag,
            path,
            full: Words::default(),
            outline: Words::default(),
            session: None,
            ask: Some(id.clone()),
            buttons: Vec::new(),
        }
    }

    fn of_session(kind: Kind, topic: &str, id: &SessionId) -> Self {
        let (tag, path) = (format!("{topic}-{id}"), format!("/#/sessions/{id}"));
        Self {
            kind,
            tag,
            path,
            full: Words::default(),
            outline: Words::default(),
            session: Some(id.clone()),
            ask: None,
            buttons: Vec::new(),
        }
    }

    fn saying(self, title: &str, body: &str, outline: &str) -> Self {
        Self { full: Words::new(title, body), outline: Words::new(title, outline), ..self }
    }
}

/// What one stream has said so far.
#[derive(Default)]
pub struct Noticer {
    sessions: HashMap<SessionId, Known>,
    open: HashSet<AskId>,
}

struct Known {
    name: String,
    folder: String,
    in_turn: bool,
    has_verdict: bool,
    is_blocked: bool,
    /// The steps that it had taken when it was first seen, for as long as it has been seen only at rest.
    steps_at_rest: Option<u64>,
}

impl Noticer {
    /// A snapshot gives every open ask that is new to this stream, and no turn or verdict from before the stream.
    pub fn take(&mut self, event: &Event) -> Vec<Notice> {
        match event {
            Event::Snapshot { sessions, asks, .. } => {
                let listed: HashSet<_> = asks.iter().map(|ask| &ask.id).collect();
                let gone = self.open.extract_if(|id| !listed.contains(id));
                let mut notices: Vec<_> = gone.map(|id| Notice::of_ask(Kind::Settled, &id)).collect();
                notices.extend(sessions.iter().flat_map(|session| self.session(session)));
                notices.extend(asks.iter().filter_map(|ask| self.ask(ask)));
                notices
            }
            Event::Session { session } => self.session(session),
            Event::Ask { ask } => self.ask(ask).into_iter().collect(),
            Event::SessionRemoved { id } => {
                self.sessions.remove(id);
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn ask(&mut self, ask: &Ask) -> Option<Notice> {
        if ask.outcome.is_some() {
            return self.open.remove(&ask.id).then(|| Notice::of_ask(Kind::Settled, &ask.id));
        }
        if !self.open.insert(ask.id.clone()) {
            return None;
        }
        let (card, mut title, mut asker) = (&ask.card, ask.card.title.clone(), "A program");
        let mut folder = None;
        if let Some(known) = ask.session.as_ref().and_then(|id| self.sessions.get_mut(id)) {
            // A stream that starts at an agent's tool call never saw the session working.
            known.in_turn |= ask.channel != Channel::External && (card.tool.is_some() || card.command.is_some());
            title = format!("{}: {title}", known.name);
            (asker, folder) = (&known.name, Some(known.folder.as_str()));
        }
        let kind = if card.options.iter().any(|it| it.id == option::RAISE) { Kind::Budget } else { Kind::Ask };
        let body = [&card.command, &card.reason, &card.details].into_iter().find_map(Option::as_deref);
        let buttons = buttons(ask, folder).into_iter().map(String::from).collect();
        let notice = Notice { session: ask.session.clone(), buttons, ..Notice::of_ask(kind, &ask.id) };
        let about = if kind == Kind::Budget { "Its budget is used up".into() } else { outline::of_card(card) };
        let outline = Words::new(&format!("{asker} needs your answer"), &about);
        Some(Notice { full: Words::new(&title, body.unwrap_or("Waiting for your answer")), outline, ..notice })
    }

    fn session(&mut self, session: &Session) -> Vec<Notice> {
        let (Session { id, label, state, .. }, name) = (session, &session.full_name());
        let verdict = session.ci.as_ref().and_then(|ci| Some((ci.verdict?, ci.reason.as_deref().unwrap_or_default())));
        let steps = Some(session.usage.steps.unwrap_or(0)).filter(|_| *state == SessionState::Idle);
        let first_sight = || Known {
            name: name.clone(),
            folder: session.cwd.clone(),
            in_turn: false,
            has_verdict: verdict.is_some(),
            is_blocked: false,
            steps_at_rest: steps,
        };
        let (known, mut notices) = (self.sessions.entry(id.clone()).or_insert_with(first_sight), Vec::new());
        let (one_shot, program) = (session.options.one_shot, outline::of_session(session));
        // A whole turn that passed while no daemon ran shows only in its steps.
        known.in_turn |= known.steps_at_rest.is_some_and(|before| steps > Some(before));
        known.steps_at_rest = known.steps_at_rest.filter(|before| steps == Some(*before));
        let at_rest = if one_shot { SessionState::Exited } else { SessionState::Idle };
        if known.in_turn && *state == at_rest && !session.stopped {
            let end =
                session.exit_code.map_or("is waiting for a message".into(), |it| format!("exited with code {it}"));
            let (body, outline) = (format!("{label} {end}"), format!("{program} {end}"));
            notices.push(Notice::of_session(Kind::Turn, "turn", id).saying(
                &format!("{name} has finished"),
                &body,
                &outline,
            ));
        }
        match (std::mem::replace(&mut known.is_blocked, *state == SessionState::Blocked), known.is_blocked) {
            (false, true) => {
                let outline = format!("{program} waits for an answer in its terminal");
                let (title, body) = (format!("{name} is blocked"), session.note.as_deref().unwrap_or(&outline));
                notices.push(Notice::of_session(Kind::Blocked, "blocked", id).saying(&title, body, &outline));
            }
            (true, false) => notices.push(Notice::of_session(Kind::Settled, "blocked", id)),
            _ => {}
        }
        known.in_turn = match state {
            SessionState::Exited | SessionState::Lost => false,
            SessionState::Working => true,
            SessionState::Idle => one_shot,
            SessionState::Starting | SessionState::Asking | SessionState::Blocked => known.in_turn || one_shot,
        };
        if let Some((verdict, reason)) = verdict.filter(|_| !known.has_verdict) {
            let (title, outline) = (format!("{name}: CI is {verdict}"), format!("CI is {verdict}"));
            notices.push(Notice::of_session(Kind::Ci, "ci", id).saying(&title, reason, &outline));
        }
        known.has_verdict = verdict.is_some();
        notices
    }
}

#[cfg(test)]
mod tests {
    use SessionState::*;
    use sayso_protocol::{AskKind, Card};

    use super::*;

    /// The positions at which a turn is told.
    fn turns(one_shot: bool, states: &[SessionState]) -> Vec<usize> {
        let (mut noticer, mut session) = (Noticer::default(), Session::default());
        session.options.one_shot = one_shot;
        let tells = |&at: &usize| !noticer.session(&Session { state: states[at], ..session.clone() }).is_empty();
        (0..states.len()).filter(tells).collect()
    }

    #[test]
    fn only_coming_to_rest_after_work_is_a_finished_turn() {
        assert_eq!(turns(false, &[Starting, Idle, Asking, Idle, Working, Asking, Idle, Idle, Working, Exited]), [6]);
        assert_eq!(turns(true, &[Starting, Working, Idle, Exited, Exited]), [3]);
    }

    fn kinds(steps: &[(SessionState, u64)]) -> Vec<Kind> {
        let (mut noticer, mut session) = (Noticer::default(), Session::default());
        let tell = |&(state, steps): &(SessionState, u64)| {
            (session.state, session.usage.steps) = (state, Some(steps));
            noticer.session(&session)
        };
        steps.iter().flat_map(tell).map(|notice| notice.kind).collect()
    }

    #[test]
    fn a_turn_that_no_daemon_saw_is_told_once_and_late_figures_are_no_turn() {
        assert_eq!(kinds(&[(Idle, 2), (Idle, 2), (Idle, 4), (Idle, 5)]), [Kind::Turn]);
        assert_eq!(kinds(&[(Idle, 2), (Working, 3), (Idle, 3), (Idle, 4)]), [Kind::Turn]);
        assert_eq!(kinds(&[(Starting, 0), (Idle, 0), (Idle, 9)]), []);
    }

    #[test]
    fn a_block_is_told_once_and_taken_back_when_it_ends_or_gets_a_card() {
        let told = kinds(&[(Blocked, 0), (Blocked, 1), (Asking, 1), (Blocked, 1), (Exited, 1)]);
        assert_eq!(told, [Kind::Blocked, Kind::Settled, Kind::Blocked, Kind::Settled]);
    }

    #[test]
    fn an_outline_has_names_and_nothing_that_was_written() {
        let secret = || Some("hunter2".to_string());
        let wordy = Card { reason: secret(), details: secret(), diff: secret(), ..Card::approval("hunter2") };
        for (card, outline) in [
            (
                Card { command: Some("cd a && login-tool hunter2".into()), ..wordy.clone() },
                "It asks to run cd, login-tool",
            ),
            (Card { command: Some("tool -a\nhunter2".into()), exact: false, ..wordy.clone() }, "It asks to run tool"),
            (Card { tool: Some("Edit".into()), ..wordy.clone() }, "It asks to use Edit"),
            (Card { kind: AskKind::Question, ..wordy.clone() }, "It has a question"),
            (wordy, "It asks for approval"),
        ] {
            assert_eq!(outline::of_card(&card), outline);
        }
        let args = ["/bin/tool", "hunter2"].map(String::from).to_vec();
        let (mut noticer, plain) = (Noticer::default(), Session { label: args.join(" "), args, ..Session::default() });
        let states = [Working, Blocked, Idle].map(|state| Session { state, note: secret(), ..plain.clone() });
        let said: Vec<_> = states.iter().flat_map(|it| noticer.session(it)).map(|it| it.outline.body).collect();
        assert_eq!(said, ["tool waits for an answer in its terminal", "tool is waiting for a message", ""]);
    }
}

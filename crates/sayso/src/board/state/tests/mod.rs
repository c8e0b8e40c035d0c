//! The state machine under test, drawn on a screen in memory by a clock that the test moves.

mod cards;
mod sessions;
mod typing_ahead;

use ratatui::{Terminal, backend::TestBackend};
use sayso_protocol::{Answer, Ask, Assessment, Card, Class, Event, Outcome, Session, SessionId, SessionState};

use super::{Board, Input, Order, Reply, Request, Ticket, guard::STEADY_AFTER_MS};
use crate::board::{keys::Key, view};

struct Rig {
    board: Board,
    terminal: Terminal<TestBackend>,
    now: u64,
    sent: Vec<(Ticket, Request)>,
    has_left: bool,
}

fn session(name: &str, state: SessionState, since: i64) -> Session {
    Session { id: SessionId(name.into()), name: name.into(), state, state_since: since, ..Session::default() }
}

fn ask_with(id: &str, session: Option<&str>, card: Card) -> Ask {
    let mut ask = serde_json::json!({ "id": id, "session": session, "channel": "external", "asked_at": 0 });
    for part in [serde_json::json!(card), serde_json::json!(Assessment::default())] {
        part.as_object().expect("an object").iter().for_each(|(name, value)| ask[name] = value.clone());
    }
    serde_json::from_value(ask).expect("an ask")
}

fn approval(id: &str, session: Option<&str>) -> Ask {
    ask_with(id, session, Card { command: Some(format!("deploy <{id}>")), ..Card::approval("Run a command") })
}

fn irreversible(mut ask: Ask) -> Ask {
    ask.assessment.class = Some(Class::Irreversible);
    ask
}

fn settled(ask: Ask) -> Event {
    Event::Ask { ask: Ask { outcome: Some(Outcome::Cancelled), ..ask }.into() }
}

impl Rig {
    fn of(board: Board, sessions: Vec<Session>, asks: Vec<Ask>) -> Self {
        let terminal = Terminal::new(TestBackend::new(80, 24)).expect("a terminal");
        let mut rig = Self { board, terminal, now: 0, sent: Vec::new(), has_left: false };
        rig.hear(Event::Snapshot { sessions, asks, hosts: Vec::new(), config_error: None });
        rig
    }

    fn new(sessions: Vec<Session>, asks: Vec<Ask>) -> Self {
        Self::of(Board::new(None, "/shop".into(), None), sessions, asks)
    }

    /// Gives an input and does not draw, as when more follows at once.
    fn give(&mut self, input: Input) {
        for order in self.board.take(input, self.now) {
            match order {
                Order::Send(ticket, request) => self.sent.push((ticket, *request)),
                Order::Leave(_) => self.has_left = true,
                Order::Signal(_) | Order::Suspend | Order::Repaint => {}
            }
        }
    }

    fn draw(&mut self) {
        let mut drawn = None;
        self.terminal.draw(|frame| drawn = Some(view::draw(&self.board, frame, 0))).expect("a drawing");
        self.board.note_drawn(drawn.expect("a drawing"), self.now);
    }

    fn hear(&mut self, event: Event) {
        self.give(Input::Event(event.into()));
        self.draw();
    }

    fn reply(&mut self, reply: Reply) {
        self.give(Input::Reply(self.sent.last().expect("a request").0, reply.into()));
        self.draw();
    }

    fn press(&mut self, key: Key) {
        self.give(Input::Keys(vec![key]));
        self.draw();
    }

    fn type_in(&mut self, text: &str) {
        text.chars().for_each(|it| self.press(if it == '\r' { Key::Enter } else { Key::Char(it) }));
    }

    fn wait(&mut self, ms: u64) {
        self.now += ms;
        if self.board.due_at().is_some_and(|due| due <= self.now) {
            self.give(Input::Quiet { until: self.now });
            self.draw();
        }
    }

    /// Waits for as long as a card needs, and then types.
    fn read_and_type(&mut self, text: &str) {
        self.wait(STEADY_AFTER_MS);
        self.type_in(text);
    }

    fn rows(&self) -> Vec<String> {
        let buffer = self.terminal.backend().buffer();
        let row = |cells: &[ratatui::buffer::Cell]| cells.iter().map(|cell| cell.symbol()).collect();
        buffer.content.chunks(usize::from(buffer.area.width).max(1)).map(row).collect()
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        let screen = self.rows().join("\n");
        assert!(screen.contains(text), "{text:?} is not in\n{screen}");
    }

    fn answers(&self) -> Vec<(&str, &Answer)> {
        let answers = self.sent.iter().filter_map(|(_, request)| match request {
            Request::Answer { ask, answer, .. } => Some((ask.0.as_str(), answer)),
            _ => None,
        });
        answers.collect()
    }
}

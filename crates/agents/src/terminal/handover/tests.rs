//! Handovers to a made-up agent, behind a made-up holder.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use async_trait::async_trait;
use sayso_protocol::holder::{self, Instruction, Notice, Pids, Written};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;
use crate::Typing;

/// What the agent and its holder know.
#[derive(Default)]
struct World {
    input: String,
    record: Vec<String>,
    writes: HashMap<String, Written>,
    /// The agent ignores this many more presses of Enter.
    deaf_for: u32,
    /// A dialog opens as soon as a paste has come.
    opens_dialog: bool,
    has_dialog: bool,
    keys_to_dialog: String,
    desk_key_ms: Option<u64>,
    /// The agent has yet to read the paste.
    is_stalled: bool,
}

impl World {
    fn screen(&self) -> Screen {
        let input_waits = self.is_stalled && !self.input.is_empty();
        let shown = if input_waits { "" } else { &self.input };
        let row = if self.has_dialog { "Allow?".into() } else { format!(">{shown}") };
        Screen { rows: vec![row], input_waits, last_answer_key_ms: self.desk_key_ms, ..Screen::default() }
    }

    fn press(&mut self, keys: &str) {
        match keys {
            _ if self.has_dialog => self.keys_to_dialog += keys,
            "\r" if self.deaf_for > 0 => self.deaf_for -= 1,
            "\r" => self.record.push(std::mem::take(&mut self.input)),
            "\x15" => self.input.clear(),
            paste => {
                self.input += paste.trim_start_matches("\x1b[200~").trim_end_matches("\x1b[201~");
                self.has_dialog = std::mem::take(&mut self.opens_dialog);
            }
        }
    }

    fn serve(&mut self, instruction: Instruction) -> Vec<Notice> {
        let Instruction::Write(write) = instruction else { return vec![Notice::Screen(self.screen())] };
        if !self.writes.contains_key(&write.id) {
            write.stages.iter().for_each(|stage| self.press(&stage.keys));
            let (id, stages_done) = (write.id.clone(), write.stages.len());
            self.writes
                .insert(id.clone(), Written { id, stages_done, failure: None, was_read: true, last_key_ms: None });
        }
        vec![Notice::Screen(self.screen()), Notice::Written(self.writes[&write.id].clone())]
    }
}

#[derive(Clone)]
struct Agent(Arc<Mutex<World>>);

#[async_trait]
impl Messaging for Agent {
    async fn way(&mut self, message: &Message, _screen: &Screen) -> Result<Way, Refusal> {
        Ok(Way::Typed(Typing { pause_ms: 0, ..Typing::paste(&message.wrapped) }))
    }

    async fn mark(&mut self, _message: &Message) -> Value {
        self.world().record.len().into()
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        let is_there = self.world().record[mark.as_u64().unwrap() as usize..].contains(&message.text);
        if is_there { Receipt::Taken } else { Receipt::Missing }
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        match screen.rows[0].strip_prefix('>') {
            Some("") => InputBox::Empty(0..1),
            Some(_) => InputBox::Filled(0..1),
            None => InputBox::Missing,
        }
    }
}

impl Agent {
    fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    /// Connects to a holder that has this process id.
    async fn terminal(&self, pid: u32) -> Terminal {
        let folder = tempfile::tempdir().unwrap();
        let listener = tokio::net::UnixListener::bind(folder.path().join("holder")).unwrap();
        let mut terminal = Terminal::connect(&folder.path().join("holder"), true).await.unwrap();
        let ((reader, mut writer), agent) = (listener.accept().await.unwrap().0.into_split(), self.clone());
        let hello = Notice::Hello { version: holder::VERSION, pids: Pids { holder: pid, agent: 0 } };
        writer.write_all(&holder::line(&hello)).await.unwrap();
        tokio::spawn(async move {
            let mut lines = BufReader::new(reader).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let notices = agent.world().serve(serde_json::from_str(&line).unwrap());
                let _ = writer.write_all(&notices.iter().flat_map(holder::line).collect::<Vec<_>>()).await;
            }
        });
        terminal.catch_up().await;
        terminal
    }
}

/// Prepares to send "hello" to an agent that has had the same text before.
async fn prepared(world: World) -> (Agent, Terminal, Handover) {
    let mut agent = Agent(Arc::new(Mutex::new(World { record: vec!["hello".into()], ..world })));
    let terminal = agent.terminal(1).await;
    let handover = Handover::prepare(&mut agent, &terminal, "hello\r\n", false).await.unwrap().unwrap();
    (agent, terminal, handover)
}

/// Advances a handover as if each step came a second after the last, until it ends or a minute has passed.
async fn finish(handover: &mut Handover, agent: &mut Agent, terminal: &Terminal) -> Progress {
    for _ in 0..60 {
        terminal.screen().await.unwrap();
        match handover.advance(agent, terminal).await {
            Progress::Underway => handover.since -= Duration::from_secs(1),
            end => return end,
        }
    }
    Progress::Underway
}

fn left(agent: &Agent) -> (usize, String) {
    let world = agent.world();
    (world.record.len() - 1, world.input.clone())
}

#[tokio::test]
async fn an_ignored_enter_is_pressed_again_and_a_text_that_will_not_go_is_taken_out() {
    for (deaf_for, arrives) in [(0, true), (MAX_SUBMITS - 1, true), (MAX_SUBMITS, false)] {
        let (mut agent, terminal, mut handover) = prepared(World { deaf_for, ..World::default() }).await;
        let end = finish(&mut handover, &mut agent, &terminal).await;
        assert!(matches!((&end, arrives), (Progress::Taken, true) | (Progress::Refused(_), false)), "{end:?}");
        assert_eq!(left(&agent), (usize::from(arrives), String::new()));
    }
}

#[tokio::test]
async fn a_later_daemon_settles_an_attempt_and_never_sends_it_further() {
    let not_sent = |why| Progress::NotSent(Hindrance::Other(why));
    let cases = [
        (None, 1, not_sent("the daemon stopped"), 0),
        (Some(0), 1, Progress::Taken, 1),
        (Some(1), 1, Progress::Returned("it was typed, and had to be taken out again"), 0),
        (None, 2, not_sent("the session ended"), 0),
        (Some(0), 2, Progress::Taken, 1),
    ];
    for (began_deaf_for, holder, end, arrivals) in cases {
        let world = World { deaf_for: began_deaf_for.unwrap_or(0), ..World::default() };
        let (mut agent, terminal, mut handover) = prepared(world).await;
        if began_deaf_for.is_some() {
            handover.advance(&mut agent, &terminal).await;
        }
        let (mut recalled, terminal) = (Handover::recall(handover.attempt), agent.terminal(holder).await);
        assert_eq!(finish(&mut recalled, &mut agent, &terminal).await, end);
        assert_eq!(left(&agent), (arrivals, String::new()));
    }
}

#[tokio::test]
async fn a_command_that_its_session_did_not_outlast_is_not_run_again() {
    let (mut agent, _, mut handover) = prepared(World::default()).await;
    handover.attempt.message.is_command = true;
    let (mut recalled, resumed) = (Handover::recall(handover.attempt), agent.terminal(2).await);
    let end = finish(&mut recalled, &mut agent, &resumed).await;
    assert_eq!(end, Progress::InDoubt("the session ended while it was handed over"));
}

#[tokio::test]
async fn no_key_goes_to_a_dialog_that_opens_over_the_message_or_to_a_box_that_the_desk_has_added_to() {
    for desk_types in [false, true] {
        let (mut agent, terminal, mut handover) = prepared(World { opens_dialog: true, ..World::default() }).await;
        assert_eq!(finish(&mut handover, &mut agent, &terminal).await, Progress::Underway);
        assert_eq!(agent.world().keys_to_dialog, "");
        agent.world().has_dialog = false;
        if desk_types {
            agent.world().input += ", and";
            agent.world().desk_key_ms = Some(1);
        }
        let end = (finish(&mut handover, &mut agent, &terminal).await, left(&agent));
        let kept = (Progress::InDoubt(DESK_TYPED), (0, "hello, and".into()));
        assert_eq!(end, if desk_types { kept } else { (Progress::Taken, (1, String::new())) });
    }
}

#[tokio::test]
async fn an_earlier_message_that_is_recorded_late_is_no_receipt_for_one_that_was_never_submitted() {
    let (mut agent, terminal, handover) = prepared(World::default()).await;
    agent.world().record.push("hello".into());
    let end = finish(&mut Handover::recall(handover.attempt), &mut agent, &terminal).await;
    assert_eq!(end, Progress::NotSent(Hindrance::Other("the daemon stopped")));

    let (mut agent, terminal, mut handover) = prepared(World { opens_dialog: true, ..World::default() }).await;
    agent.world().record.push("hello".into());
    assert_eq!(finish(&mut handover, &mut agent, &terminal).await, Progress::Underway);
    agent.world().has_dialog = false;
    assert_eq!(finish(&mut handover, &mut agent, &terminal).await, Progress::Taken);
    assert_eq!(left(&agent), (2, String::new()));
}

#[tokio::test]
async fn a_paste_that_is_read_late_is_not_left_in_the_box() {
    let (mut agent, terminal, mut handover) = prepared(World { opens_dialog: true, ..World::default() }).await;
    handover.advance(&mut agent, &terminal).await;
    agent.world().has_dialog = false;
    agent.world().is_stalled = true;
    handover.since -= PASTE_SHOWS_WITHIN;
    assert_eq!(finish(&mut handover, &mut agent, &terminal).await, Progress::Held);
    agent.world().is_stalled = false;
    assert_eq!(finish(&mut handover, &mut agent, &terminal).await, Progress::Taken);
    assert_eq!(left(&agent), (1, String::new()));
}

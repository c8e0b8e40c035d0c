//! The daemon's connection to one holder.

pub mod handover;
mod lease;
pub mod status;
pub mod typing;

use std::{collections::VecDeque, path::Path, time::Duration};

use anyhow::{Context, Result, bail};
pub use lease::Lease;
use sayso_protocol::{
    ErrorCode, Refusal,
    holder::{self, GuardedKeys, GuardedWrite, Instruction, Notice, Pids, ReportKind, Screen, WriteFailure, Written},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::{broadcast, mpsc, watch},
};

use crate::{Activity, Replied, Sending, terminal::status::Status};

const KEPT_STATUSES: usize = 256;
/// An agent gets this long to act on a desk key before anything else is decided.
const SETTLE_MS: u64 = 150;
const WRITE_TIMEOUT_MS: u64 = 3000;
const LEASE_TIMEOUT_MS: u64 = 6000;
const REPLY_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Terminal {
    instructions: mpsc::UnboundedSender<Instruction>,
    replies: broadcast::Sender<Notice>,
    seen: watch::Receiver<Seen>,
}

#[derive(Default)]
pub struct Seen {
    pub screen: Screen,
    /// The statuses that the program has reported, oldest first.
    pub statuses: VecDeque<Status>,
    pub last_status_number: Option<u64>,
    pub title: String,
    desks: usize,
    pids: Option<Pids>,
    caught_up: bool,
    /// The id of the last write that the holder reported.
    last_write: String,
    end: Option<TerminalEnd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TerminalEnd {
    Exited(i32),
    Disconnected,
}

impl Seen {
    pub fn reported_activity(&self) -> Option<Activity> {
        self.statuses.back().map(|status| status.activity.clone())
    }
}

impl Terminal {
    pub async fn connect(socket: &Path, follow_screen: bool) -> Result<Self> {
        let (reader, writer) = UnixStream::connect(socket).await.context("the holder does not answer")?.into_split();
        let (instructions, queued) = mpsc::unbounded_channel();
        let (publish, seen) = watch::channel(Seen::default());
        let terminal = Self { instructions, replies: broadcast::channel(16).0, seen };
        terminal.instruct(Instruction::Watch { screen: follow_screen });
        tokio::spawn(write_instructions(queued, writer));
        let replies = terminal.replies.clone();
        tokio::spawn(async move {
            if let Err(error) = read_notices(BufReader::new(reader).lines(), &publish, &replies).await {
                tracing::warn!("{error:#}");
            }
            publish.send_modify(|seen| seen.end = seen.end.or(Some(TerminalEnd::Disconnected)));
        });
        Ok(terminal)
    }

    /// Waits until the holder's log has been read. That does not happen while the holder is stopped.
    pub async fn catch_up(&mut self) -> Option<Pids> {
        self.seen.wait_for(|seen| seen.caught_up || seen.end.is_some()).await.ok()?.pids
    }

    pub async fn changed(&mut self) {
        let _ = self.seen.changed().await;
    }

    pub fn recording_stopped(&self) -> bool {
        self.seen().screen.recording_stopped
    }

    pub(crate) fn holder(&self) -> Option<u32> {
        self.seen().pids.map(|pids| pids.holder)
    }

    /// Gives when a key that could answer a dialog was last pressed at the desk, on the monotonic clock.
    pub fn last_answer_key_ms(&self) -> Option<u64> {
        self.seen().screen.last_answer_key_ms
    }

    pub fn desks(&self) -> usize {
        self.seen().desks
    }

    pub async fn environment(&self) -> Result<std::collections::BTreeMap<String, String>, Refusal> {
        self.call(
            Instruction::Environment,
            |notice| if let Notice::Environment { env } = notice { Some(env) } else { None },
        )
        .await
    }

    pub fn end(&self) -> Option<TerminalEnd> {
        self.seen().end
    }

    pub(crate) fn seen(&self) -> watch::Ref<'_, Seen> {
        self.seen.borrow()
    }

    pub fn instruct(&self, instruction: Instruction) {
        let _ = self.instructions.send(instruction);
    }

    pub async fn screen(&self) -> Result<Screen, Refusal> {
        self.call(Instruction::Screen, |notice| if let Notice::Screen(screen) = notice { Some(screen) } else { None })
            .await
    }

    /// Gives the first screen that is `wanted`, if one comes in time.
    pub(crate) async fn shows(
        &self,
        within: Duration,
        wanted: impl Fn(&Screen) -> bool + Send + Sync,
    ) -> Option<Screen> {
        let mut seen = self.seen.clone();
        let found = tokio::time::timeout(within, seen.wait_for(|seen| wanted(&seen.screen))).await;
        Some(found.ok()?.ok()?.screen.clone())
    }

    /// Writes keys if the stage's expectations hold. Nothing confirms them, so a message takes a [`handover`] instead.
    pub(crate) async fn type_message(&self, stage: GuardedKeys) -> Result<Sending, Refusal> {
        sending(self.write(&new_id(), vec![stage], false).await?.failure)
    }

    /// Runs stages whose last one confirms an answer.
    pub(crate) async fn confirm(&self, id: &str, stages: Vec<GuardedKeys>, time_left_ms: Option<u64>) -> Replied {
        let timeout_ms = time_left_ms.unwrap_or(u64::MAX).min(LEASE_TIMEOUT_MS);
        let write = GuardedWrite { id: id.into(), stages, settle_ms: SETTLE_MS, timeout_ms, keep_lease: false };
        match self.run(write).await {
            Ok(Written { failure: Some(failure), .. }) => {
                Replied::Refused(Refusal { code: ErrorCode::PromptChanged, ..refusal(failure) })
            }
            Ok(Written { was_read: true, .. }) => Replied::Sent,
            // A holder reports each write that it began before it reports the exit.
            Err(_) if matches!(self.end(), Some(TerminalEnd::Exited(_))) && self.seen().last_write != id => {
                Replied::Gone
            }
            Ok(_) | Err(_) => Replied::InDoubt,
        }
    }

    /// Says whether the write with this id confirmed its answer. The holder remembers each write. An id that it has not
    /// seen is used up by this question, so that write can no longer happen.
    pub(crate) async fn was_confirmed(&self, id: &str) -> bool {
        let written = self.write(id, Vec::new(), false).await;
        written.ok().is_none_or(|written| written.failure.is_none() && written.stages_done > 0)
    }

    /// Presses a key that is safe whatever the screen shows, such as one that interrupts.
    pub(crate) async fn press(&self, keys: &str) -> Result<(), Refusal> {
        self.press_if(vec![holder::Expect::AgentInForeground], keys).await
    }

    /// Makes sure that the agent has had time to act on what it knows: it reads a harmless key before and after a pause.
    pub(crate) async fn see_running(&self, keys: &str, pause_ms: u64) -> Result<(), Refusal> {
        let stage = |expect| GuardedKeys { expect, patience_ms: WRITE_TIMEOUT_MS, keys: keys.into() };
        let in_foreground = holder::Expect::AgentInForeground;
        let stages = vec![
            stage(vec![in_foreground.clone()]),
            stage(vec![in_foreground, holder::Expect::Pause { ms: pause_ms }]),
        ];
        match self.write(&new_id(), stages, false).await? {
            Written { failure: None, was_read: true, .. } => Ok(()),
            Written { failure: None | Some(WriteFailure::NotReading), .. } => Err(Refusal::new(
                ErrorCode::PromptChanged,
                "the agent is not reading its terminal, so nothing was sent",
            )),
            Written { failure: Some(failure), .. } => {
                Err(Refusal { code: ErrorCode::PromptChanged, ..refusal(failure) })
            }
        }
    }

    /// Presses a key unless the terminal is in line mode. Some programs enter that mode whenever they print, and Ctrl+C
    /// would then be a signal and not a key.
    pub(crate) async fn press_outside_line_mode(&self, keys: &str) -> Result<(), Refusal> {
        self.press_if(vec![holder::Expect::AgentInForeground, holder::Expect::NoLineMode], keys).await
    }

    /// Does what Ctrl+C does in line mode, for an agent that would pass the key on to a command.
    pub(crate) fn signal_interrupt(&self) -> Result<(), Refusal> {
        let running = Some(self.seen()).filter(|seen| seen.end.is_none()).and_then(|seen| seen.pids);
        running.map(|pids| sayso_system::process::interrupt_group(pids.agent)).ok_or_else(Refusal::not_running)
    }

    /// Presses a key once all of this holds.
    pub(crate) async fn press_if(&self, expect: Vec<holder::Expect>, keys: &str) -> Result<(), Refusal> {
        let stage = GuardedKeys { expect, patience_ms: WRITE_TIMEOUT_MS, keys: keys.into() };
        self.write(&new_id(), vec![stage], false).await?.failure.map_or(Ok(()), |failure| Err(refusal(failure)))
    }

    async fn write(&self, id: &str, stages: Vec<GuardedKeys>, keep_lease: bool) -> Result<Written, Refusal> {
        let timeout_ms = if keep_lease || stages.len() > 1 { LEASE_TIMEOUT_MS } else { WRITE_TIMEOUT_MS };
        self.run(GuardedWrite { id: id.into(), stages, settle_ms: SETTLE_MS, timeout_ms, keep_lease }).await
    }

    async fn run(&self, write: GuardedWrite) -> Result<Written, Refusal> {
        let id = write.id.clone();
        let ours =
            |notice| if let Notice::Written(written) = notice { Some(written).filter(|w| w.id == id) } else { None };
        self.call(Instruction::Write(write), ours).await
    }

    async fn call<T>(&self, instruction: Instruction, pick: impl Fn(Notice) -> Option<T>) -> Result<T, Refusal> {
        let (mut replies, mut seen) = (self.replies.subscribe(), self.seen.clone());
        self.instruct(instruction);
        let reply = async {
            loop {
                if let Some(picked) = replies.recv().await.ok().and_then(&pick) {
                    return picked;
                }
            }
        };
        tokio::select! {
            biased;
            picked = reply => Ok(picked),
            _ = seen.wait_for(|seen| seen.end.is_some()) => Err(Refusal::not_running()),
            () = tokio::time::sleep(REPLY_TIMEOUT) => {
                Err(Refusal::new(ErrorCode::Timeout, "the session's holder does not answer; is it stopped?"))
            }
        }
    }
}

fn new_id() -> String {
    sayso_system::random_uuid()
}

/// Says what came of a write of one stage.
fn sending(failure: Option<WriteFailure>) -> Result<Sending, Refusal> {
    match failure {
        None => Ok(Sending::Sent),
        Some(WriteFailure::ScreenChanged | WriteFailure::Busy) => Ok(Sending::NotYet("its screen kept changing")),
        Some(WriteFailure::NotReading) => Ok(Sending::NotYet("it is not reading its terminal")),
        Some(WriteFailure::Draft) => Ok(Sending::Draft),
        Some(failure) => Err(refusal(failure)),
    }
}

fn refusal(failure: WriteFailure) -> Refusal {
    let blocked = |why: &str| Refusal::agent_blocked(format!("{why}, so nothing was sent"));
    match failure {
        WriteFailure::Busy => blocked("another write holds the session's input"),
        WriteFailure::NotReading => blocked("the agent has not yet read the keys typed at the desk"),
        WriteFailure::Stopped => blocked("the agent is stopped and needs SIGCONT"),
        WriteFailure::NotInForeground => blocked("another program has the agent's terminal"),
        WriteFailure::Draft => blocked("a draft is typed at the desk"),
        WriteFailure::ScreenChanged => {
            Refusal::new(ErrorCode::PromptChanged, "the screen changed, so nothing was confirmed; look again")
        }
        WriteFailure::LineTooLong => {
            Refusal::new(ErrorCode::TooLarge, "the program reads whole lines, which the system cuts at 4,000 bytes")
        }
        WriteFailure::Abandoned => Refusal::not_running(),
    }
}

async fn write_instructions(mut queued: mpsc::UnboundedReceiver<Instruction>, mut writer: OwnedWriteHalf) {
    while let Some(instruction) = queued.recv().await {
        if writer.write_all(&holder::line(&instruction)).await.is_err() {
            return;
        }
    }
}

async fn read_notices(
    mut lines: Lines<BufReader<OwnedReadHalf>>,
    publish: &watch::Sender<Seen>,
    replies: &broadcast::Sender<Notice>,
) -> Result<()> {
    while let Some(line) = lines.next_line().await? {
        let notice = serde_json::from_str(&line).unwrap_or(Notice::Unknown);
        match &notice {
            Notice::Hello { pids, .. } => publish.send_modify(|seen| seen.pids = Some(*pids)),
            Notice::Refused { refusal } => bail!("a holder refused the daemon: {refusal}"),
            Notice::Report(report) if report.kind == ReportKind::Status => publish.send_modify(|seen| {
                seen.last_status_number = Some(report.number);
                seen.statuses.extend(Status::parse(report));
                seen.statuses.drain(..seen.statuses.len().saturating_sub(KEPT_STATUSES));
            }),
            Notice::Report(report) if report.kind == ReportKind::Title => {
                publish.send_modify(|seen| seen.title.clone_from(&report.text))
            }
            Notice::Screen(screen) => {
                publish.send_modify(|seen| (seen.screen, seen.caught_up) = (screen.clone(), true))
            }
            Notice::Exited { code } => publish.send_modify(|seen| seen.end = Some(TerminalEnd::Exited(*code))),
            Notice::Desks { count } => publish.send_modify(|seen| seen.desks = *count),
            Notice::Written(written) => publish.send_modify(|seen| seen.last_write.clone_from(&written.id)),
            Notice::Environment { .. }
            | Notice::Report(_)
            | Notice::Paused { .. }
            | Notice::Sized { .. }
            | Notice::Unknown => {}
        }
        if matches!(notice, Notice::Screen(_) | Notice::Written(_) | Notice::Environment { .. }) {
            let _ = replies.send(notice);
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_write_with_no_report_was_not_sent_if_the_holder_saw_the_exit_and_is_otherwise_in_doubt() {
    for exits in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let listener = tokio::net::UnixListener::bind(folder.path().join("holder")).unwrap();
        let terminal = Terminal::connect(&folder.path().join("holder"), true).await.unwrap();
        let (mut holder, _) = listener.accept().await.unwrap();
        if exits {
            holder.write_all(&holder::line(&Notice::Exited { code: 0 })).await.unwrap();
        }
        holder.shutdown().await.unwrap();
        let replied = terminal.confirm("attempt", Vec::new(), None).await;
        assert!(matches!((exits, replied), (true, Replied::Gone) | (false, Replied::InDoubt)));
    }
}

//! The loop that owns the screen and the input. It sleeps until a descriptor is ready or a one-off timer is due.

mod input;
mod instructions;
mod output;

use std::{
    collections::VecDeque,
    io::Read,
    os::{
        fd::AsFd,
        unix::net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use sayso_protocol::holder::{Notice, Pids, Screen, Spec, Written};
use sayso_system::clock::monotonic_ms;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1};

use crate::{
    capture::Capture, children::Children, client::Client, desk::Desk, emulator::Emulator, lease::Lease,
    needed_folder::NeededFolder, pty::Pty, recording::Recorder, reports::ReportLog, ssh_agent::SshAgentLink,
    typing::Draft,
};

const READ_BYTES: usize = 8192;
const AWAIT_DESK_MS: u64 = 5000;
/// No descriptor tells when the agent has read its input, so a write in progress looks this often.
const WRITE_CHECK_MS: u64 = 1;

pub struct Holder {
    spec: Spec,
    socket_path: PathBuf,
    listener: UnixListener,
    signals: UnixStream,
    told_to_end: Arc<AtomicBool>,
    pty: Pty,
    capture: Option<Capture>,
    children: Children,
    needed_folder: Option<NeededFolder>,
    ssh_agent: Option<SshAgentLink>,
    emulator: Emulator,
    recorder: Recorder,
    reports: ReportLog,
    clients: Vec<Client>,
    clients_accepted: u64,
    lease: Option<Lease>,
    past_writes: VecDeque<Written>,
    draft: Draft,
    last_key_ms: Option<u64>,
    last_answer_key_ms: Option<u64>,
    /// A key that could answer a dialog has gone in, and has not been seen to be read.
    answer_key_pending: bool,
    last_output_ms: u64,
    banner: Option<String>,
    published_screen: Screen,
    timers: Timers,
    now: u64,
    finished: bool,
}

/// When each one-off job is due. All are `None` in an idle session.
#[derive(Default)]
struct Timers {
    stop_awaiting_desk: Option<u64>,
    publish_screen: Option<u64>,
    publish_reports: Option<u64>,
    shrink: Option<u64>,
    hide_dropped_keys: Option<u64>,
    continue_agent: Option<u64>,
    enforce_end: Option<u64>,
}

#[derive(Clone, Copy)]
enum Source {
    NeededFolder,
    SshAgent,
    Pty,
    Captured,
    Signals,
    Listener,
    Socket(usize),
    Desk(usize),
}

impl Holder {
    pub fn start(mut spec: Spec, socket_path: &Path) -> Result<Self> {
        let (signals, wake) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        let told_to_end = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(SIGTERM, told_to_end.clone())?;
        for signal in [SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGUSR1] {
            signal_hook::low_level::pipe::register(signal, wake.try_clone()?)?;
        }
        let listener = UnixListener::bind(socket_path).context("cannot open the session's socket")?;
        listener.set_nonblocking(true)?;
        let emulator = Emulator::new(spec.size, spec.colours.clone());
        let recorder = Recorder::open(&spec.folder, emulator.size(), spec.max_recording_bytes)
            .context("cannot start the recording")?;
        let pty = Pty::open(emulator.size()).context("cannot open a pseudo-terminal")?;
        let (capture, stdout) =
            spec.capture.then(|| Capture::create(&spec.folder, spec.max_recording_bytes)).transpose()?.unzip();
        let needed_folder = spec.needs_folder.as_deref().map(NeededFolder::watch).transpose()?;
        let ssh_agent = SshAgentLink::interpose(&mut spec, socket_path.with_extension("ssh"));
        let children = Children::start(&spec, &pty, stdout, socket_path)?;
        let now = monotonic_ms();
        Ok(Self {
            timers: Timers { stop_awaiting_desk: spec.await_desk.then_some(now + AWAIT_DESK_MS), ..Timers::default() },
            spec,
            socket_path: socket_path.into(),
            listener,
            signals,
            told_to_end,
            pty,
            capture,
            children,
            needed_folder,
            ssh_agent,
            emulator,
            recorder,
            reports: ReportLog::default(),
            clients: Vec::new(),
            clients_accepted: 0,
            lease: None,
            past_writes: VecDeque::new(),
            draft: Draft::default(),
            last_key_ms: None,
            last_answer_key_ms: None,
            answer_key_pending: false,
            last_output_ms: now,
            banner: None,
            published_screen: Screen::default(),
            now,
            finished: false,
        })
    }

    pub fn pids(&self) -> Pids {
        Pids { holder: std::process::id(), agent: self.children.agent }
    }

    pub fn run(mut self) {
        let mut buffer = vec![0; READ_BYTES];
        while !(self.finished && self.clients.is_empty()) {
            let ready = self.wait();
            self.now = monotonic_ms();
            for source in ready {
                match source {
                    Source::NeededFolder => self.check_needed_folder(),
                    Source::SshAgent => self.ssh_agent.iter_mut().for_each(SshAgentLink::follow),
                    Source::Pty => drop(self.read_output(&mut buffer)),
                    Source::Captured => drop(self.read_captured(&mut buffer)),
                    Source::Signals => self.take_signals(&mut buffer),
                    Source::Listener => self.accept(),
                    Source::Socket(index) => self.read_instructions(index, &mut buffer),
                    Source::Desk(index) => self.read_keys(index, &mut buffer),
                }
            }
            self.pty.flush();
            self.advance_lease();
            self.run_timers();
            self.finish_if_ended(&mut buffer);
            self.flush_clients();
        }
    }

    /// Returns what can be read. Whatever became writable is flushed on every turn.
    fn wait(&self) -> Vec<Source> {
        let (mut sources, mut descriptors) = (Vec::new(), Vec::new());
        let mut watch = |source, descriptor, read: bool, write: bool| {
            let mut flags = PollFlags::empty();
            flags.set(PollFlags::IN, read);
            flags.set(PollFlags::OUT, write);
            if read || write {
                sources.push(read.then_some(source));
                descriptors.push(PollFd::from_borrowed_fd(descriptor, flags));
            }
        };
        if let Some(folder) = &self.needed_folder {
            watch(Source::NeededFolder, folder.as_fd(), !self.finished, false);
        }
        if let Some(logins) = self.ssh_agent.as_ref().and_then(SshAgentLink::watch) {
            watch(Source::SshAgent, logins, true, false);
        }
        let reads_output = self.timers.stop_awaiting_desk.is_none() && !self.finished;
        watch(Source::Pty, self.pty.master.as_fd(), reads_output, self.pty.has_waiting_input());
        if let Some(capture) = &self.capture {
            watch(Source::Captured, capture.pipe.as_fd(), reads_output, false);
        }
        watch(Source::Signals, self.signals.as_fd(), true, false);
        watch(Source::Listener, self.listener.as_fd(), !self.finished, false);
        for (index, client) in self.clients.iter().enumerate() {
            watch(Source::Socket(index), client.socket.as_fd(), client.drop_at.is_none(), client.has_unsent());
            if let Some(desk) = &client.desk {
                watch(Source::Desk(index), desk.terminal.as_fd(), desk.takes_keys(), desk.has_backlog());
            }
        }
        let timeout = self.next_due().map(|due| Duration::from_millis(due.saturating_sub(monotonic_ms())));
        let _ = poll(&mut descriptors, timeout.and_then(|timeout| timeout.try_into().ok()).as_ref());
        let readable = |descriptor: &PollFd| !(descriptor.revents() - PollFlags::OUT).is_empty();
        sources.into_iter().zip(&descriptors).filter_map(|(source, fd)| source.filter(|_| readable(fd))).collect()
    }

    fn next_due(&self) -> Option<u64> {
        let Timers {
            stop_awaiting_desk,
            publish_screen,
            publish_reports,
            shrink,
            hide_dropped_keys,
            continue_agent,
            enforce_end,
        } = self.timers;
        let lease = |lease: &Lease| if lease.is_writing() { self.now + WRITE_CHECK_MS } else { lease.deadline() };
        [stop_awaiting_desk, publish_screen, publish_reports, shrink, hide_dropped_keys, continue_agent, enforce_end]
            .into_iter()
            .chain([self.lease.as_ref().map(lease)])
            .chain(self.clients.iter().map(|client| client.drop_at))
            .chain(self.clients.iter().map(|client| client.desk.as_ref()?.overlay().note_ends_at()))
            .flatten()
            .min()
    }

    fn run_timers(&mut self) {
        let now = self.now;
        let due = |timer: &mut Option<u64>| timer.take_if(|due| *due <= now).is_some();
        due(&mut self.timers.stop_awaiting_desk);
        if due(&mut self.timers.publish_screen) {
            self.publish_screen();
        }
        if due(&mut self.timers.publish_reports) {
            self.publish_reports();
        }
        if due(&mut self.timers.shrink) {
            self.shrink_if_quiet();
        }
        if due(&mut self.timers.hide_dropped_keys) {
            self.draw_banner();
        }
        self.end_notes(now);
        if due(&mut self.timers.continue_agent) {
            self.continue_agent();
        }
        if self.timers.enforce_end.is_none() || due(&mut self.timers.enforce_end) {
            self.timers.enforce_end = self.children.enforce(now);
        }
    }

    fn check_needed_folder(&mut self) {
        let Some(Err(why)) = self.needed_folder.as_mut().map(NeededFolder::check) else { return };
        let was_ending = self.children.is_ending();
        self.children.kill(self.now);
        self.timers.enforce_end = None;
        self.needed_folder = None;
        if !was_ending {
            let note = format!("sayso stopped this session, because {why:#}");
            let _ = std::fs::write(self.spec.folder.join(crate::END_NOTE_FILE), note);
        }
    }

    fn take_signals(&mut self, buffer: &mut [u8]) {
        let _ = self.signals.read(buffer);
        if self.told_to_end.load(Ordering::Relaxed) {
            self.children.end(self.now);
        }
        self.children.reap(self.now);
        // The daemon sends SIGUSR1 when something has deleted the socket.
        if !self.finished
            && !self.socket_path.exists()
            && let Ok(listener) = UnixListener::bind(&self.socket_path)
            && listener.set_nonblocking(true).is_ok()
        {
            self.listener = listener;
        }
    }

    fn finish_if_ended(&mut self, buffer: &mut [u8]) {
        let Some(code) = self.children.finished(self.now) else { return };
        if self.finished || self.timers.stop_awaiting_desk.is_some() {
            return;
        }
        while self.read_output(buffer) | self.read_captured(buffer) {}
        // A write that has no report by the exit is taken for one that never began.
        if let Some(owner) = self.lease.as_ref().map(|lease| lease.owner) {
            self.release_lease(owner);
        }
        self.publish_screen();
        self.finished = true;
        self.ssh_agent = None;
        self.timers = Timers::default();
        // The exit code is on disk before the socket goes, so a daemon never takes an exit for a loss.
        let _ = crate::write_exit_code(&self.spec.folder, code);
        let _ = std::fs::remove_file(&self.socket_path);
        for client in &mut self.clients {
            client.tell(&Notice::Exited { code });
            // A client that has the terminal may be showing a card, which must not be painted over. It leaves by itself.
            if !client.desk.as_ref().is_some_and(Desk::is_paused) {
                client.dismiss(self.now);
            }
        }
    }

    fn flush_clients(&mut self) {
        for client in &mut self.clients {
            client.flush();
            let Some(desk) = &mut client.desk else { continue };
            if client.drop_at.is_some() {
                desk.leave(&mut self.emulator);
            }
            if let Some(notice) = desk.flush(&mut self.emulator) {
                client.tell(&notice);
            }
        }
        let gone: Vec<_> = self.clients.extract_if(.., |client| client.is_gone(self.now)).collect();
        for client in gone {
            self.release_lease(client.id);
            if client.is_tether {
                self.children.end(self.now);
                self.timers.enforce_end = self.children.enforce(self.now);
            }
            if client.local_desk().is_some() {
                self.fit_remaining_desk();
                self.announce_desks();
            }
        }
    }
}

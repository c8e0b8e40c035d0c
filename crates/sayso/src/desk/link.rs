//! The attach client's connection to a holder, and the signals that it waits for with it.

use std::{
    collections::VecDeque,
    io::{Read, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net::UnixStream,
    },
    path::Path,
    time::Duration,
};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, poll};
use sayso_protocol::{
    Refusal,
    holder::{self, Instruction, Notice},
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH},
    iterator::{backend::SignalDelivery, exfiltrator::SignalOnly},
};

/// Longer than a holder waits for a terminal to take its reset.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Link {
    socket: UnixStream,
    signals: SignalDelivery<UnixStream, SignalOnly>,
    unfinished: Vec<u8>,
    waiting: VecDeque<Happening>,
}

pub enum Happening {
    Notice(Notice),
    /// The terminal can be read.
    Keys,
    Resized,
    ToldToEnd,
    Closed,
}

impl Link {
    pub fn connect(socket: &Path) -> Result<Self> {
        let socket = UnixStream::connect(socket).map_err(|_| Refusal::not_running())?;
        let (read, write) = UnixStream::pair()?;
        let signals = SignalDelivery::with_pipe(read, write, SignalOnly, [SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        Ok(Self { socket, signals, unfinished: Vec::new(), waiting: VecDeque::new() })
    }

    /// A holder that is gone shows as [`Happening::Closed`], so failure is not reported.
    pub fn send(&mut self, request: &Instruction) {
        let _ = self.socket.write_all(&holder::line(request));
    }

    /// Gives the same connection for another thread to send on.
    pub fn sender(&self) -> std::io::Result<UnixStream> {
        self.socket.try_clone()
    }

    pub fn lend(&mut self, request: &Instruction, terminal: BorrowedFd) {
        let _ = sayso_system::descriptors::send(&self.socket, &holder::line(request), terminal);
    }

    pub fn next(&mut self, terminal: Option<BorrowedFd>) -> Happening {
        loop {
            if let Some(happening) = self.waiting.pop_front() {
                return happening;
            }
            let watched = [self.socket.as_fd(), self.signals.get_read().as_fd()].into_iter().chain(terminal);
            let mut watched: Vec<_> = watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            let _ = poll(&mut watched, None);
            let ready = [0, 2].map(|index| watched.get(index).is_some_and(|fd| !fd.revents().is_empty()));
            let signalled = |signal| if signal == SIGWINCH { Happening::Resized } else { Happening::ToldToEnd };
            self.waiting.extend(self.signals.pending().map(signalled));
            if ready[0] {
                self.receive();
            }
            if ready[1] && self.waiting.is_empty() {
                return Happening::Keys;
            }
        }
    }

    /// Leaves a happening for whoever waits next.
    pub fn put_back(&mut self, happening: Happening) {
        self.waiting.push_front(happening);
    }

    /// Waits until the holder has let go of the terminal. Gives the agent's exit code if it ended meanwhile.
    pub fn close(mut self) -> Option<i32> {
        let _ = (self.socket.shutdown(Shutdown::Write), self.socket.set_read_timeout(Some(FAREWELL_TIMEOUT)));
        while !matches!(self.waiting.back(), Some(Happening::Closed)) {
            self.receive();
        }
        self.waiting
            .iter()
            .find_map(|it| if let Happening::Notice(Notice::Exited { code }) = it { Some(*code) } else { None })
    }

    fn receive(&mut self) {
        let mut buffer = [0; 4096];
        let Ok(length @ 1..) = self.socket.read(&mut buffer) else { return self.waiting.push_back(Happening::Closed) };
        self.unfinished.extend_from_slice(&buffer[..length]);
        while let Some(end) = self.unfinished.iter().position(|&byte| byte == b'\n') {
            let line: Vec<_> = self.unfinished.drain(..=end).collect();
            self.waiting.push_back(Happening::Notice(serde_json::from_slice(&line).unwrap_or(Notice::Unknown)));
        }
    }
}

//! An attached terminal. The holder reads and writes it directly, so a key crosses no other process.

use std::{io::Write, os::fd::OwnedFd};

use rustix::{
    io::Errno,
    termios::{self, LocalModes, OptionalActions, Termios},
};
use sayso_protocol::{
    Size,
    holder::{Banner, Notice, Pause},
};

use crate::{
    emulator::{Emulator, Mark, PLAIN_INPUT},
    overlay::Overlay,
    typing::Typing,
};

/// Past this a desk skips ahead, so that a stalled one neither slows the agent nor grows without bound.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
const PUSH_TITLE: &[u8] = b"\x1b[22;0t";
const POP_TITLE: &[u8] = b"\x1b[23;0t";

pub struct Desk {
    pub terminal: OwnedFd,
    pub size: Size,
    pub typing: Typing,
    /// It takes the session's size, and does not mean that somebody sits at the machine.
    pub is_viewer: bool,
    /// What its client wants shown in place of the session's banner, once it has said so.
    pub own_banner: Option<Option<Banner>>,
    state: State,
    overlay: Overlay,
    /// The terminal has wrapped its rows anew by itself, so they may not be where the emulator's are.
    has_reflowed: bool,
    /// A bell or a notification that waits until the client gives the terminal back.
    held_signal: String,
    backlog: Vec<u8>,
    /// Sent to the client once the terminal has taken the backlog.
    when_flushed: Option<Notice>,
    original_modes: Option<Termios>,
}

#[derive(Clone, Copy)]
enum State {
    Following,
    Behind(Mark),
    /// The client shows its menu.
    Paused(Mark),
    /// The terminal is the shell's again.
    Away(Mark),
}

impl Desk {
    pub fn new(terminal: OwnedFd, size: Size, typing: Typing) -> Self {
        let _ = rustix::io::ioctl_fionbio(&terminal, true);
        let original_modes = termios::tcgetattr(&terminal).ok();
        let state = State::Away(Mark::default());
        Self {
            terminal,
            size,
            typing,
            is_viewer: false,
            state,
            own_banner: None,
            overlay: Overlay::default(),
            has_reflowed: false,
            held_signal: String::new(),
            backlog: Vec::new(),
            when_flushed: None,
            original_modes,
        }
    }

    /// Its terminal starts blank, with no shell's text to keep.
    pub fn viewer(socket: OwnedFd, size: Size, typing: Typing) -> Self {
        let mut desk = Self::new(socket, size, typing);
        (desk.is_viewer, desk.state) = (true, State::Behind(Mark::default()));
        desk
    }

    pub fn takes_keys(&self) -> bool {
        matches!(self.state, State::Following | State::Behind(_))
    }

    pub fn is_paused(&self) -> bool {
        matches!(self.state, State::Paused(_))
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// The overlay must have been lifted, and then `emulator` fed the output.
    pub fn show(&mut self, output: &[u8], emulator: &mut Emulator) {
        if let State::Following = self.state {
            self.backlog.extend_from_slice(output);
            self.draw_overlay(emulator);
            self.write();
            if self.backlog.len() > MAX_BACKLOG_BYTES {
                self.state = State::Behind(emulator.mark());
            }
        }
    }

    /// Writes sequences that draw nothing. A terminal that is the shell's again gets none.
    pub fn signal(&mut self, sequences: &str) {
        match self.state {
            State::Following => self.backlog.extend_from_slice(sequences.as_bytes()),
            State::Behind(_) | State::Paused(_) => self.held_signal = sequences.into(),
            State::Away(_) => {}
        }
    }

    pub fn overlay(&self) -> &Overlay {
        &self.overlay
    }

    /// Changes what is shown over the agent's screen.
    pub fn change_overlay(&mut self, emulator: &mut Emulator, change: impl FnOnce(&mut Overlay)) {
        self.lift_overlay(emulator);
        change(&mut self.overlay);
        self.draw_overlay(emulator);
    }

    /// Uncovers the agent's screen. It must come before any change to the emulator.
    pub fn lift_overlay(&mut self, emulator: &Emulator) {
        if let State::Following = self.state {
            self.overlay.lift(emulator, &mut self.backlog);
        }
    }

    pub fn draw_overlay(&mut self, emulator: &mut Emulator) {
        match self.state {
            State::Following if self.overlay.is_empty() => {}
            State::Following if self.has_reflowed => self.follow(emulator),
            State::Following => self.overlay.draw(emulator, self.size, &mut self.backlog),
            State::Behind(_) | State::Paused(_) | State::Away(_) => {}
        }
    }

    /// Takes note that the terminal has a new size. Says whether it must be painted afresh, to be rid of an overlay.
    pub fn take_size(&mut self, size: Size) -> bool {
        self.has_reflowed |= size != self.size;
        self.size = size;
        self.overlay.forget() && matches!(self.state, State::Following)
    }

    /// Takes the terminal, or draws it afresh if it is ours already.
    pub fn follow(&mut self, emulator: &mut Emulator) {
        if let State::Away(_) = self.state {
            if let Some(mut modes) = self.original_modes.clone() {
                modes.make_raw();
                let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &modes);
            }
            // What the shell showed scrolls into the terminal's own history.
            let _ = write!(self.backlog, "\r{}", "\n".repeat(self.size.rows.into()));
            self.backlog.extend_from_slice(PUSH_TITLE);
        }
        self.overlay.forget();
        let mark = self.mark(emulator);
        emulator.paint(mark, self.size.rows, &mut self.backlog);
        (self.state, self.has_reflowed) = (State::Following, false);
        self.backlog.extend(std::mem::take(&mut self.held_signal).into_bytes());
        self.draw_overlay(emulator);
    }

    pub fn pause(&mut self, cause: Pause, keys: Vec<u8>, emulator: &mut Emulator) {
        self.lift_overlay(emulator);
        match cause {
            Pause::Prefix => {
                self.state = State::Paused(self.mark(emulator));
                self.backlog.extend_from_slice(PLAIN_INPUT);
            }
            Pause::Suspend => self.leave(emulator),
        }
        self.when_flushed = Some(Notice::Paused { cause, keys });
    }

    pub fn leave(&mut self, emulator: &mut Emulator) {
        match self.state {
            State::Away(_) => return,
            State::Behind(_) | State::Paused(_) => self.follow(emulator),
            State::Following => {}
        }
        self.lift_overlay(emulator);
        let mut mark = emulator.mark();
        emulator.write_farewell(&mut mark, &mut self.backlog);
        self.backlog.extend_from_slice(POP_TITLE);
        self.state = State::Away(mark);
    }

    /// Writes what the terminal will take, and returns what the client may now be told.
    pub fn flush(&mut self, emulator: &mut Emulator) -> Option<Notice> {
        self.write();
        if !self.has_backlog() && matches!(self.state, State::Behind(_)) {
            self.follow(emulator);
        }
        self.when_flushed.take_if(|_| self.backlog.is_empty())
    }

    fn mark(&self, emulator: &mut Emulator) -> Mark {
        match self.state {
            State::Following => emulator.mark(),
            State::Behind(mark) | State::Paused(mark) | State::Away(mark) => mark,
        }
    }

    fn write(&mut self) {
        if !self.has_backlog() {
            return;
        }
        match rustix::io::write(&self.terminal, &self.backlog) {
            Ok(written) if written < self.backlog.len() => drop(self.backlog.drain(..written)),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Ok(_) | Err(_) => self.backlog = Vec::new(),
        }
    }
}

impl Drop for Desk {
    /// A client that was killed could not do this. A shell that has already set modes of its own keeps them.
    fn drop(&mut self) {
        let still_raw =
            termios::tcgetattr(&self.terminal).is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ISIG));
        if let Some(modes) = self.original_modes.as_ref().filter(|_| still_raw) {
            let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, modes);
        }
    }
}

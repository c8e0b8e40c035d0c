//! From the desks and from guarded writes to the agent.

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    process::{Pid, Signal},
};
use sayso_protocol::{
    holder::{GuardedWrite, Notice, WriteFailure, Written},
    keys::{Key, could_answer, keys},
};
use sayso_system::process;

use super::Holder;
use crate::{
    lease::{Lease, Move, Observed, is_an_answer},
    overlay::Overlay,
    typing::Typed,
};

const REMEMBERED_WRITES: usize = 256;
const SHOW_DROPPED_KEYS_MS: u64 = 2000;
const CONTINUE_AFTER_MS: u64 = 300;
/// A program that dies in mid-frame must not hold up every later write.
const MAX_FRAME_MS: u64 = 150;

impl Holder {
    pub(super) fn read_keys(&mut self, index: usize, buffer: &mut [u8]) {
        let client = &mut self.clients[index];
        let Some(desk) = client.desk.as_mut().filter(|desk| desk.takes_keys()) else { return };
        match rustix::io::read(&desk.terminal, &mut *buffer) {
            Err(Errno::AGAIN | Errno::INTR) => {}
            Ok(0) | Err(_) => client.dismiss(self.now),
            Ok(length) => self.take_keys(index, &buffer[..length]),
        }
    }

    pub(super) fn take_keys(&mut self, index: usize, keys: &[u8]) {
        let refuses = self.lease.is_some() || !self.pty.takes_desk_input();
        let Some(desk) = &mut self.clients[index].desk else { return };
        let mut typed = desk.typing.read(keys, refuses);
        let pause = typed.pause.take();
        if !typed.pressed.is_empty() {
            if desk.overlay().note_ends_at().is_some() {
                desk.change_overlay(&mut self.emulator, Overlay::end_note);
            }
            self.fit_desk(index);
        }
        self.pass_on(&typed);
        if let (Some((cause, rest)), Some(desk)) = (pause, &mut self.clients[index].desk) {
            desk.pause(cause, rest, &mut self.emulator);
        }
    }

    pub(super) fn pass_on(&mut self, typed: &Typed) {
        self.pty.send(&typed.for_agent);
        let answers = keys(&typed.for_agent).any(|(key, bytes)| could_answer(key, bytes));
        for &key in &typed.pressed {
            self.last_key_ms = Some(self.now);
            if answers {
                self.last_answer_key_ms = Some(self.now);
                self.answer_key_pending = true;
            }
            self.draft.press(key);
            if key == Key::Byte(0x1a) && self.pty.foreground_group() == Some(self.children.agent) {
                self.timers.continue_agent = Some(self.now + CONTINUE_AFTER_MS);
            }
        }
        if typed.dropped {
            self.timers.hide_dropped_keys = Some(self.now + SHOW_DROPPED_KEYS_MS);
            self.draw_banner();
        }
    }

    /// After Ctrl+Z a program may wait to be continued, and it has no shell that would do it.
    pub(super) fn continue_agent(&self) {
        if let Some(group) = Pid::from_raw(self.children.agent as i32).filter(|_| !self.children.is_ending()) {
            let _ = rustix::process::kill_process_group(group, Signal::CONT);
        }
    }

    pub(super) fn check_answer_key(&mut self) {
        self.answer_key_pending = self.answer_key_pending && !self.pty.all_input_read();
    }

    pub(super) fn begin_write(&mut self, index: usize, write: GuardedWrite) {
        self.check_answer_key();
        let refused = |failure| Written {
            id: write.id.clone(),
            stages_done: 0,
            failure: Some(failure),
            was_read: false,
            last_key_ms: None,
        };
        let written = match self.past_writes.iter().find(|past| past.id == write.id) {
            Some(past) => past.clone(),
            None if self.lease.is_some() => refused(WriteFailure::Busy),
            None if self.children.is_ending() => refused(WriteFailure::Abandoned),
            // That key will close the dialog on the screen, and the next one may look the same.
            None if self.answer_key_pending && is_an_answer(&write) => refused(WriteFailure::NotReading),
            None => return self.lease = Some(Lease::new(self.clients[index].id, write, self.now)),
        };
        self.clients[index].tell(&Notice::Written(written));
    }

    pub(super) fn advance_lease(&mut self) {
        let Some(mut lease) = self.lease.take() else { return };
        if lease.is_writing() {
            match lease.advance(&self.observe()) {
                Move::Wait => {}
                Move::Type(keys) => self.pty.send(keys.as_bytes()),
                Move::Report(written) => self.report_write(lease.owner, written),
            }
        }
        self.lease = Some(lease).filter(|lease| !lease.is_over(self.now));
    }

    pub(super) fn release_lease(&mut self, owner: u64) {
        if let Some(mut lease) = self.lease.take_if(|lease| lease.owner == owner).filter(Lease::is_writing) {
            self.report_write(owner, lease.end(Some(WriteFailure::Abandoned), self.last_key_ms));
        }
    }

    fn report_write(&mut self, owner: u64, written: Written) {
        self.answer_key_pending |= written.stages_done > 0 && written.failure.is_none();
        self.check_answer_key();
        if self.past_writes.len() == REMEMBERED_WRITES {
            self.past_writes.pop_front();
        }
        self.past_writes.push_back(written.clone());
        if let Some(client) = self.clients.iter_mut().find(|client| client.id == owner) {
            client.tell(&Notice::Written(written));
        }
    }

    fn observe(&self) -> Observed {
        let pasting = self.clients.iter().flat_map(|client| &client.desk).any(|desk| desk.typing.is_pasting());
        let all_input_read = !pasting && self.pty.all_input_read();
        let foreground = self.pty.foreground_group();
        let stopped = foreground.is_none_or(process::is_stopped);
        let screen = self.screen();
        // Last, to leave the agent the least time in which to change its screen unseen.
        let output_waits =
            poll(&mut [PollFd::new(&self.pty.master, PollFlags::IN)], Some(&Timespec::default())) != Ok(0);
        Observed {
            now: self.now,
            screen,
            all_input_read,
            drawing: output_waits || self.emulator.in_frame() && self.now < self.last_output_ms + MAX_FRAME_MS,
            stopped,
            draft: self.draft.exists(),
            last_status: self.reports.last_status(),
            last_key_ms: self.last_key_ms,
        }
    }
}

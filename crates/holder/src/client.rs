//! One connection to the holder's socket.

use std::{
    io::{ErrorKind, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
};

use sayso_protocol::{
    Refusal,
    holder::{self, Instruction, MAX_LINE_BYTES, Notice},
};
use sayso_system::descriptors;

use crate::desk::Desk;

/// A client this far behind is dropped.
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// How long the terminal of a client that is leaving may take to accept its reset.
const FAREWELL_MS: u64 = 2000;

pub struct Client {
    // Fields are dropped in order. The terminal's modes must be restored before the socket closes, because the client
    // may then lend the terminal to another holder.
    pub desk: Option<Desk>,
    pub id: u64,
    pub socket: UnixStream,
    /// Set for a process inside a session.
    pub refusal: Option<Refusal>,
    pub watches_reports: bool,
    pub watches_screen: bool,
    /// The program ends when this client has gone.
    pub is_tether: bool,
    pub descriptor: Option<OwnedFd>,
    /// Set once it is leaving.
    pub drop_at: Option<u64>,
    received: Vec<u8>,
    unsent: Vec<u8>,
}

impl Client {
    pub fn new(id: u64, socket: UnixStream, refusal: Option<Refusal>) -> Self {
        Self {
            id,
            socket,
            refusal,
            watches_reports: false,
            watches_screen: false,
            is_tether: false,
            desk: None,
            descriptor: None,
            drop_at: None,
            received: Vec::new(),
            unsent: Vec::new(),
        }
    }

    pub fn receive(&mut self, buffer: &mut [u8], now: u64) -> Vec<Instruction> {
        let length = match descriptors::receive(&self.socket, buffer) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => return Vec::new(),
            Ok((length, descriptor)) => {
                self.descriptor = descriptor.or(self.descriptor.take());
                length
            }
            Err(_) => 0,
        };
        if length == 0 || self.received.len() > MAX_LINE_BYTES {
            self.dismiss(now);
        }
        let Some(last_break) = memchr::memrchr(b'\n', &buffer[..length]) else {
            self.received.extend_from_slice(&buffer[..length]);
            return Vec::new();
        };
        let mut lines = std::mem::replace(&mut self.received, buffer[last_break + 1..length].to_vec());
        lines.extend_from_slice(&buffer[..last_break]);
        lines
            .split(|&byte| byte == b'\n')
            .map(|line| serde_json::from_slice(line).unwrap_or(Instruction::Unknown))
            .collect()
    }

    pub fn tell(&mut self, notice: &Notice) {
        self.unsent.extend(holder::line(notice));
        self.flush();
        if self.unsent.len() > MAX_UNSENT_BYTES {
            self.drop_at = Some(0);
        }
    }

    pub fn flush(&mut self) {
        if self.has_unsent() {
            match self.socket.write(&self.unsent) {
                Ok(written) => self.unsent = self.unsent.split_off(written),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(_) => self.unsent = Vec::new(),
            }
        }
    }

    /// Its desk, unless that is a viewer.
    pub fn local_desk(&self) -> Option<&Desk> {
        self.desk.as_ref().filter(|desk| !desk.is_viewer)
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn dismiss(&mut self, now: u64) {
        self.drop_at.get_or_insert(now + FAREWELL_MS);
    }

    pub fn is_gone(&self, now: u64) -> bool {
        let owed = self.has_unsent() || self.desk.as_ref().is_some_and(Desk::has_backlog);
        self.drop_at.is_some_and(|deadline| !owed || now >= deadline)
    }
}

//! Who may connect, and what each instruction does.

use std::{os::fd::AsFd, path::Path, process::Stdio};

use sayso_protocol::{
    Refusal, Size,
    holder::{Instruction, Notice, VERSION},
};
use sayso_system::{process, tree};

use super::Holder;
use crate::{children, client::Client, desk::Desk, typing::Typing};

const MAX_CLIENTS: usize = 128;

impl Holder {
    pub(super) fn accept(&mut self) {
        let Ok((socket, _)) = self.listener.accept() else { return };
        if self.clients.len() >= MAX_CLIENTS || socket.set_nonblocking(true).is_err() {
            return;
        }
        let refusal = match tree::session_of_peer(socket.as_fd(), self.socket_path.parent().unwrap_or(Path::new("/"))) {
            Ok(session) => session.map(Refusal::inside_session),
            Err(error) => Some(Refusal::unknown_caller(error)),
        };
        self.clients_accepted += 1;
        let mut client = Client::new(self.clients_accepted, socket, refusal);
        client.tell(&Notice::Hello { version: VERSION, pids: self.pids() });
        if let Some(refusal) = client.refusal.clone() {
            client.tell(&Notice::Refused { refusal });
        }
        self.clients.push(client);
    }

    pub(super) fn read_instructions(&mut self, index: usize, buffer: &mut [u8]) {
        for instruction in self.clients[index].receive(buffer, self.now) {
            if self.clients[index].refusal.is_none() || matches!(instruction, Instruction::StartDaemon) {
                self.serve(index, instruction);
            }
        }
    }

    fn serve(&mut self, index: usize, instruction: Instruction) {
        // No reply is newer than the reports that its client has.
        self.publish_reports();
        let client = &mut self.clients[index];
        match instruction {
            Instruction::Watch { screen } => {
                client.watches_screen = screen;
                if !std::mem::replace(&mut client.watches_reports, true) {
                    self.reports.after(0).into_iter().for_each(|report| client.tell(&Notice::Report(report)));
                }
                self.announce_desks();
                self.serve(index, Instruction::Screen);
            }
            Instruction::Screen => {
                self.published_screen = Default::default();
                let screen =
                    sayso_protocol::holder::Screen { input_waits: !self.pty.all_input_read(), ..self.screen() };
                self.clients[index].tell(&Notice::Screen(screen));
            }
            Instruction::Environment => client.tell(&Notice::Environment { env: self.spec.agent.env.clone() }),
            Instruction::Write(write) => self.begin_write(index, write),
            Instruction::Release => {
                let owner = client.id;
                self.release_lease(owner);
            }
            Instruction::Banner { text } if text != self.banner => {
                let bell = if text.is_some() { "\x07" } else { "" };
                self.on_each_desk(|desk, _| {
                    if desk.own_banner.is_none() {
                        desk.signal(bell);
                    }
                });
                self.banner = text;
                self.draw_banner();
            }
            Instruction::OwnBanner { banner } => {
                if let Some(desk) = &mut client.desk {
                    desk.own_banner = Some(banner);
                    self.draw_banner();
                }
            }
            Instruction::Signal { sequences } => client.desk.iter_mut().for_each(|desk| desk.signal(&sequences)),
            Instruction::Note { lines } => {
                if let Some(desk) = client.desk.as_mut().filter(|desk| desk.takes_keys()) {
                    desk.change_overlay(&mut self.emulator, |overlay| overlay.set_note(lines, self.now));
                }
            }
            Instruction::SshAgent { socket } => self.ssh_agent.iter_mut().for_each(|link| link.offer(&socket)),
            Instruction::Tether => client.is_tether = true,
            Instruction::Kill => self.children.end(self.now),
            Instruction::Attach { size, prefix, keys } => {
                let typing = Typing::new(prefix, self.spec.suspends_desk);
                let Some(terminal) = client.descriptor.take() else { return client.dismiss(self.now) };
                client.desk = Some(Desk::new(terminal, size.clamped(), typing));
                self.timers.stop_awaiting_desk = None;
                self.resume(index, size);
                self.take_keys(index, &keys);
                self.announce_desks();
            }
            Instruction::View => {
                let Some(socket) = client.descriptor.take() else { return client.dismiss(self.now) };
                let size = self.emulator.size();
                client.desk = Some(Desk::viewer(socket, size, Typing::of_viewer(self.spec.suspends_desk)));
                client.tell(&Notice::Sized { size });
                self.repaint(index);
            }
            Instruction::Repaint => self.repaint(index),
            Instruction::Resize { size } => {
                if let Some(desk) = &mut client.desk {
                    let was_covered = desk.take_size(size.clamped());
                    self.fit(size.clamped());
                    if was_covered {
                        self.repaint(index);
                    }
                }
            }
            Instruction::Resume { .. } if self.finished => client.dismiss(self.now),
            Instruction::Resume { size, keys } => {
                self.resume(index, size);
                self.pass_on(&Typing::literal(&keys, self.lease.is_some()));
            }
            Instruction::StartDaemon => {
                let mut daemon = children::command(&self.spec.daemon);
                daemon.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
                // SAFETY: the holder never starts a thread.
                let _ = unsafe { process::spawn_outside_tree(&mut daemon) };
            }
            Instruction::Banner { .. } | Instruction::Unknown => {}
        }
    }

    pub(super) fn announce_desks(&mut self) {
        let desks = Notice::Desks { count: self.clients.iter().filter(|client| client.local_desk().is_some()).count() };
        self.clients.iter_mut().filter(|client| client.watches_reports).for_each(|client| client.tell(&desks));
    }

    fn resume(&mut self, index: usize, size: Size) {
        if self.clients[index].desk.is_some() {
            self.fit(size.clamped());
        }
        let Some(desk) = &mut self.clients[index].desk else { return };
        desk.size = size.clamped();
        self.repaint(index);
    }

    fn repaint(&mut self, index: usize) {
        let Some(desk) = &mut self.clients[index].desk else { return };
        desk.follow(&mut self.emulator);
        self.draw_banner();
    }
}

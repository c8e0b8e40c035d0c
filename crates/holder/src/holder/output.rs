//! From the agent to the desks, the recording and the watchers.

use sayso_protocol::{
    Size,
    holder::{Notice, Screen},
};

use super::Holder;
use crate::{
    desk::Desk,
    emulator::{Effects, Emulator},
};

const PUBLISH_SCREEN_MS: u64 = 80;
const SHRINK_AFTER_QUIET_MS: u64 = 1000;
const DROPPED_KEYS: &str = "sayso: keys ignored while an answer or message went to the agent";

impl Holder {
    /// Returns whether there was any.
    pub(super) fn read_output(&mut self, buffer: &mut [u8]) -> bool {
        let Ok(length @ 1..) = rustix::io::read(&self.pty.master, &mut *buffer) else { return false };
        self.take_output(&buffer[..length]);
        true
    }

    /// Returns whether there was any.
    pub(super) fn read_captured(&mut self, buffer: &mut [u8]) -> bool {
        let shown = self.capture.as_mut().and_then(|capture| capture.read(buffer));
        self.capture.take_if(|capture| capture.has_ended);
        shown.map(|shown| self.take_output(&shown)).is_some()
    }

    fn take_output(&mut self, bytes: &[u8]) {
        let mut effects = Effects { output: Vec::with_capacity(bytes.len()), ..Effects::default() };
        // Notes and the banner are lifted first, or the output could scroll them into the terminal's history.
        self.on_each_desk(Desk::lift_note);
        let banner = self.shown_banner().map(String::from);
        if banner.is_some() {
            self.emulator.write_top_row(None, &mut effects.output);
        }
        self.emulator.feed(bytes, &mut effects);
        if let Some(banner) = &banner {
            self.emulator.write_top_row(Some(banner), &mut effects.output);
        }
        self.show(&effects.output);
        self.on_each_desk(Desk::draw_note);
        self.pty.reply(&effects.replies);
        let was_recording = !self.recorder.has_stopped();
        self.recorder.output(bytes, &mut self.emulator);
        if was_recording == self.recorder.has_stopped() {
            self.tell_watchers(&Notice::Screen(self.screen()));
        }
        for (kind, text) in effects.reports {
            match self.reports.push(kind, text, self.now, self.last_key_ms) {
                due if due > self.now => self.timers.publish_reports = Some(due),
                _ => self.publish_reports(),
            }
        }
        self.last_output_ms = self.now;
        self.timers.shrink.get_or_insert(self.now + SHRINK_AFTER_QUIET_MS);
        if self.clients.iter().any(|client| client.watches_screen) {
            self.timers.publish_screen.get_or_insert(self.now + PUBLISH_SCREEN_MS);
        }
    }

    pub(super) fn publish_reports(&mut self) {
        self.reports.take_news().into_iter().for_each(|report| self.tell_watchers(&Notice::Report(report)));
    }

    fn tell_watchers(&mut self, notice: &Notice) {
        self.clients.iter_mut().filter(|client| client.watches_reports).for_each(|client| client.tell(notice));
    }

    pub(super) fn show(&mut self, output: &[u8]) {
        for desk in self.clients.iter_mut().filter_map(|client| client.desk.as_mut()) {
            desk.show(output, &mut self.emulator);
        }
    }

    fn on_each_desk(&mut self, act: impl Fn(&mut Desk, &Emulator)) {
        self.clients.iter_mut().filter_map(|client| client.desk.as_mut()).for_each(|desk| act(desk, &self.emulator));
    }

    /// Takes away the notes whose time is over by then.
    pub(super) fn end_notes(&mut self, by: u64) {
        self.on_each_desk(|desk, emulator| {
            if desk.note_ends_at().is_some_and(|end| end <= by) {
                desk.set_note(None, emulator);
            }
        });
    }

    pub(super) fn shown_banner(&self) -> Option<&str> {
        self.timers.hide_dropped_keys.map(|_| DROPPED_KEYS).or(self.banner.as_deref())
    }

    pub(super) fn draw_banner(&mut self) {
        let mut output = Vec::new();
        self.emulator.write_top_row(self.shown_banner(), &mut output);
        self.show(&output);
    }

    pub(super) fn screen(&self) -> Screen {
        Screen {
            agent_in_foreground: self.pty.foreground_group() == Some(self.children.agent),
            recording_stopped: self.recorder.has_stopped(),
            line_mode: self.pty.in_line_mode(),
            hides_input: self.pty.hides_input(),
            last_answer_key_ms: self.last_answer_key_ms,
            has_draft: self.draft.exists(),
            wrapped_rows: Some(self.emulator.wrapped_rows()),
            ..self.emulator.screen()
        }
    }

    pub(super) fn publish_screen(&mut self) {
        self.publish_reports();
        self.check_answer_key();
        let screen = self.screen();
        if screen != self.published_screen {
            let notice = Notice::Screen(screen.clone());
            self.clients.iter_mut().filter(|client| client.watches_screen).for_each(|client| client.tell(&notice));
            self.published_screen = screen;
        }
    }

    pub(super) fn shrink_if_quiet(&mut self) {
        let quiet_at = self.last_output_ms + SHRINK_AFTER_QUIET_MS;
        if self.now < quiet_at {
            self.timers.shrink = Some(quiet_at);
        } else {
            self.emulator.shrink();
            sayso_system::release_free_memory();
        }
    }

    /// The session takes the size of the desk in use. Returns whether that changed it.
    pub(super) fn fit(&mut self, size: Size) -> bool {
        let changes = size != self.emulator.size();
        if changes {
            self.end_notes(u64::MAX);
            self.emulator.resize(size);
            self.pty.resize(size);
            self.recorder.resize(size);
            for client in &mut self.clients {
                if let Some(viewer) = client.desk.as_mut().filter(|desk| desk.is_viewer) {
                    viewer.size = size;
                    client.tell(&Notice::Sized { size });
                }
            }
        }
        changes
    }

    /// Fits the session to a desk that has been showing it at another size.
    pub(super) fn fit_desk(&mut self, index: usize) {
        let Some(size) = self.clients[index].local_desk().map(|desk| desk.size) else { return };
        if let (true, Some(desk)) = (self.fit(size), &mut self.clients[index].desk) {
            desk.follow(&mut self.emulator);
        }
    }

    pub(super) fn fit_remaining_desk(&mut self) {
        if let Some(index) = self.clients.iter().rposition(|client| client.local_desk().is_some_and(|d| d.takes_keys()))
        {
            self.fit_desk(index);
        }
    }
}

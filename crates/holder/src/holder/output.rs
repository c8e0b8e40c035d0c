//! From the agent to the desks, the recording and the watchers.

use sayso_protocol::{
    Size,
    holder::{Banner, Notice, Screen},
};

use super::Holder;
use crate::{
    desk::Desk,
    emulator::{Effects, Emulator},
    overlay::Overlay,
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
        // Overlays are lifted first, or the output could scroll them into the terminal's history.
        self.on_each_desk(|desk, emulator| desk.lift_overlay(emulator));
        self.emulator.feed(bytes, &mut effects);
        self.on_each_desk(|desk, emulator| desk.show(&effects.output, emulator));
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

    pub(super) fn on_each_desk(&mut self, act: impl Fn(&mut Desk, &mut Emulator)) {
        let desks = self.clients.iter_mut().filter_map(|client| client.desk.as_mut());
        desks.for_each(|desk| act(desk, &mut self.emulator));
    }

    /// Takes away the notes whose time is over by then.
    pub(super) fn end_notes(&mut self, by: u64) {
        self.on_each_desk(|desk, emulator| {
            if desk.overlay().note_ends_at().is_some_and(|end| end <= by) {
                desk.change_overlay(emulator, Overlay::end_note);
            }
        });
    }

    /// Gives each desk the banner that is now due to it.
    pub(super) fn draw_banner(&mut self) {
        let plain = |text: &str| Banner { text: text.into(), ..Banner::default() };
        let (urgent, shared) =
            (self.timers.hide_dropped_keys.map(|_| plain(DROPPED_KEYS)), self.banner.as_deref().map(plain));
        self.on_each_desk(|desk, emulator| {
            let due = urgent.as_ref().or(desk.own_banner.as_ref().unwrap_or(&shared).as_ref()).cloned();
            if due != desk.overlay().banner {
                desk.change_overlay(emulator, |overlay| overlay.banner = due);
            }
        });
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
            self.on_each_desk(|desk, emulator| desk.lift_overlay(emulator));
            self.emulator.resize(size);
            self.pty.resize(size);
            self.recorder.resize(size);
            for client in &mut self.clients {
                if let Some(viewer) = client.desk.as_mut().filter(|desk| desk.is_viewer) {
                    viewer.size = size;
                    client.tell(&Notice::Sized { size });
                }
            }
            self.on_each_desk(Desk::draw_overlay);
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

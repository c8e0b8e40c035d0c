//! Queries and state changes.
//!
//! The holder answers every query itself and keeps it from the desks, so a program gets exactly one reply however
//! many desks are attached.

use std::io::Write;

use alacritty_terminal::term::TermMode;
use sayso_protocol::{holder::ReportKind, limits::MAX_COLUMNS};

use super::{Effects, Emulator, modes::Modes};

const MAX_REPORT_BYTES: usize = 4096;
const MAX_LINK_BYTES: usize = 2048;
const SYNCHRONISED_FRAME: u16 = 2026;

/// Who gets to see a sequence as it was written.
#[derive(Clone, Copy)]
enum Route {
    Both,
    Desks,
    Grid,
    Nobody,
}

impl Emulator {
    pub(super) fn control(&mut self, sequence: &[u8], effects: &mut Effects) {
        let route = match sequence {
            [_, b'[', body @ .., last] => self.csi(&String::from_utf8_lossy(body), *last, effects),
            [_, b']', body @ .., 0x07] | [_, b']', body @ .., 0x1b, b'\\'] => self.osc(body, effects),
            [_, b'P', b'+' | b'$', b'q', ..] | [_, b'Z'] => Route::Nobody,
            [_, b'_', b'G', body @ ..] if memchr::memmem::find(&body[..body.len().min(64)], b"a=q").is_some() => {
                Route::Nobody
            }
            [_, b'c'] => {
                self.modes = Modes::default();
                self.history.clear();
                Route::Both
            }
            _ => Route::Desks,
        };
        if matches!(route, Route::Both | Route::Grid) {
            self.draw(sequence);
            effects.replies.append(&mut self.replies.0.borrow_mut());
        }
        if matches!(route, Route::Both | Route::Desks) {
            effects.output.extend_from_slice(sequence);
        }
    }

    fn csi(&mut self, body: &str, last: u8, effects: &mut Effects) -> Route {
        let prefix = body.chars().next().filter(|c| ('<'..='?').contains(c));
        let suffix = body.chars().last().filter(|c| (' '..='/').contains(c));
        let numbers: Vec<u16> = (body.trim_matches(|c: char| !c.is_ascii_digit() && c != ';').split(';'))
            .map(|number| if number.is_empty() { 0 } else { number.parse().unwrap_or(u16::MAX) })
            .collect();
        let number = |index: usize| numbers.get(index).copied().unwrap_or(0);
        let alternate = self.is_alternate();
        let mut reply = |text: &str| {
            effects.replies.extend_from_slice(text.as_bytes());
            Route::Nobody
        };
        match (prefix, suffix, last) {
            (Some('?'), None, b'h' | b'l') => {
                numbers.iter().for_each(|&mode| self.set_private_mode(mode, last == b'h'));
                return Route::Desks;
            }
            (Some('?'), Some('$'), b'p') => {
                let known = self.modes.private(number(0)).or((number(0) == SYNCHRONISED_FRAME).then_some(false));
                return known.map_or(Route::Grid, |on| reply(&format!("\x1b[?{};{}$y", number(0), 2 - u8::from(on))));
            }
            (Some('?'), None, b'u') => return reply(&format!("\x1b[?{}u", self.modes.keyboard_flags(alternate))),
            (None, None, b'c') => return reply("\x1b[?62;22c"),
            (Some('>'), None, b'q') => return reply(concat!("\x1bP>|sayso ", env!("CARGO_PKG_VERSION"), "\x1b\\")),
            (None, None, b't') if matches!(number(0), 22 | 23) => return Route::Desks,
            (_, _, b'c' | b'n' | b't') | (_, Some('$'), b'p' | b'u') => return Route::Grid,
            (Some('?'), _, b'm' | b'S') | (None, None, b'x') => return Route::Nobody,
            (None, None, b'b') if number(0) > MAX_COLUMNS => return Route::Nobody,

            (Some('>'), None, b'u') => self.modes.push_keyboard(alternate, number(0)),
            (Some('<'), None, b'u') => self.modes.pop_keyboard(alternate, number(0).max(1)),
            (Some('='), None, b'u') => {
                let old = self.modes.keyboard_flags(alternate);
                let flags = match number(1) {
                    2 => old | number(0),
                    3 => old & !number(0),
                    _ => number(0),
                };
                self.modes.pop_keyboard(alternate, 1);
                self.modes.push_keyboard(alternate, flags);
            }
            (Some('>'), None, b'm') if matches!(number(0), 0 | 4) => self.modes.other_keys = number(1),
            (None, None, b'm') => self.set_rare_styles(body),
            (None, Some(' '), b'q') => self.modes.cursor_style = number(0),
            (None, None, b'r') => {
                let top = number(0).max(1);
                let bottom = if number(1) == 0 { self.size.rows } else { number(1).min(self.size.rows) };
                if top >= bottom {
                    return Route::Nobody;
                }
                self.modes.region = (top > 1 || bottom < self.size.rows).then_some((top, bottom));
                return Route::Both;
            }
            (None, None, b'J') if number(0) == 3 && !alternate => {
                self.pack_history();
                self.history.clear();
            }
            _ => return Route::Both,
        }
        Route::Desks
    }

    fn set_private_mode(&mut self, mode: u16, on: bool) {
        self.modes.set_private(mode, on);
        let mode = match mode {
            // The grid would hold output back, and the queries in it, until the frame ends.
            SYNCHRONISED_FRAME => return self.in_frame = on,
            47 | 1047 | 1049 => {
                self.before_screen_switch(on);
                1049
            }
            // Switching between 80 and 132 columns would clear the grid but not most desks.
            3 => return,
            other => other,
        };
        self.draw(format!("\x1b[?{mode}{}", if on { 'h' } else { 'l' }).as_bytes());
    }

    fn osc(&mut self, body: &[u8], effects: &mut Effects) -> Route {
        let text = String::from_utf8_lossy(&body[..body.len().min(MAX_REPORT_BYTES)]);
        let (code, argument) = text.split_once(';').unwrap_or((&text, ""));
        match (code, argument) {
            ("7501", "?") => effects.replies.extend_from_slice(b"\x1b]7501;?\x1b\\"),
            ("7501", status) => effects.reports.push((ReportKind::Status, status.into())),
            ("0" | "2", title) => {
                self.title = Some(title.replace(char::is_control, ""));
                effects.reports.extend(self.title.clone().map(|title| (ReportKind::Title, title)));
                return Route::Desks;
            }
            ("8", _) => return if body.len() <= MAX_LINK_BYTES { Route::Both } else { Route::Desks },
            ("10" | "11" | "12", "?") => {
                let colour = if code == "11" { &self.colours.background } else { &self.colours.foreground };
                let _ = write!(effects.replies, "\x1b]{code};{colour}\x1b\\");
            }
            // The clipboard and the palette are the desk's, and not the program's to read.
            _ if argument.split(';').any(|field| field == "?") => {}
            _ => {
                self.modes.recoloured |= matches!(code, "4" | "10" | "11" | "12");
                return Route::Desks;
            }
        }
        Route::Nobody
    }

    pub(super) fn is_alternate(&self) -> bool {
        self.term.mode().contains(TermMode::ALT_SCREEN)
    }
}

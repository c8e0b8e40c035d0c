//! Taking the terminal, waiting on it, and giving it back whole however the board ends.

use std::{
    cell::RefCell,
    io::{BufWriter, Stdout, Write, stdin, stdout},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net::UnixStream,
    },
    sync::Once,
    time::Duration,
};

use anyhow::Result;
use ratatui::{Frame, TerminalOptions, Viewport, backend::CrosstermBackend, layout::Rect, style::Color};
use rustix::{
    event::{PollFd, PollFlags, poll},
    io::Errno,
    termios::{self, OptionalActions, QueueSelector, Termios},
};
use sayso_holder::{PLAIN_INPUT, PLAIN_OUTPUT};
use sayso_protocol::Size;
use signal_hook::{
    consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH},
    iterator::{backend::SignalDelivery, exfiltrator::SignalOnly},
};

use super::keys::{Decoder, Key};
use crate::job;

const ALTERNATE_SCREEN: &[u8] = b"\x1b[?1049h";
/// Turns wrapping off, so that a character of doubtful width cannot shift the rows, and paste and focus reports on.
const BOARD_MODES: &[u8] = b"\x1b[?7l\x1b[?2004h\x1b[?1004h";
const USUAL_MODES: &[u8] = b"\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[0m\x1b[?1049l\x1b[?25h";
/// An escape that nothing follows within this time is the Esc key.
const ESCAPE_MS: u64 = 25;
const FRAME_BYTES: usize = 64 << 10;

thread_local! {
    /// The modes to go back to, while this thread has the terminal.
    static FOUND_MODES: RefCell<Option<Termios>> = const { RefCell::new(None) };
}

pub struct Terminal {
    screen: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    signals: SignalDelivery<UnixStream, SignalOnly>,
    decoder: Decoder,
    has_colour: bool,
}

pub enum Happening {
    /// The keys that came together.
    Keys(Vec<Key>),
    /// The bell of the inbox rang.
    News,
    /// The terminal was resized, or the process was stopped and goes on.
    Uncovered,
    ToldToEnd,
    Nothing,
}

impl Terminal {
    pub fn take() -> Result<Self> {
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                give_back();
                report(panic);
            }));
        });
        // In the background this stops the process until it is brought forward, so no key of the shell's is taken.
        termios::tcdrain(stdin())?;
        let (read, write) = UnixStream::pair()?;
        let watched = [SIGWINCH, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM];
        let backend = CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, stdout()));
        let mut terminal = Self {
            screen: ratatui::Terminal::with_options(backend, TerminalOptions { viewport: Viewport::Fixed(area()) })?,
            signals: SignalDelivery::with_pipe(read, write, SignalOnly, watched)?,
            decoder: Decoder::default(),
            has_colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
        };
        terminal.enter()?;
        Ok(terminal)
    }

    /// Sets the board's modes, drops what was typed before, and starts from a blank screen.
    fn enter(&mut self) -> Result<()> {
        let mut modes = termios::tcgetattr(stdin())?;
        if FOUND_MODES.with_borrow(Option::is_none) {
            FOUND_MODES.set(Some(modes.clone()));
            write(&[PLAIN_OUTPUT, ALTERNATE_SCREEN].concat());
        }
        modes.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Flush, &modes)?;
        write(&[PLAIN_INPUT, BOARD_MODES].concat());
        self.decoder = Decoder::default();
        self.clear()
    }

    /// Has the next drawing paint every cell, at the size that the terminal has now.
    pub fn clear(&mut self) -> Result<()> {
        Ok(self.screen.resize(area())?)
    }

    pub fn draw<T: Default>(&mut self, paint: impl FnOnce(&mut Frame) -> T) -> Result<T> {
        let (mut result, has_colour) = (T::default(), self.has_colour);
        self.screen.draw(|frame| {
            result = paint(frame);
            for cell in frame.buffer_mut().content.iter_mut().filter(|_| !has_colour) {
                cell.set_fg(Color::Reset).set_bg(Color::Reset);
            }
        })?;
        Ok(result)
    }

    pub fn suspend(&mut self) -> Result<()> {
        give_back();
        job::suspend(stdin())?;
        self.enter()
    }

    /// Sleeps until something happens or the time is up. Keys come before news.
    pub fn wait(&mut self, bell: BorrowedFd, timeout_ms: Option<u64>) -> Happening {
        let input = stdin();
        let [has_keys, has_news, _] = ready([input.as_fd(), bell, self.signals.get_read().as_fd()], timeout_ms);
        let signals: Vec<_> = self.signals.pending().collect();
        if signals.iter().any(|signal| ![SIGWINCH, SIGCONT].contains(signal)) {
            return Happening::ToldToEnd;
        }
        if !signals.is_empty() {
            // While the process was stopped, the shell may have set modes of its own.
            let fresh = if signals.contains(&SIGCONT) { self.enter() } else { self.clear() };
            return fresh.map_or(Happening::ToldToEnd, |()| Happening::Uncovered);
        }
        match (has_keys, has_news) {
            (true, _) => read().map_or(Happening::ToldToEnd, |bytes| Happening::Keys(self.decoder.decode(&bytes))),
            (false, true) => Happening::News,
            (false, false) => Happening::Nothing,
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Also drops the keys that are still unread, which were not meant for whatever has the terminal next.
fn give_back() {
    if let Some(modes) = FOUND_MODES.take() {
        write(USUAL_MODES);
        let _ = termios::tcflush(stdin(), QueueSelector::IFlush);
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &modes);
    }
}

/// A terminal that is gone has no use for it, so failure is not reported.
pub fn write(bytes: &[u8]) {
    let _ = stdout().write_all(bytes).and_then(|()| stdout().flush());
}

/// Gives `None` once the terminal is gone.
fn read() -> Option<Vec<u8>> {
    let (mut bytes, mut buffer) = (Vec::new(), [0; 4096]);
    loop {
        match rustix::io::read(stdin(), &mut buffer) {
            Ok(length @ 1..) => bytes.extend_from_slice(&buffer[..length]),
            Err(Errno::INTR | Errno::AGAIN) => {}
            _ => return None,
        }
        if bytes.last() != Some(&0x1b) || ready([stdin().as_fd()], Some(ESCAPE_MS)) == [false] {
            return Some(bytes);
        }
    }
}

fn ready<const N: usize>(descriptors: [BorrowedFd; N], timeout_ms: Option<u64>) -> [bool; N] {
    let mut watched = descriptors.map(|descriptor| PollFd::from_borrowed_fd(descriptor, PollFlags::IN));
    let timeout = timeout_ms.and_then(|ms| Duration::from_millis(ms).try_into().ok());
    let _ = poll(&mut watched, timeout.as_ref());
    watched.map(|descriptor| !descriptor.revents().is_empty())
}

fn area() -> Rect {
    let size = termios::tcgetwinsize(stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    let size = size.map_or_else(Size::default, |size| Size { columns: size.ws_col, rows: size.ws_row }.clamped());
    Rect::new(0, 0, size.columns, size.rows)
}

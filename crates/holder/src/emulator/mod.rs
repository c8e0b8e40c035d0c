//! The emulated terminal. It does no I/O: what must happen comes out as [`Effects`].

mod clusters;
mod controls;
mod covering;
mod history;
mod log;
mod modes;
mod paint;
pub mod preview;
mod rare_styles;
mod resizing;
mod rows;
mod splitter;
#[cfg(test)]
mod tests;

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

use alacritty_terminal::{
    Term,
    event::{Event, EventListener},
    grid::Dimensions,
    index::Line,
    term::{
        Config, TermMode,
        cell::{Cell, Flags},
        test::TermSize,
    },
    vte::ansi::Processor,
};
pub use covering::Spot;
use history::{History, MAX_HISTORY_ROWS};
use modes::Modes;
pub use modes::{PLAIN_INPUT, PLAIN_OUTPUT};
pub use paint::Mark;
use sayso_protocol::{
    Colours, Size,
    holder::{ReportKind, Screen},
};
use splitter::{Piece, Splitter};

/// Under the thousand spare rows that the grid keeps, so that packing frees and allocates nothing.
const PACK_AFTER_ROWS: usize = 256;
/// So few bytes that the rows they scroll always fit the grid's own history.
const DRAW_BYTES: usize = 4096;
const CHECK_MARKS_AFTER_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Effects {
    /// For the desks.
    pub output: Vec<u8>,
    /// For the program.
    pub replies: Vec<u8>,
    pub reports: Vec<(ReportKind, String)>,
}

pub struct Emulator {
    term: Term<Replies>,
    parser: Processor,
    splitter: Splitter,
    replies: Replies,
    history: History,
    modes: Modes,
    size: Size,
    colours: Colours,
    title: Option<String>,
    in_frame: bool,
    /// The last character was a zero-width joiner.
    is_joining: bool,
    unchecked_bytes: usize,
}

#[derive(Clone, Default)]
struct Replies(Rc<RefCell<Vec<u8>>>);

impl EventListener for Replies {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(text) = event {
            self.0.borrow_mut().extend_from_slice(text.as_bytes());
        }
    }
}

fn dimensions(size: Size) -> TermSize {
    TermSize::new(size.columns.into(), size.rows.into())
}

fn new_term(size: Size, replies: &Replies) -> Term<Replies> {
    Term::new(Config { scrolling_history: MAX_HISTORY_ROWS, ..Config::default() }, &dimensions(size), replies.clone())
}

impl Emulator {
    pub fn new(size: Size, colours: Option<Colours>) -> Self {
        let (size, replies) = (size.clamped(), Replies::default());
        let dark = || Colours { foreground: "rgb:ffff/ffff/ffff".into(), background: "rgb:0000/0000/0000".into() };
        Self {
            term: new_term(size, &replies),
            parser: Processor::new(),
            splitter: Splitter::default(),
            replies,
            history: History::Styled(Default::default()),
            modes: Modes::default(),
            size,
            colours: colours.unwrap_or_else(dark),
            title: None,
            in_frame: false,
            is_joining: false,
            unchecked_bytes: 0,
        }
    }

    /// One that forgets nothing, for [`Self::into_log`].
    pub fn logging() -> Self {
        Self { history: History::Log(String::new()), ..Self::new(Size::default(), None) }
    }

    pub fn feed(&mut self, bytes: &[u8], effects: &mut Effects) {
        let mut splitter = std::mem::take(&mut self.splitter);
        for chunk in bytes.chunks(DRAW_BYTES) {
            splitter.split(chunk, |piece| match piece {
                Piece::Control(sequence) => {
                    self.is_joining = false;
                    self.control(sequence, effects);
                }
                Piece::Drawing([]) => {}
                Piece::Drawing(bytes) => {
                    self.draw_text(bytes);
                    effects.output.extend_from_slice(bytes);
                }
            });
        }
        self.splitter = splitter;
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Whether the program is in the middle of drawing a synchronised frame.
    pub fn in_frame(&self) -> bool {
        self.in_frame
    }

    /// Without what only the holder knows.
    pub fn screen(&self) -> Screen {
        let cursor = self.term.grid().cursor.point;
        let text = |index, hide: fn(&Cell) -> bool| rows::text(self.row(index), hide).trim_end().to_string();
        Screen {
            rows: (0..self.term.screen_lines()).map(|index| text(index, |_| false)).collect(),
            cursor_row: cursor.line.0 as usize,
            cursor_column: cursor.column.0,
            cursor_visible: self.term.mode().contains(TermMode::SHOW_CURSOR),
            columns: self.term.columns(),
            typed_row: text(cursor.line.0 as usize, |cell| cell.flags.contains(Flags::DIM)),
            bracketed_paste: self.term.mode().contains(TermMode::BRACKETED_PASTE),
            scrolled: self.history.count() + self.term.grid().history_size() as u64,
            ..Screen::default()
        }
    }

    /// The rows whose text goes on in the next.
    pub fn wrapped_rows(&self) -> Vec<usize> {
        (0..self.term.screen_lines()).filter(|&index| rows::wraps(self.row(index))).collect()
    }

    /// Everything that scrolled by, the last view of each full-screen program, and the screen.
    pub fn into_log(mut self) -> String {
        self.with_primary(|primary| {
            primary.pack_history();
            primary.push_screen_to_history();
        });
        self.before_screen_switch(false);
        if let History::Log(log) = self.history { log } else { String::new() }
    }

    /// Gives back the memory that a burst of output took.
    pub fn shrink(&mut self) {
        self.with_primary(|primary| {
            primary.pack_history();
            primary.term.grid_mut().truncate();
            // A fresh copy lies together, where the survivors would each pin pages of their own.
            *primary.term.grid_mut() = primary.term.grid().clone();
        });
        self.history.shrink();
    }

    fn draw(&mut self, bytes: &[u8]) {
        self.guarded(|emulator| emulator.parser.advance(&mut emulator.term, bytes));
        self.drop_stale_tags();
        if self.term.history_size() >= PACK_AFTER_ROWS && !matches!(self.history, History::InGrid) {
            self.pack_history();
        }
        self.unchecked_bytes += bytes.len();
        if self.unchecked_bytes > CHECK_MARKS_AFTER_BYTES {
            self.unchecked_bytes = 0;
            self.drop_piled_marks();
        }
    }

    /// A fault in the grid costs the screen's content, never the session.
    fn guarded(&mut self, change: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| change(self))).is_err() {
            self.term = new_term(self.size, &self.replies);
            self.parser = Processor::new();
        }
    }

    /// The grid lets one cell collect combining marks without end.
    fn drop_piled_marks(&mut self) {
        for line in 0..self.term.screen_lines() {
            for cell in &mut self.term.grid_mut()[Line(line as i32)] {
                if cell.zerowidth().is_some_and(|marks| marks.len() > rows::MAX_COMBINING_MARKS) {
                    cell.extra = None;
                }
            }
        }
    }

    fn row(&self, index: usize) -> &[Cell] {
        &self.term.grid()[Line(index as i32)][..]
    }

    fn used_rows(&self) -> usize {
        let used = |&index: &usize| self.row(index).iter().any(|cell| cell.c != ' ');
        (0..self.term.screen_lines()).rfind(used).map_or(0, |last| last + 1)
    }

    fn pack_history(&mut self) {
        for back in (1..=self.term.history_size() as i32).rev() {
            self.history.push(&self.term.grid()[Line(-back)][..]);
        }
        self.term.grid_mut().clear_history();
    }

    fn push_screen_to_history(&mut self) {
        for index in 0..self.used_rows() {
            self.history.push(&self.term.grid()[Line(index as i32)][..]);
        }
    }

    fn before_screen_switch(&mut self, to_alternate: bool) {
        self.pack_history();
        if self.is_alternate() && !to_alternate && matches!(self.history, History::Log(_)) {
            self.push_screen_to_history();
        }
    }

    /// The grid hides the primary screen while the alternate is up, and clears the alternate on each switch.
    fn with_primary<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        if !self.is_alternate() {
            return look(self);
        }
        let alternate = self.term.grid().clone();
        self.term.swap_alt();
        let seen = look(self);
        self.term.swap_alt();
        *self.term.grid_mut() = alternate;
        seen
    }
}

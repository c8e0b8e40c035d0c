//! Limits that more than one process must agree on. `docs/limits.md` lists them.

pub const MAX_BODY_BYTES: usize = 16 << 20;
pub const MAX_JSON_VALUES: usize = 200_000;
pub const MAX_MESSAGE_BYTES: usize = 256 << 10;
/// How many messages may wait for one session, and how much text they may have together.
pub const MAX_OUTBOX_MESSAGES: usize = 100;
pub const MAX_OUTBOX_BYTES: usize = 1 << 20;
pub const MAX_MESSAGE_KEY_BYTES: usize = 128;
/// How many of the newest keys of a session's messages are remembered.
pub const REMEMBERED_MESSAGE_KEYS: u32 = 1000;
pub const MAX_NAME_CHARS: usize = 64;
pub const MAX_OPEN_ASKS_PER_ASKER: usize = 1000;
/// The emulator cannot place a wide character in a single column.
pub const MIN_COLUMNS: u16 = 2;
pub const MAX_COLUMNS: u16 = 1000;
pub const MAX_ROWS: u16 = 500;
/// How many times faster than it happened a recording may play.
pub const SPEEDS: std::ops::RangeInclusive<f64> = 0.01..=1000.0;
/// How many of the newest asks are listed when no limit is given.
pub const DEFAULT_HISTORY_ASKS: u32 = 1000;
/// How many decisions one page of the log may have.
pub const MAX_DECISIONS_PER_PAGE: u32 = 1000;
/// The most rules that one request may name, since each costs a pass over its list.
pub const MAX_RULES_AT_ONCE: usize = 256;

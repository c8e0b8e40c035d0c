//! A session's output on disk.
//!
//! A file is [`HEADER`] and then frames: a kind, Unix milliseconds (8 bytes), a length (4 bytes), both little-endian,
//! and the payload. A full file becomes the older of two, so a recording is bounded.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use sayso_protocol::Size;
use sayso_system::clock::unix_ms;

use crate::{
    capture,
    emulator::{Emulator, Mark},
    playback,
};

pub const HEADER: &[u8; 18] = b"sayso recording 1\n";
pub const NEWER: &str = "output.rec";
pub const OLDER: &str = "output.old.rec";

pub const OUTPUT: u8 = b'o';
/// Columns and rows, 2 bytes each.
pub const RESIZE: u8 = b'r';
/// Paints the screen as it stood when the file began, for a reader that has no older file.
pub const KEYFRAME: u8 = b'k';

/// A recording that has stopped is tried again at most this often, when there is output.
const RETRY_EVERY: Duration = Duration::from_secs(1);
/// It goes on only once there is this much room, so that it does not stop again at once.
const ROOM_TO_GO_ON: u64 = 256 << 10;
const GAP: &[u8] = b"[sayso: some output is missing here, as it could not be written]\r\n";

pub struct Recorder {
    folder: PathBuf,
    /// `None` after a write has failed, because the session matters more than its recording.
    file: Option<File>,
    /// When a stopped recording was last tried again.
    retried_at: Option<Instant>,
    written: u64,
    max_bytes: u64,
    frame: Vec<u8>,
}

impl Recorder {
    /// A resumed session's recording goes on after its last whole frame.
    pub fn open(folder: &Path, size: Size, max_bytes: u64) -> io::Result<Self> {
        let mut file = File::options().create(true).write(true).truncate(false).open(folder.join(NEWER))?;
        let written = playback::whole_length(&folder.join(NEWER))?;
        file.set_len(written)?;
        file.seek(SeekFrom::End(0))?;
        if written == 0 {
            file.write_all(HEADER)?;
        }
        let mut recorder =
            Self { folder: folder.into(), file: Some(file), retried_at: None, written, max_bytes, frame: Vec::new() };
        if written > 0 {
            recorder.write(OUTPUT, b"\x18\x1b[?1049l\x1b[r\x1b[0m\x1b[999B\r\n");
        }
        recorder.resize(size);
        Ok(recorder)
    }

    pub fn has_stopped(&self) -> bool {
        self.file.is_none()
    }

    pub fn resize(&mut self, size: Size) {
        self.write(RESIZE, [size.columns.to_le_bytes(), size.rows.to_le_bytes()].as_flattened());
    }

    /// `emulator` must have been fed these bytes already.
    pub fn output(&mut self, bytes: &[u8], emulator: &mut Emulator) {
        if self.has_stopped() {
            return self.go_on(emulator);
        }
        self.write(OUTPUT, bytes);
        if self.written > self.max_bytes / 2 && self.file.take().is_some() {
            let rotated = fs::rename(self.folder.join(NEWER), self.folder.join(OLDER));
            if let Ok(next) = rotated.and_then(|()| Self::open(&self.folder, emulator.size(), self.max_bytes)) {
                *self = next;
                self.write(KEYFRAME, &painted(emulator));
            }
        }
    }

    /// Takes a stopped recording up again if there is room. It marks the gap, and then draws the screen as it now is.
    fn go_on(&mut self, emulator: &mut Emulator) {
        if self.retried_at.is_some_and(|at| at.elapsed() < RETRY_EVERY) {
            return;
        }
        self.retried_at = Some(Instant::now());
        let has_room = rustix::fs::statvfs(&self.folder)
            .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= ROOM_TO_GO_ON);
        if has_room && let Ok(next) = Self::open(&self.folder, emulator.size(), self.max_bytes) {
            *self = Self { retried_at: self.retried_at, ..next };
            // The line feeds scroll the last screen and the mark into the history, where the drawing leaves them.
            self.write(OUTPUT, &[GAP, &b"\n".repeat(emulator.size().rows.into())].concat());
            self.write(OUTPUT, &painted(emulator));
        }
    }

    fn write(&mut self, kind: u8, payload: &[u8]) {
        let Some(file) = &mut self.file else { return };
        self.frame.clear();
        for part in [&[kind][..], &unix_ms().to_le_bytes(), &(payload.len() as u32).to_le_bytes(), payload] {
            self.frame.extend_from_slice(part);
        }
        self.written += self.frame.len() as u64;
        if file.write_all(&self.frame).is_err() {
            self.file = None;
        }
    }
}

fn painted(emulator: &mut Emulator) -> Vec<u8> {
    let (mark, mut paint): (Mark, _) = (emulator.mark(), Vec::new());
    emulator.paint(mark, emulator.size().rows, &mut paint);
    paint
}

pub fn has_recording(folder: &Path) -> bool {
    [OLDER, NEWER].iter().any(|name| folder.join(name).exists())
}

/// With a one-shot run's output. No holder may be writing it.
pub fn delete_recording(folder: &Path) -> io::Result<()> {
    let files = [OLDER, NEWER, capture::FILE].map(|name| folder.join(name));
    files.iter().filter(|file| file.exists()).try_for_each(fs::remove_file)
}

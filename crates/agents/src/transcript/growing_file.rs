//! Reading the files that an agent keeps appending to.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde_json::Value;

use crate::parse_json;

/// A longer line is passed over. This leaves room for a message with several images.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Opens only a regular file, because opening a named pipe would wait for ever.
fn open(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// Gives the file's end, or nothing if it cannot be read.
pub fn tail(path: &Path, bytes: u64) -> String {
    let mut tail = Vec::new();
    if let Some(mut file) = open(path) {
        let _ = file.seek(SeekFrom::End(-(bytes as i64)));
        let _ = file.take(bytes * 2).read_to_end(&mut tail);
    }
    String::from_utf8_lossy(&tail).into_owned()
}

/// Gives at most `bytes` of what comes after `start`, or nothing if the file cannot be read.
pub fn after(path: &Path, start: u64, bytes: u64) -> String {
    let mut rest = Vec::new();
    if let Some(mut file) = open(path) {
        let _ = file.seek(SeekFrom::Start(start)).and_then(|_| file.take(bytes).read_to_end(&mut rest));
    }
    String::from_utf8_lossy(&rest).into_owned()
}

pub struct JsonLines {
    pub path: PathBuf,
    read: u64,
    /// The inode and the time of birth of the file that `restart_if_replaced` last saw.
    identity: Option<(u64, Option<SystemTime>)>,
}

impl JsonLines {
    pub fn new(path: PathBuf) -> Self {
        Self::from_byte(path, 0)
    }

    /// Passes over what the file held when it had this length.
    pub fn from_byte(path: PathBuf, read: u64) -> Self {
        Self { path, read, identity: None }
    }

    /// Goes back to the start if another file has been put in this one's place, and says whether it did.
    pub fn restart_if_replaced(&mut self) -> bool {
        let Ok(file) = self.path.metadata() else { return false };
        let now = (file.ino(), file.created().ok());
        let is_replaced = self.identity.replace(now).is_some_and(|known| known != now) || file.len() < self.read;
        if is_replaced {
            self.read = 0;
        }
        is_replaced
    }

    /// Gives the whole lines that have come since the last call, without those that are no JSON.
    pub fn read_new(&mut self) -> impl Iterator<Item = Value> + '_ {
        let mut file = open(&self.path)
            .and_then(|mut file| file.seek(SeekFrom::Start(self.read)).ok().map(|_| BufReader::new(file)));
        let lines = std::iter::from_fn(move || {
            let mut line = Vec::new();
            let length = file.as_mut()?.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? as u64;
            // A line that is too long is read in parts, which are dropped because they are no JSON.
            (line.ends_with(b"\n") || length == MAX_LINE_BYTES).then_some(())?;
            self.read += length;
            Some(line)
        });
        lines.filter_map(|line| parse_json(&line).ok())
    }
}

#[test]
fn a_line_that_is_too_long_is_passed_over_and_one_that_is_unfinished_waits() {
    use std::os::unix::fs::FileExt;
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut lines = JsonLines::new(file.path().into());
    file.as_file().write_all_at(b"\n1\n2", MAX_LINE_BYTES + 9).unwrap();
    assert_eq!(lines.read_new().collect::<Vec<_>>(), [1]);
    file.as_file().write_all_at(b"3\n", MAX_LINE_BYTES + 13).unwrap();
    assert_eq!(lines.read_new().collect::<Vec<_>>(), [23]);
}

#[test]
fn a_file_that_is_replaced_is_read_again_from_its_start() {
    let folder = tempfile::tempdir().unwrap();
    let [path, new] = ["lines", "new"].map(|name| folder.path().join(name));
    let mut lines = JsonLines::new(path.clone());
    let mut read = || (lines.restart_if_replaced(), lines.read_new().count());
    std::fs::write(&path, "1\n").unwrap();
    assert_eq!([read(), read()], [(false, 1), (false, 0)]);
    std::fs::write(&new, "2\n3\n").and_then(|()| std::fs::rename(&new, &path)).unwrap();
    assert_eq!([read(), read()], [(true, 2), (false, 0)]);
}

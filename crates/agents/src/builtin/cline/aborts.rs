//! Learning from the hub's log that a turn was told to end.
//!
//! The hub sends no event about that until the turn's hooks have returned, and it then still makes an edit that they
//! let through. So a call that sayso holds must be given up on the log's word.

use std::{
    fs::File,
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::PathBuf,
    time::UNIX_EPOCH,
};

use crate::{Launch, Places, Run, parse_json};

const LOG_LEVEL: &str = "CLINE_HUB_LOG_LEVEL";
const ABORT: &str = "run.abort";

/// Keeps the user's variables from silencing the log.
pub fn keep_logged(run: &Run, launch: &mut Launch) {
    if run.env.get(LOG_LEVEL).is_none_or(|level| level != "debug") {
        launch.env.insert(LOG_LEVEL.into(), "info".into());
    }
}

pub struct Aborts {
    log: PathBuf,
    read: u64,
    last_ms: Option<u64>,
}

impl Aborts {
    pub fn of(places: &Places) -> Self {
        Self { log: places.folder.join("server.log"), read: 0, last_ms: None }
    }

    /// Gives the time of the last abort, on the clock that stamps the hub's events.
    pub fn last_ms(&mut self) -> Option<u64> {
        let Ok(mut log) = File::open(&self.log).map(BufReader::new) else { return self.last_ms };
        let mut line = Vec::new();
        if log.seek(SeekFrom::Start(self.read)).is_ok() {
            while log.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                self.read += line.len() as u64;
                self.last_ms = abort_ms(&line).or(self.last_ms);
                line.clear();
            }
        }
        self.last_ms
    }
}

fn abort_ms(line: &[u8]) -> Option<u64> {
    let entry = parse_json(line.strip_prefix(b"[hub] ")?).ok()?;
    let at = entry["ts"].as_str().filter(|_| entry["message"] == "command.start" && entry["command"] == ABORT)?;
    humantime::parse_rfc3339(at).ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}

#[test]
fn only_the_start_of_an_abort_counts() {
    let line = |message, command| {
        format!(r#"[hub] {{"ts":"1970-01-01T00:00:01.250Z","message":"{message}","command":"{command}"}}"#)
    };
    let lines = [line("command.start", ABORT), line("command.end", ABORT), line("command.start", "client.list")];
    assert_eq!(lines.map(|line| abort_ms(line.as_bytes())), [Some(1250), None, None]);
}

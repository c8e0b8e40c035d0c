//! The ways in which agents store a transcript.

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::{Entries, Reader};
use crate::{seam::describe::list, transcript::growing_file::JsonLines};

/// A file younger than this is read again. It can change without getting a new time, and a database's commit shows a
/// moment after its write.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

/// Lists what a folder holds, in reverse order of names.
pub fn within(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter().rev()
}

pub fn name_ends_with(path: &Path, end: &str) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes())
}

pub fn json_lines(path: PathBuf, take: fn(&Value, &mut Entries)) -> Reader {
    let mut lines = JsonLines::new(path);
    Box::new(move |entries| lines.read_new().for_each(|line| take(&line, entries)))
}

/// Calls `read` whenever one of the files has changed, and again until it succeeds.
pub fn on_change(files: Vec<PathBuf>, mut read: impl FnMut(&mut Entries) -> Option<()> + Send + 'static) -> Reader {
    let mut taken = None;
    Box::new(move |entries| {
        let times: Vec<SystemTime> = files.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).collect();
        let settled = !times.iter().any(|time| time.elapsed().is_ok_and(|age| age < SETTLED_AFTER));
        if taken.as_ref() != Some(&times) {
            taken = read(entries).filter(|()| settled).map(|()| times);
        }
    })
}

/// Makes a reader for a transcript in SQLite. The database is open only while it is read.
pub fn database(
    path: PathBuf,
    mut read: impl FnMut(&Connection, &mut Entries) -> rusqlite::Result<()> + Send + 'static,
) -> Reader {
    on_change(vec![format!("{}-wal", path.display()).into(), path.clone()], move |entries| {
        let mut database = open_database(&path)?;
        let snapshot = database.transaction().ok()?;
        read(&snapshot, entries).ok()
    })
}

/// Says whether this query, which takes the id, finds a row.
pub fn has_row(path: &Path, query: &str, id: &str) -> bool {
    open_database(path).is_some_and(|database| database.query_row(query, [id], |_| Ok(())).is_ok())
}

pub fn open_database(path: &Path) -> Option<Connection> {
    path.is_file().then(|| Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).ok())?
}

/// Gives the texts in a message's content, which is a string or a list of blocks.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(list(content).iter().filter_map(|block| block["text"].as_str()))
}

pub fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

/// Gives the text between `<tag …>` and `</tag>`.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}"))?.1.split_once('>')?.1.rsplit_once(&format!("</{tag}>"))?.0)
}

//! What calls changed, as unified diffs.

use std::time::Duration;

use anyhow::Result;
use sayso_checkpoint::{Change, Entry, Store};
use sayso_protocol::{ChangeKind, ChangedFile, Changes, FileStatus};
use similar::TextDiff;

use super::{history::History, words::listed};

const MAX_FILES: usize = 2000;
/// For all files together.
const MAX_DIFF_BYTES: usize = 8 << 20;
/// A larger file is named, and not compared.
const MAX_COMPARED_BYTES: u64 = 2 << 20;
/// After this long, a file's diff is finished coarsely.
const TIME_PER_FILE: Duration = Duration::from_millis(500);

pub fn of(history: &History, store: &Store, changes: &[Change]) -> Result<Changes> {
    let listed = listed(changes);
    let (mut files, mut room, mut cut) = (Vec::new(), MAX_DIFF_BYTES, listed.len() > MAX_FILES);
    for change in listed.into_iter().take(MAX_FILES) {
        let named = history.file_change(change);
        let mut diff = match room == 0 {
            true => None,
            false => unified(&named.path, text(store, &change.before)?, text(store, &change.after)?),
        };
        room = room.saturating_sub(diff.as_ref().map_or(0, String::len));
        if room == 0 {
            (diff, cut) = (None, true);
        }
        let status = match named.kind {
            ChangeKind::Added => FileStatus::Added,
            ChangeKind::Modified => FileStatus::Modified,
            ChangeKind::Deleted => FileStatus::Deleted,
        };
        files.push(ChangedFile::new(named.path, status, diff));
    }
    Ok(Changes { repository: Some(history.root.to_string_lossy().into()), files, cut, scope: None })
}

/// One side of a change.
enum Side {
    /// No file is there, though a folder may be.
    Absent,
    Text(String),
    Opaque,
}

fn text(store: &Store, entry: &Option<Entry>) -> Result<Side> {
    Ok(match entry {
        None | Some(Entry::Folder { .. }) => Side::Absent,
        Some(Entry::File { content, bytes, .. }) if *bytes <= MAX_COMPARED_BYTES => {
            String::from_utf8(store.content(*content)?)
                .ok()
                .filter(|text| !text.contains('\0'))
                .map_or(Side::Opaque, Side::Text)
        }
        Some(_) => Side::Opaque,
    })
}

fn unified(path: &str, before: Side, after: Side) -> Option<String> {
    let side = |letter: char, side: Side| match side {
        Side::Absent => Some(("/dev/null".to_string(), String::new())),
        Side::Text(text) => Some((header_name(letter, path), text)),
        Side::Opaque => None,
    };
    let ((old_name, old), (new_name, new)) = side('a', before).zip(side('b', after))?;
    let hunks = TextDiff::configure().timeout(TIME_PER_FILE).diff_lines(&old, &new).unified_diff().to_string();
    Some(if hunks.is_empty() { hunks } else { format!("--- {old_name}\n+++ {new_name}\n{hunks}") })
}

/// Writes a name as git does, so that `git apply` and `patch` read it and no name can pose as a line of the diff.
fn header_name(letter: char, path: &str) -> String {
    let name = if path.starts_with('/') { path.into() } else { format!("{letter}/{path}") };
    match name.contains(|c: char| c.is_ascii_control() || matches!(c, '"' | '\\')) {
        true => {
            let escaped = |c: char| match c {
                '"' | '\\' => format!("\\{c}"),
                c if c.is_ascii_control() => format!("\\{:03o}", c as u8),
                c => c.into(),
            };
            format!("\"{}\"", name.chars().map(escaped).collect::<String>())
        }
        false if name.contains(' ') => name + "\t",
        false => name,
    }
}

#[test]
fn a_name_stays_on_its_line() {
    let names = ["plain.txt", "two words", "a\n+++ \"b\"", "/etc/hosts"].map(|name| header_name('a', name));
    assert_eq!(names, ["a/plain.txt", "a/two words\t", r#""a/a\012+++ \"b\"""#, "/etc/hosts"]);
}

//! Keeping the content of secret files out of diffs, under whatever name it has come to be.

use std::{collections::HashSet, path::Path};

use sayso_checkpoint::{Entry, Store};
use sayso_effects::Disk;
use sayso_protocol::Changes;

use super::history::History;
use crate::foresight::is_secret;

/// A larger secret file is known only by its name.
const MAX_SECRET_BYTES: u64 = 1 << 20;
/// A shorter line, such as a lone bracket, is in many files.
const MIN_SECRET_LINE_BYTES: usize = 8;

/// Drops the diff of each secret file, and each diff that has a line of one which the session read or changed.
pub fn conceal(changes: &mut Changes, history: &History, store: Option<&Store>, disk: &dyn Disk) {
    let changed = history.deeds.iter().flat_map(|deed| &deed.changes).filter(|change| is_secret(&change.path, disk));
    let saved: HashSet<_> = (changed.flat_map(|change| [&change.before, &change.after]))
        .filter_map(|entry| match entry {
            Some(Entry::File { content, bytes, .. }) if *bytes <= MAX_SECRET_BYTES => Some(*content),
            _ => None,
        })
        .collect();
    let read: HashSet<_> =
        history.deeds.iter().filter_map(|deed| deed.record()).flat_map(|it| &it.aftermath.secrets).collect();
    let saved =
        saved.into_iter().filter_map(|digest| Some(String::from_utf8_lossy(&store?.content(digest).ok()?).into()));
    let texts: Vec<String> =
        saved.chain(read.into_iter().filter_map(|file| disk.text(file.as_ref(), MAX_SECRET_BYTES).ok())).collect();
    let is_telling = |line: &&str| line.len() >= MIN_SECRET_LINE_BYTES && !line.starts_with("# ");
    let lines: HashSet<_> = texts.iter().flat_map(|text| text.lines()).map(str::trim).filter(is_telling).collect();

    let top = Path::new(changes.repository.as_deref().unwrap_or_default());
    for file in &mut changes.files {
        let tells = |diff: &str| diff.lines().any(|line| line.get(1..).is_some_and(|line| lines.contains(line.trim())));
        let has_secret_name = [&file.path].into_iter().chain(&file.old_path).any(|it| is_secret(&top.join(it), disk));
        file.diff.take_if(|diff| has_secret_name || tells(diff));
    }
}

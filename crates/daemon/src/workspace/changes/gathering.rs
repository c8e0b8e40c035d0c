//! Putting what git found into a reply of a bounded size.

use std::{fs::File, io::Read, os::unix::fs::OpenOptionsExt, path::Path};

use rustix::fs::OFlags;
use sayso_protocol::{ChangedFile, Changes, FileStatus};

use super::{Found, MAX_FILES, patch};

/// For all files together.
const MAX_DIFF_BYTES: usize = 8 << 20;

pub(super) fn gather(top: &Path, Found { mut files, untracked, mut cut }: Found) -> Changes {
    cut |= files.len() + untracked.len() > MAX_FILES;
    files.truncate(MAX_FILES);
    let mut room = MAX_DIFF_BYTES;
    for file in &mut files {
        cut |= !take_room(file, &mut room);
    }
    for name in untracked.iter().take(MAX_FILES - files.len()) {
        let path = name.to_string_lossy().into_owned();
        let text = read_text(&top.join(name), room + 1);
        let diff = text.map(|text| patch::of_new_file(&path, &text));
        let mut file = ChangedFile::new(path, FileStatus::Untracked, diff);
        cut |= !take_room(&mut file, &mut room);
        files.push(file);
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Changes { repository: Some(top.to_string_lossy().into()), files, cut, scope: None }
}

/// Drops a diff that does not fit, and then returns false.
fn take_room(file: &mut ChangedFile, room: &mut usize) -> bool {
    let fits = file.diff.take_if(|diff| diff.len() > *room).is_none();
    *room -= file.diff.as_ref().map_or(0, String::len);
    fits
}

/// As for git, a link's text is its target, and a file with a NUL is binary.
fn read_text(path: &Path, max_bytes: usize) -> Option<String> {
    if let Ok(target) = path.read_link() {
        return Some(target.to_string_lossy().into());
    }
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    let mut bytes = Vec::new();
    File::options()
        .read(true)
        .custom_flags(flags)
        .open(path)
        .ok()?
        .take(max_bytes as u64)
        .read_to_end(&mut bytes)
        .ok()?;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into())
}

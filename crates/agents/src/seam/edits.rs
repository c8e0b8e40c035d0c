//! Working out which files an edit touches, and what it will change in them, before it runs.

use std::path::Path;

use sayso_protocol::Action;
use sayso_system::normalized;
use sha2::{Digest, Sha256};

use crate::seam::describe;

/// A longer file is not read, and its edit is shown without the lines around it.
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// What is at a path before an edit.
pub enum Before {
    Missing,
    Text(String),
    /// It is too long or no text, or the path is relative to an unknown folder.
    Unknown,
}

impl Before {
    pub fn of(folder: Option<&Path>, path: &Path) -> Self {
        let file = folder.map_or_else(|| path.into(), |folder| folder.join(path));
        match file.metadata() {
            _ if file.is_relative() => Self::Unknown,
            Ok(it) if it.is_file() && it.len() <= MAX_FILE_BYTES => {
                std::fs::read_to_string(&file).map_or(Self::Unknown, Self::Text)
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Unknown,
        }
    }

    /// Gives a short text that differs once the path leads to other contents, or `None` if no file is there.
    pub fn stamp(file: &Path) -> Option<String> {
        let contents = match Self::of(None, file) {
            Self::Missing => return None,
            Self::Text(text) => text,
            Self::Unknown => format!("{:?}", file.metadata().map(|it| (it.len(), it.modified().ok())).ok()),
        };
        let place = format!("{:?}", file.canonicalize().ok());
        Some(hex::encode(Sha256::new().chain_update(place).chain_update(contents).finalize()))
    }

    /// Gives the diff of writing the whole file, unless what that would replace is unknown.
    pub fn overwriting(&self, name: &str, new: &str) -> Option<String> {
        match self {
            Self::Missing => Some(describe::diff(name, None, Some(new))),
            Self::Text(old) => Some(describe::diff(name, Some(old), Some(new))),
            Self::Unknown => None,
        }
    }

    /// Gives the diff of replacing `old` once. The lines around it are shown if it occurs exactly once.
    pub fn replacing(&self, name: &str, old: &str, new: &str) -> String {
        match self {
            Self::Text(text) if text.matches(old).count() == 1 => {
                describe::diff(name, Some(text), Some(&text.replacen(old, new, 1)))
            }
            _ => describe::diff(name, Some(old), Some(new)),
        }
    }
}

/// Gives the edit that a patch of the `*** Begin Patch` kind makes. It differs from a unified diff only in its headers.
pub fn patch(text: &str) -> Option<Action> {
    let (mut paths, mut diff) = (Vec::new(), String::new());
    for line in text.lines() {
        let header = line.split_once(':').map(|(verb, path)| (verb, path.trim_matches(is_blank)));
        let (path, shown) = match header {
            Some(("*** Add File", path)) => (Some(path), format!("--- /dev/null\n+++ {path}\n@@\n")),
            Some(("*** Update File", path)) => (Some(path), format!("--- {path}\n+++ {path}\n")),
            Some(("*** Delete File", path)) => (Some(path), format!("--- {path}\n+++ /dev/null\n")),
            Some(("*** Move to", path)) => (Some(path), format!("rename to {path}\n")),
            _ if matches!(line, "*** Begin Patch" | "*** End Patch") => continue,
            _ => (None, format!("{line}\n")),
        };
        paths.extend(path.map(normalized));
        diff += &shown;
    }
    (!paths.is_empty()).then_some(Action::Edit { paths, diff: Some(diff) })
}

/// Says whether JavaScript's `trim`, which the agents apply to a header's path, removes this character.
fn is_blank(character: char) -> bool {
    character == '\u{feff}' || character.is_whitespace() && character != '\u{85}'
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn a_patch_names_every_file_that_it_touches() {
        let text = "*** Begin Patch\n*** Add File:a\n+*** Add File: no\n*** Update File: b\r\n*** Move to: \u{feff}../c \n\
                    @@\n-1\n+2\n*** Delete File: /d\n*** End Patch";
        assert_eq!(patch(text).unwrap().paths(), ["a", "b", "../c", "/d"].map(PathBuf::from));
        assert_eq!(patch("words"), None);
    }
}

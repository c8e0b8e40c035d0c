//! Resolving a path by its text alone.

use std::path::{Component, Path, PathBuf};

/// Takes `.` and `..` out of a path as Node, Codex and a shell's `cd` do: by its text, without following links.
pub fn normalized(path: impl AsRef<Path>) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.as_ref().components() {
        match (part, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    if normal.as_os_str().is_empty() { ".".into() } else { normal }
}

#[test]
fn dots_are_resolved_by_text() {
    let normal = ["/a/link/../b/.", "/../a", "a/../../b", "a/.."].map(normalized);
    assert_eq!(normal, ["/a/b", "/a", "../b", "."].map(PathBuf::from));
}

//! Reads a patch of several files, in the format that Hermes calls V4A.

use std::path::{Path, PathBuf};

const NO_FILE: &str = "/dev/null";

/// Gives the files that the patch touches, and its hunks under the headers of a unified diff.
pub fn read(patch: &str, find: impl Fn(&str) -> PathBuf) -> (Vec<PathBuf>, String) {
    let (mut paths, mut diff) = (Vec::new(), String::new());
    for line in patch.lines() {
        if let Some(names) = header(line) {
            let sides = names.map(|name| name.map(|name| find(name.trim())));
            let [old, new] = sides.each_ref().map(|side| side.as_deref().unwrap_or(Path::new(NO_FILE)).display());
            diff += &format!("--- {old}\n+++ {new}\n");
            paths.extend(sides.into_iter().flatten());
        } else if !line.starts_with("***") {
            diff += &format!("{line}\n");
        }
    }
    paths.dedup();
    (paths, diff)
}

/// Gives a file's name before and after, from a line such as `*** Move File: a -> b`.
fn header(line: &str) -> Option<[Option<&str>; 2]> {
    let (words, name) = line.strip_prefix("***")?.split_once("File:")?;
    // Hermes also takes the separators U+001C to U+001F for white space.
    match words.trim_matches(|c: char| c.is_whitespace() || c.is_control()) {
        "Add" => Some([None, Some(name)]),
        "Update" => Some([Some(name); 2]),
        "Delete" => Some([Some(name), None]),
        "Move" => name.split_once("->").map(|(old, new)| [Some(old), Some(new)]),
        _ => None,
    }
}

#[test]
fn every_file_of_a_patch_is_found() {
    let patch =
        "*** Begin Patch\n***Add  File:a\n+1\n*** Update File: b\n-1\n*** Delete File: c\n*** Move File: d -> /e";
    let (paths, diff) = read(patch, |name| Path::new("/shop").join(name));
    assert_eq!(paths, ["/shop/a", "/shop/b", "/shop/c", "/shop/d", "/e"].map(PathBuf::from));
    assert!(diff.starts_with("--- /dev/null\n+++ /shop/a\n+1\n--- /shop/b\n+++ /shop/b\n-1\n"), "{diff}");
}

//! What an edit that waits for approval will do to its files as they are now.
//!
//! OpenCode works out a file's new text before it asks, and then writes that text whatever has happened meanwhile.

use std::{collections::BTreeMap, path::Path};

use serde_json::Value;

use crate::{
    parse_json,
    seam::{
        describe::{self, list, text},
        edits::Before,
    },
};

/// Gives the diff for the journal's line about a request.
pub fn diff(line: &Value) -> Option<String> {
    let metadata = &line["request"]["metadata"];
    let planned = planned(metadata)?;
    Some(overwriting(line, metadata).unwrap_or_else(|| undone(line) + &planned))
}

/// Gives the diff of a call that writes a whole file.
fn overwriting(line: &Value, metadata: &Value) -> Option<String> {
    let (path, new) = (metadata["filepath"].as_str()?, line["args"]["content"].as_str()?);
    (line["tool"] == "write").then_some(())?;
    Some(describe::diff(path, now(path)?.as_deref(), Some(new)))
}

/// Gives the diff that takes back every change made since OpenCode asked, which its write will do.
fn undone(line: &Value) -> String {
    let copy = line["originals"].as_str().and_then(|file| parse_json(&std::fs::read(file).ok()?).ok());
    let originals: BTreeMap<String, Option<String>> =
        copy.and_then(|copy| serde_json::from_value(copy).ok()).unwrap_or_default();
    let undo = |(path, original): (&String, &Option<String>)| {
        let now = now(path).filter(|now| now != original)?;
        Some(describe::diff(path, now.as_deref(), original.as_deref()))
    };
    originals.iter().filter_map(undo).collect()
}

/// Gives a file's text if that is known, which is `None` for a file that does not exist.
fn now(path: &str) -> Option<Option<String>> {
    match Before::of(None, Path::new(path)) {
        Before::Missing => Some(None),
        Before::Text(text) => Some(Some(text)),
        Before::Unknown => None,
    }
}

/// Gives OpenCode's diff without the banner above each file, and with the moves of a patch, which it leaves out.
fn planned(metadata: &Value) -> Option<String> {
    let moved = |file: &Value| {
        Some(format!("rename from {}\nrename to {}\n", text(&file["filePath"])?, text(&file["movePath"])?))
    };
    let lines = metadata["diff"].as_str()?.split_inclusive('\n');
    let changes = lines.filter(|line| !line.starts_with("Index: ") && !line.starts_with("====")).map(String::from);
    Some(list(&metadata["files"]).iter().filter_map(moved).chain(changes).collect())
}

#[test]
fn an_edit_shows_what_it_would_destroy_of_later_changes() {
    use serde_json::json;
    let folder = tempfile::tempdir().unwrap();
    let (file, copy) = (folder.path().join("a"), folder.path().join("copy"));
    std::fs::write(&copy, json!({file.to_str().unwrap(): "old\n"}).to_string()).unwrap();
    let request = json!({"metadata": {"filepath": file, "diff": "-old\n+new\n"}});
    let diff_at = |tool: &str, now: &str| {
        std::fs::write(&file, now).unwrap();
        diff(&json!({"tool": tool, "args": {"content": "new\n"}, "request": request, "originals": copy})).unwrap()
    };
    assert_eq!(diff_at("edit", "old\n"), "-old\n+new\n");
    assert!(diff_at("edit", "old\nmine\n").ends_with(" old\n-mine\n-old\n+new\n"));
    assert!(diff_at("write", "mine\n").ends_with("-mine\n+new\n"));
}

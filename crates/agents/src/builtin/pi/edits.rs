//! What a write or an edit will change. pi matches an edit's text loosely, so the extension has pi try it out first.

use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::tools::is_users;
use crate::{
    Before,
    seam::describe::{self, list},
};

pub fn diff(tool: &str, said: &Value, path: &Path) -> Option<String> {
    let (name, before, input) = (path.to_string_lossy(), Before::of(None, path), &said["input"]);
    let headed = |hunks: &str| format!("--- {name}\n+++ {name}\n{hunks}");
    // An extension's tool of the same name may work elsewhere, as over SSH.
    let may_exist_elsewhere = is_users(said) && matches!(before, Before::Missing);
    if tool == "write" {
        let content = input["content"].as_str()?;
        let whole = || headed(&format!("@@ In place of all that the file may hold @@\n{}", marked('+', content)));
        return may_exist_elsewhere.then(whole).or_else(|| before.overwriting(&name, content));
    }
    let edits = list(&input["edits"]).iter().map(|it| it["oldText"].as_str().zip(it["newText"].as_str()));
    let (edits, preview) = (edits.collect::<Option<Vec<_>>>()?, &said["preview"]);
    let refused = || headed("@@ No change: pi will refuse this edit @@\n");
    let unplaced = || headed(&edits.iter().map(unplaced_hunk).collect::<String>());
    Some(match before {
        Before::Missing if may_exist_elsewhere => unplaced(),
        Before::Missing => refused(),
        Before::Text(text) if preview["of"] == hex::encode(Sha256::digest(&text)) => {
            preview["hunks"].as_str().map_or_else(refused, headed)
        }
        // The file has changed since pi tried the edit out.
        Before::Text(text) => {
            applied(&text, &edits).map_or_else(unplaced, |new| describe::diff(&name, Some(&text), Some(&new)))
        }
        Before::Unknown => unplaced(),
    })
}

/// Makes the edits, if each has exactly one place in the text as it was and none overlaps another.
fn applied(text: &str, edits: &[(&str, &str)]) -> Option<String> {
    let place = |old| text.find(old).filter(|at| text.rfind(old) == Some(*at));
    let mut placed = edits.iter().map(|&(old, new)| Some((place(old)?, old, new))).collect::<Option<Vec<_>>>()?;
    placed.sort_unstable();
    let (mut changed, mut done) = (String::new(), 0);
    for (at, old, new) in placed {
        changed.extend([text.get(done..at)?, new]);
        done = at + old.len();
    }
    Some(changed + &text[done..])
}

fn unplaced_hunk((old, new): &(&str, &str)) -> String {
    format!("@@ Only if pi finds this text, or one like it @@\n{}{}", marked('-', old), marked('+', new))
}

fn marked(mark: char, text: &str) -> String {
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}

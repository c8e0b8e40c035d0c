//! Finds the folder in which Aider runs commands and from which it names files: the root of its repository.
//!
//! Its arguments can lead it to another repository than that of the session's folder, so this reads what it announced
//! in its history. With no repository the root follows the files in the chat, and is not known.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::HISTORY;
use crate::transcript::growing_file;

/// This file in the session's folder holds the history's length at the launch, since a resumed run appends to it.
const RUN_START: &str = "aider-history-start";
const MAX_ANNOUNCED_BYTES: u64 = 1 << 20;

pub fn note_launch(folder: &Path) -> std::io::Result<()> {
    let length = folder.join(HISTORY).metadata().map_or(0, |history| history.len());
    fs::write(folder.join(RUN_START), length.to_string())
}

/// `folder` is the session's own, and `cwd` is the one that Aider started in.
pub fn find(folder: &Path, cwd: &Path) -> Option<PathBuf> {
    announced(&growing_file::after(&folder.join(HISTORY), run_start(folder), MAX_ANNOUNCED_BYTES), cwd)
}

/// Gives the place in the history at which this run begins.
pub fn run_start(folder: &Path) -> u64 {
    fs::read_to_string(folder.join(RUN_START)).ok().and_then(|start| start.parse().ok()).unwrap_or(0)
}

/// Only what comes before the first message counts, because the model's text can look like Aider's own lines.
fn announced(run: &str, cwd: &Path) -> Option<PathBuf> {
    let (opening, _) = run.split_once("\n#### ")?;
    let said = |label: &str| opening.lines().rev().find_map(|line| line.strip_prefix(label)?.strip_suffix("  "));
    said("> Git repo: ").filter(|repository| *repository != "none")?;
    Some(said("> Git working dir: ").map_or(cwd.into(), PathBuf::from))
}

#[test]
fn the_root_is_the_one_that_this_run_announced() {
    let repository = "> Git repo: ../.git with 2 files  \n";
    let (above, message) = ("> Git working dir: /shop  \n", "\n#### hello  \n\n> Git working dir: /posed  \n");
    let folder = tempfile::tempdir().unwrap();
    let mut history = String::new();
    for (run, root) in [
        (vec![repository, above, message], Some("/shop")),
        (vec![repository, message], Some("/shop/src")),
        (vec!["> Git repo: none  \n", above, message], None),
        (vec![repository], None),
    ] {
        note_launch(folder.path()).unwrap();
        history += &run.concat();
        fs::write(folder.path().join(HISTORY), &history).unwrap();
        assert_eq!(find(folder.path(), Path::new("/shop/src")), root.map(PathBuf::from), "{run:?}");
    }
}

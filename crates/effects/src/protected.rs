//! Whether a path is a secret, or controls sayso, an agent, git or the shell.

use std::{path::Path, sync::LazyLock};

use sayso_shell::wildcard_matches;

use crate::Landmarks;

/// The variants run from the least protected to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    /// An agent keeps its own notes there.
    Scratch,
    Open,
    /// It may be read, and not written.
    Control,
    Secret,
}

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Home,
    Root,
    Anywhere,
}

struct Row {
    anchor: Anchor,
    names: Vec<&'static str>,
    is_folder: bool,
    /// `None` takes back what an earlier row says of the same name.
    protection: Option<Protection>,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let words =
        include_str!("../protected.txt").lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let (mut rows, mut protection) = (Vec::new(), None);
    for word in words {
        match word {
            "[secret]" => protection = Some(Protection::Secret),
            "[control]" => protection = Some(Protection::Control),
            "[open]" => protection = Some(Protection::Open),
            "[scratch]" => protection = Some(Protection::Scratch),
            "[harmless]" => protection = None,
            _ => rows.push(Row::new(word, protection)),
        }
    }
    rows
});

impl Row {
    fn new(pattern: &'static str, protection: Option<Protection>) -> Self {
        let (anchor, rest) = match pattern.split_once('/') {
            Some(("~", rest)) => (Anchor::Home, rest),
            Some(("", rest)) => (Anchor::Root, rest),
            _ => (Anchor::Anywhere, pattern),
        };
        Self { anchor, names: rest.split_terminator('/').collect(), is_folder: rest.ends_with('/'), protection }
    }

    fn fits(&self, names: &[&str]) -> bool {
        self.names.iter().zip(names).all(|(pattern, name)| wildcard_matches(pattern, name))
    }
}

/// Says how an absolute path with no `..` is protected. A relative one is judged by its names alone.
pub fn protection(path: &Path, landmarks: &Landmarks) -> Protection {
    if landmarks.own.iter().any(|own| path.strip_prefix(own).is_ok_and(|rest| !is_upload(rest))) {
        return Protection::Secret;
    }
    let text = path.to_string_lossy().to_lowercase();
    let (names, home_depth) = (names_of(&text), home_depth(&text, landmarks));
    let at_depth = |end: usize| {
        let ends_here = |row: &&Row| {
            let Some(start) = end.checked_sub(row.names.len()) else { return false };
            let is_anchored = match row.anchor {
                Anchor::Home => home_depth == Some(start),
                Anchor::Root => start == 0 && path.is_absolute(),
                Anchor::Anywhere => true,
            };
            is_anchored && (row.is_folder || end == names.len()) && row.fits(&names[start..])
        };
        ROWS.iter().rfind(ends_here)?.protection
    };
    (1..=names.len()).rev().find_map(at_depth).unwrap_or(Protection::Open)
}

/// Gives the protection of the most protected thing that has a fixed place inside this folder.
pub fn protection_within(folder: &Path, landmarks: &Landmarks) -> Protection {
    let holds = |path: &std::path::PathBuf| path.starts_with(folder);
    if landmarks.own.iter().chain(&landmarks.home).any(holds) {
        return Protection::Secret;
    }
    let text = folder.to_string_lossy().to_lowercase();
    let (names, home_depth) = (names_of(&text), home_depth(&text, landmarks));
    let lies_below = |row: &&Row| {
        let start = match row.anchor {
            Anchor::Home => home_depth,
            Anchor::Root => Some(0),
            Anchor::Anywhere => None,
        };
        start.is_some_and(|start| names.len() - start < row.names.len() && row.fits(&names[start..]))
    };
    ROWS.iter().filter(lies_below).filter_map(|row| row.protection).fold(Protection::Open, Protection::max)
}

fn names_of(path: &str) -> Vec<&str> {
    // On macOS, /etc and /var are links into /private.
    let path = path.strip_prefix("/private").filter(|rest| rest.starts_with('/')).unwrap_or(path);
    path.split('/').filter(|name| !name.is_empty()).collect()
}

/// Gives how many of a path's names make up the home folder, if it is in that.
fn home_depth(path: &str, landmarks: &Landmarks) -> Option<usize> {
    let home = landmarks.home.as_ref()?.to_string_lossy().to_lowercase();
    Path::new(path).starts_with(&home).then(|| names_of(&home).len())
}

/// Says whether a path below sayso's data folder is a file that the user gave to an agent.
fn is_upload(path: &Path) -> bool {
    path.starts_with("sessions") && path.iter().nth(2).is_some_and(|name| name == "uploads")
}

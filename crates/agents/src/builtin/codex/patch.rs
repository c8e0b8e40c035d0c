//! The patches with which Codex edits files.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex_lite::Regex;
use sayso_system::normalized;

use crate::seam::{describe, edits::Before};

const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";

/// The first line of a command that does nothing but apply the patch in its here-document.
static OPENING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let folder = r#"(?:cd +(?:([\w./][\w./-]*)|'([^'-][^']*)'|"([^"$`\\-][^"$`\\]*)") *&& *)?"#;
    Regex::new(&format!(r#"^{folder}apply_?patch *<< *(\w+|'\w+'|"\w+") *$"#)).ok()
});

pub struct Patch<'a> {
    /// The absolute folder from which its paths count.
    pub folder: PathBuf,
    text: &'a str,
}

/// The part of a patch that is about one file.
struct Section<'a> {
    header: &'static str,
    path: &'a str,
    lines: Vec<&'a str>,
}

impl<'a> Patch<'a> {
    pub fn new(text: &'a str, folder: &Path) -> Option<Self> {
        let patch = Self { folder: normalized(folder), text };
        (folder.is_absolute() && !patch.sections().is_empty()).then_some(patch)
    }

    /// Finds the patch in a shell command that Codex takes for an edit. A command that could do anything more, were a
    /// shell to run it, has none.
    pub fn in_command(command: &'a str, folder: &Path) -> Option<Self> {
        let (first, rest) = command.trim_matches([' ', '\n']).split_once('\n')?;
        let (opening, (text, last)) = (OPENING.as_ref()?.captures(first)?, rest.rsplit_once('\n')?);
        let word = opening.get(4)?.as_str();
        let end = word.trim_matches(['\'', '"']);
        let expands = word == end && text.contains(['$', '`', '\\']);
        if last != end || expands || text.lines().any(|line| line == end) {
            return None;
        }
        let inner = (1..=3).find_map(|group| opening.get(group)).map_or("", |found| found.as_str());
        Self::new(text, &folder.join(inner))
    }

    /// Gives every path that it writes, moves or deletes. Codex allows spaces before a header, so a line that may be
    /// either a header or context counts as a header.
    pub fn paths(&self) -> Vec<PathBuf> {
        let named = |line: &'a str| [ADD, DELETE, UPDATE, MOVE].iter().find_map(|it| line.trim().strip_prefix(it));
        sorted(self.text.lines().filter_map(named).map(|path| self.absolute(path)))
    }

    pub fn diff(&self) -> String {
        self.sections().iter().map(|section| self.diff_of(section)).collect()
    }

    fn absolute(&self, path: &str) -> PathBuf {
        normalized(self.folder.join(path.trim()))
    }

    fn sections(&self) -> Vec<Section<'a>> {
        let mut sections: Vec<Section> = Vec::new();
        for line in self.text.lines() {
            let opened = [ADD, DELETE, UPDATE].into_iter().find_map(|it| Some((it, line.trim().strip_prefix(it)?)));
            match (opened, sections.last_mut()) {
                (Some((header, path)), _) => sections.push(Section { header, path, lines: Vec::new() }),
                (None, Some(section)) => section.lines.push(line),
                (None, None) => {}
            }
        }
        sections
    }

    fn diff_of(&self, section: &Section) -> String {
        let file = self.absolute(section.path);
        let old = if let Before::Text(text) = Before::of(None, &file) { Some(text) } else { None };
        let path = file.to_string_lossy();
        match section.header {
            ADD => describe::diff(&path, old.as_deref(), Some(&side(&section.lines, '+'))),
            DELETE => describe::diff(&path, Some(&old.unwrap_or_default()), None),
            _ => {
                let hunks = section.lines.split(|line| line.starts_with("@@"));
                let hunks = hunks.map(|hunk| (side(hunk, '-'), side(hunk, '+'))).filter(|(from, to)| from != to);
                let hunks: Vec<_> = hunks.collect();
                // Where a hunk's place in the file is in doubt, the hunks are shown by themselves.
                let whole = old.and_then(|old| applied(&old, &hunks).map(|new| vec![(old, new)]));
                let diffs =
                    whole.unwrap_or(hunks).into_iter().map(|(old, new)| describe::diff("", Some(&old), Some(&new)));
                let body: String = diffs.filter_map(|diff| Some(diff[diff.find("@@")?..].to_owned())).collect();
                let moved = section.lines.iter().find_map(|line| line.trim().strip_prefix(MOVE));
                format!("--- {path}\n+++ {}\n{body}", self.absolute(moved.unwrap_or(section.path)).display())
            }
        }
    }
}

/// Gives the text before (`-`) or after (`+`) these lines of a patch.
fn side<'a>(lines: &[&'a str], sign: char) -> String {
    let kept = |line: &&'a str| line.strip_prefix([sign, ' ']).or(line.is_empty().then_some(""));
    lines.iter().filter_map(kept).flat_map(|line| [line, "\n"]).collect()
}

/// Gives the file after the hunks, if each of them fits in exactly one place.
fn applied(old: &str, hunks: &[(String, String)]) -> Option<String> {
    let new = hunks.iter().try_fold(format!("\n{old}"), |text, (from, to)| {
        let from = format!("\n{from}");
        let at = text.find(&from).filter(|at| text.rfind(&from) == Some(*at))?;
        Some(format!("{}\n{to}{}", &text[..at], &text[at + from.len()..]))
    })?;
    Some(new[1..].into())
}

/// Puts paths in one order, so that those of a hook and of a request compare equal.
pub fn sorted(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDS: &str = "*** Begin Patch\n*** Add File: ../a\n+$HOME\n*** End Patch";

    #[test]
    fn a_command_is_an_edit_only_if_it_can_do_nothing_else() {
        let paths = |command: String| Patch::in_command(&command, Path::new("/shop/in")).map(|patch| patch.paths());
        assert_eq!(paths(format!("apply_patch <<'E'\n{ADDS}\nE\n")).unwrap(), [Path::new("/shop/a")]);
        assert_eq!(
            paths(format!("cd 'b c/d' && apply_patch <<\"E\"\n{ADDS}\nE")).unwrap(),
            [Path::new("/shop/in/b c/a")]
        );
        for command in [
            format!("apply_patch <<E\n{ADDS}\nE"),
            format!("apply_patch <<'E'\n{ADDS}\nE\nrm a"),
            format!("apply_patch <<'E'\n{ADDS}\nE\nrm a\nE"),
            format!("apply_patch <<'E' && rm a\n{ADDS}\nE"),
            format!("rm a; apply_patch <<'E'\n{ADDS}\nE"),
            format!("cd \"$(rm a)\" && apply_patch <<'E'\n{ADDS}\nE"),
            format!("cd ~ && apply_patch <<'E'\n{ADDS}\nE"),
        ] {
            assert_eq!(paths(command.clone()), None, "{command}");
        }
    }

    #[test]
    fn a_patch_names_every_file_and_shows_its_hunks_where_they_fall() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), "one\ntwo\n").unwrap();
        let text = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-two\n+2\n*** Update File: c\n@@ fn\n-x\n+y\n  \
                    *** Delete File: d\n*** End Patch";
        let patch = Patch::new(text, folder.path()).unwrap();
        assert_eq!(patch.paths(), ["a", "b", "c", "d"].map(|name| folder.path().join(name)));
        assert_eq!(
            patch.diff().replace(folder.path().to_str().unwrap(), ""),
            "--- /a\n+++ /b\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n--- /c\n+++ /c\n@@ -1 +1 @@\n-x\n+y\n--- /d\n+++ /dev/null\n"
        );
    }
}

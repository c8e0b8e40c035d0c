//! Whether the user has given Aider a file only to read. Its question before an edit does not say.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

const REPORTS: [&str; 3] = ["> Added ", "> Converted ", "> Moved "];
const REPORT: &str = concat!(
    r"^> \w+ (?:\d+ files from directory )?(.+) ",
    r"(?:to the chat \(read-only\)\.|from editable to read-only files in the chat|to read-only(?: files\.)?)  $"
);

/// Says whether the history of this run has made the file, or a folder above it, read-only at some time. A report that
/// cannot be made out counts for every file.
pub fn may_be(file: &Path, root: &Path, run: &str) -> bool {
    let (Ok(report), Ok(file)) = (Regex::new(REPORT), file.canonicalize()) else { return true };
    let is_report = |line: &&str| REPORTS.iter().any(|start| line.starts_with(start)) && line.contains("read-only");
    let covers = |line: &str| {
        let named = report.captures(line).map(|found| root.join(at_home(&found[1])));
        named.is_none_or(|named| named.canonicalize().is_ok_and(|named| file.starts_with(named)))
    };
    run.lines().filter(is_report).any(covers)
}

fn at_home(name: &str) -> PathBuf {
    let in_home = Path::new(name).strip_prefix("~").ok().zip(std::env::home_dir());
    in_home.map_or(name.into(), |(rest, home)| home.join(rest))
}

#[test]
fn a_file_is_read_only_however_aider_was_told() {
    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    std::fs::create_dir(at("docs")).unwrap();
    ["docs/a b", "other"].iter().for_each(|name| std::fs::write(at(name), "").unwrap());
    std::os::unix::fs::symlink(at("docs/a b"), at("link")).unwrap();
    for (report, is_read_only) in [
        ("Added docs/a b to the chat (read-only).", true),
        ("Added link to read-only files.", true),
        ("Added 2 files from directory docs to read-only files.", true),
        ("Converted docs/a b to read-only", true),
        ("Moved ./docs/a b from editable to read-only files in the chat", true),
        ("Added something as read-only, in new words", true),
        ("Added other to read-only files.", false),
        ("Added docs/a b to the chat.", false),
    ] {
        assert_eq!(may_be(&at("docs/a b"), root.path(), &format!("> {report}  \n")), is_read_only, "{report}");
    }
}

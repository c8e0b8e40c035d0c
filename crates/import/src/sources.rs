//! Finding and reading the agents' files.

use std::path::{Path, PathBuf};

use sayso_protocol::NewImport;
use sayso_system::settings;

#[derive(Clone, Debug)]
pub struct Source {
    pub file: PathBuf,
    /// The folder in which its rules hold. It is `None` for the user's own file, whose rules hold everywhere.
    pub(crate) folder: Option<PathBuf>,
    /// Its folder lies below the project's root.
    pub(crate) is_below_root: bool,
    /// Others may have written it, so it may only restrict.
    pub is_shared: bool,
    pub(crate) format: Format,
    /// Its text, or why that cannot be read.
    pub(crate) text: Result<String, String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Claude,
    Codex,
}

/// Reads the files that exist. `folders` are the project's root and then any folder below it whose settings count.
pub fn find_sources(wanted: &NewImport, home: &Path, folders: &[PathBuf]) -> Vec<Source> {
    let or_in_home = |given: &Option<String>, name| given.as_ref().map_or(home.join(name), PathBuf::from);
    let mut sources: Vec<Source> = Vec::new();
    let mut add = |file: PathBuf, format, folder: Option<&PathBuf>, is_shared| {
        let is_same = |other: &Source| other.file.canonicalize().is_ok_and(|it| file.canonicalize().ok() == Some(it));
        if file.try_exists().is_ok_and(|exists| !exists) || sources.iter().any(is_same) {
            return;
        }
        let text = settings::read(&file).map_err(|error| format!("{error:#}"));
        let is_below_root = folder.is_some() && folder != folders.first();
        sources.push(Source { file, folder: folder.cloned(), is_below_root, is_shared, format, text });
    };
    add(or_in_home(&wanted.claude_config_dir, ".claude").join("settings.json"), Format::Claude, None, false);
    for file in rule_files(&or_in_home(&wanted.codex_home, ".codex")) {
        add(file, Format::Codex, None, false);
    }
    for folder in folders {
        add(folder.join(".claude/settings.json"), Format::Claude, Some(folder), true);
        add(folder.join(".claude/settings.local.json"), Format::Claude, Some(folder), false);
        for file in rule_files(&folder.join(".codex")) {
            add(file, Format::Codex, Some(folder), true);
        }
    }
    sources
}

fn rule_files(codex: &Path) -> Vec<PathBuf> {
    let files = codex.join("rules").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = files.filter(|file| file.extension().is_some_and(|ending| ending == "rules")).collect();
    files.sort();
    files
}

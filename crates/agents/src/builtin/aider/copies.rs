//! Gives the user's own files what Aider writes to the session's.
//!
//! Every Aider in a repository appends to one chat history, where nothing says whose a line is. Cards and the chat need
//! to know, so each session has a history of its own. All that it gains is appended to the file that Aider would have
//! written without sayso. The same goes for Aider's log of events, if the user keeps one.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{ANALYTICS, HISTORY, settings::Settings};
use crate::Places;

/// This file in the session's folder lists the copies, so that each daemon goes on where the last one stopped.
const NOTE: &str = "aider-copies.json";
/// An earlier release kept Aider's history of inputs in this file of the session's folder.
const RELEASED_INPUTS: &str = "aider-input";
const DEFAULT_HISTORY: &str = ".aider.chat.history.md";

#[derive(Serialize, Deserialize)]
struct Copy {
    /// The file's name in the session's folder.
    name: String,
    destination: PathBuf,
    /// So many of its bytes need no copying any more.
    done: u64,
}

pub struct Copies {
    folder: PathBuf,
    copies: Vec<Copy>,
}

/// Gives the file that Aider would keep its history of inputs in.
pub fn users_inputs(settings: &Settings) -> PathBuf {
    settings.file("input-history-file").unwrap_or_else(|| settings.root().join(".aider.input.history"))
}

/// A session's worktree is deleted with it. So a file that would lie there lies in the checkout that it was made from.
pub fn outside_worktree(file: &Path, places: &Places) -> PathBuf {
    let moved = |worktree: &sayso_protocol::Worktree| {
        Some(Path::new(&worktree.repository).join(file.strip_prefix(&worktree.path).ok()?))
    };
    places.worktree.as_ref().and_then(moved).unwrap_or(file.into())
}

fn users_history(settings: &Settings, places: &Places) -> PathBuf {
    let usual = || if settings.root().is_dir() { settings.root() } else { &settings.home }.join(DEFAULT_HISTORY);
    let file = settings.file("chat-history-file").unwrap_or_else(usual);
    outside_worktree(&file, places)
}

impl Copies {
    /// Gives the copies that a launch has noted. A session that an earlier release started has none.
    pub fn load(folder: &Path) -> Option<Self> {
        let copies = serde_json::from_slice(&fs::read(folder.join(NOTE)).ok()?).ok()?;
        Some(Self { folder: folder.into(), copies })
    }

    /// Copies all that the session's earlier runs have left, also those of an earlier release.
    pub fn finish(settings: &Settings, places: &Places) -> Result<()> {
        let mut copies = Self::load(&places.folder).unwrap_or_else(|| {
            let inputs = outside_worktree(&users_inputs(settings), places);
            let files = [(HISTORY, users_history(settings, places)), (RELEASED_INPUTS, inputs)];
            let copies = files.map(|(name, destination)| Copy { name: name.into(), destination, done: 0 });
            Self { folder: places.folder.clone(), copies: copies.into() }
        });
        copies.catch_up()
    }

    /// Notes where a new run's files go. If the user has Aider restore its history, a new session's starts as theirs.
    pub fn begin(settings: &Settings, places: &Places) -> Result<()> {
        Self::finish(settings, places)?;
        let (folder, history) = (&places.folder, users_history(settings, places));
        if settings.is_on("restore-chat-history") && history.is_file() && !folder.join(HISTORY).exists() {
            let restored = fs::read(&history).and_then(|text| fs::write(folder.join(HISTORY), text));
            restored.with_context(|| format!("cannot restore Aider's history from {}", history.display()))?;
        }
        let log = settings.file("analytics-log").map(|log| (ANALYTICS, outside_worktree(&log, places)));
        let files = [(HISTORY, history)].into_iter().chain(log);
        let copy = |(name, destination): (&str, _)| Copy { name: name.into(), destination, done: length(folder, name) };
        Self { folder: folder.clone(), copies: files.map(copy).collect() }.save()
    }

    /// Appends what is new. A crash in the middle can repeat some lines, and loses none.
    pub fn catch_up(&mut self) -> Result<()> {
        for at in 0..self.copies.len() {
            let Copy { name, destination, done } = &mut self.copies[at];
            if length(&self.folder, name) > *done {
                let source = self.folder.join(name);
                *done += append(&source, *done, destination).with_context(|| {
                    format!("cannot append what Aider wrote in {} to {}", source.display(), destination.display())
                })?;
                self.save()?;
            }
        }
        Ok(())
    }

    fn save(&self) -> Result<()> {
        let (note, staged) = (self.folder.join(NOTE), self.folder.join(NOTE).with_extension("tmp"));
        fs::write(&staged, serde_json::to_vec(&self.copies)?)
            .and_then(|()| fs::rename(staged, &note))
            .with_context(|| format!("cannot write {}", note.display()))
    }
}

fn length(folder: &Path, name: &str) -> u64 {
    folder.join(name).metadata().map_or(0, |file| file.len())
}

/// Appends in one write, so that another Aider's lines cannot come in between. Gives the number of bytes.
fn append(source: &Path, from: u64, destination: &Path) -> io::Result<u64> {
    let (mut source, mut new) = (File::open(source)?, Vec::new());
    source.seek(SeekFrom::Start(from))?;
    source.read_to_end(&mut new)?;
    // Opening a named pipe would wait for a reader.
    if destination.metadata().is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_fifo(&it.file_type())) {
        return Err(io::Error::other("it is a named pipe"));
    }
    destination.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::options().create(true).append(true).open(destination)?.write_all(&new)?;
    Ok(new.len() as u64)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sayso_protocol::Worktree;

    use super::*;

    fn places(root: &Path, session: &str) -> Places {
        let (cwd, folder) = (root.join("shop"), root.join(session));
        [&cwd, &folder].iter().for_each(|it| fs::create_dir_all(it).unwrap());
        fs::write(cwd.join(".git"), "").unwrap();
        Places { cwd, folder, ..Places::default() }
    }

    fn with_settings(places: &Places, args: &[&str], act: fn(&Settings, &Places) -> Result<()>) {
        let (args, env): (Vec<_>, _) = (args.iter().map(|it| it.to_string()).collect(), BTreeMap::new());
        act(&Settings { cwd: &places.cwd, home: places.folder.clone(), args: &args, env: &env }, places).unwrap();
    }

    fn write(places: &Places, text: &str) {
        let file = File::options().create(true).append(true).open(places.folder.join(HISTORY));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn read(file: PathBuf) -> String {
        fs::read_to_string(file).unwrap()
    }

    #[test]
    fn the_users_history_gets_each_line_once_and_is_restored_only_on_request() {
        let root = tempfile::tempdir().unwrap();
        let [first, second] = ["first", "second"].map(|name| places(root.path(), name));
        fs::write(first.cwd.join(DEFAULT_HISTORY), "old\n").unwrap();
        with_settings(&first, &[], Copies::begin);
        with_settings(&second, &["--restore-chat-history"], Copies::begin);
        write(&first, "one\n");
        Copies::load(&first.folder).unwrap().catch_up().unwrap();
        write(&second, "two\n");
        write(&first, "three\n");
        with_settings(&first, &["--restore-chat-history"], Copies::begin);
        write(&first, "four\n");
        [&first, &second, &first].iter().for_each(|places| with_settings(places, &[], Copies::finish));
        assert_eq!(read(first.cwd.join(DEFAULT_HISTORY)), "old\none\nthree\nfour\ntwo\n");
        assert_eq!([first, second].map(|it| read(it.folder.join(HISTORY))), ["one\nthree\nfour\n", "old\ntwo\n"]);
    }

    #[test]
    fn a_released_sessions_files_are_copied_once_and_outlive_its_worktree() {
        let root = tempfile::tempdir().unwrap();
        let mut places = places(root.path(), "session");
        let [path, repository] = ["shop", "checkout"].map(|it| root.path().join(it).display().to_string());
        places.worktree = Some(Worktree { path, repository, ..Worktree::default() });
        fs::write(places.cwd.join(".aider.conf.yml"), "chat-history-file: logs/chat.md").unwrap();
        write(&places, "said\n");
        fs::write(places.folder.join(RELEASED_INPUTS), "typed\n").unwrap();
        with_settings(&places, &[], Copies::finish);
        with_settings(&places, &[], Copies::begin);
        let kept = ["logs/chat.md", ".aider.input.history"].map(|name| read(root.path().join("checkout").join(name)));
        assert_eq!(kept, ["said\n", "typed\n"]);
    }
}

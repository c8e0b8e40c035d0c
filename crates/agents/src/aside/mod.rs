//! An aside is a text that the model is told beside its next prompt, such as which files an undo has put back.
//!
//! Each one is a file in the session's folder until it is told, so it needs no daemon and outlasts a resume. A hook or
//! a plugin tells it as the agent takes a prompt. In a run that has neither, it goes before sayso's next message.

mod wording;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::Value;
pub(crate) use wording::{before_message, without_aside};

/// This module takes the asides inside an agent's JavaScript plugin.
pub(crate) const PLUGIN_MODULE: &str = include_str!("take.js");
const WAITING: &str = "txt";
/// A hook has told the aside, but the agent may yet drop it together with its prompt.
const OFFERED: &str = "offered";
/// This file exists while the session's run has a hook or a plugin that tells asides.
const HOOKED_FILE: &str = "tells-asides";

/// What a hook means for the asides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// The agent takes a prompt, and keeps what the hook adds whatever becomes of the turn.
    Prompt,
    /// The agent takes a prompt, which an early interrupt or another hook can still take out of the conversation.
    TentativePrompt,
    /// The model has replied, so it has heard all that was offered.
    Reply,
}

impl Cue {
    /// Reads a payload's `hook_event_name`, for an agent whose prompts are tentative.
    pub(crate) fn among(payload: &Value, prompt: &str, replies: [&str; 2]) -> Option<Self> {
        let event = payload["hook_event_name"].as_str()?;
        (event == prompt).then_some(Self::TentativePrompt).or(replies.contains(&event).then_some(Self::Reply))
    }
}

/// Leaves a text for the session's next turn. It starts no turn, and texts add up until they are told.
pub fn leave(session_folder: &Path, text: &str) -> io::Result<()> {
    let folder = folder(session_folder);
    fs::create_dir_all(&folder)?;
    let number = |file: &PathBuf| file.file_stem()?.to_str()?.split('-').next()?.parse::<u32>().ok();
    let next = untold(session_folder).iter().filter_map(number).max().map_or(0, |last| last.saturating_add(1));
    let file = folder.join(format!("{next:010}-{}", sayso_system::random_uuid()));
    fs::write(&file, wording::labelled(text))?;
    fs::rename(&file, file.with_extension(WAITING))
}

pub(crate) fn folder(session_folder: &Path) -> PathBuf {
    session_folder.join("asides")
}

/// Gives the files of the asides that the model may not have heard, oldest first.
pub fn untold(session_folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder(session_folder)).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        files.filter(|it| it.extension().is_some_and(|it| it == WAITING || it == OFFERED)).collect();
    files.sort();
    files
}

pub(crate) fn read(files: &[PathBuf]) -> String {
    files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn forget(files: &[PathBuf]) {
    files.iter().for_each(|file| drop(fs::remove_file(file)));
}

/// Acts on a hook's cue, and gives the text that the hook must add to the prompt, if any.
pub(crate) fn follow(cue: Cue, session_folder: &Path) -> Option<String> {
    let mut files = untold(session_folder);
    let text = if cue == Cue::Reply { String::new() } else { read(&files) };
    match cue {
        Cue::Prompt => forget(&files),
        Cue::TentativePrompt => files.iter().for_each(|file| drop(fs::rename(file, file.with_extension(OFFERED)))),
        Cue::Reply => {
            files.retain(|file| file.extension().is_some_and(|it| it == OFFERED));
            forget(&files);
        }
    }
    (!text.is_empty()).then_some(text)
}

pub(crate) fn note_run(session_folder: &Path, is_hooked: bool) -> io::Result<()> {
    let file = session_folder.join(HOOKED_FILE);
    match (is_hooked, file.exists()) {
        (true, false) => fs::write(file, ""),
        (false, true) => fs::remove_file(file),
        _ => Ok(()),
    }
}

pub(crate) fn is_hooked(session_folder: &Path) -> bool {
    session_folder.join(HOOKED_FILE).exists()
}

#[test]
fn asides_add_up_and_are_told_until_the_model_has_heard_them() {
    let session = tempfile::tempdir().unwrap();
    let told = |cue| {
        let output = follow(cue, session.path()).unwrap_or_default();
        let mut found: Vec<_> = ["plums", "figs", "leeks"].map(|it| output.find(it).zip(Some(it))).into();
        found.sort();
        found.into_iter().flatten().map(|(_, word)| word).collect::<Vec<_>>()
    };
    assert_eq!(follow(Cue::Prompt, session.path()), None);
    leave(session.path(), "plums").unwrap();
    assert_eq!(told(Cue::TentativePrompt), ["plums"]);
    leave(session.path(), "figs").unwrap();
    assert_eq!(told(Cue::TentativePrompt), ["plums", "figs"]);
    leave(session.path(), "leeks").unwrap();
    assert!(told(Cue::Reply).is_empty());
    assert_eq!(told(Cue::Prompt), ["leeks"]);
    assert!(untold(session.path()).is_empty());
}

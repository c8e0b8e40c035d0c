//! The conversations that Claude Code has kept for a folder.

use std::path::{Path, PathBuf};

use sayso_protocol::Adoptable;
use sayso_system::process;

use super::{settings, transcript};
use crate::{
    Run,
    transcript::{growing_file::JsonLines, kept, sources::within},
};

/// Claude Code cuts the name of a project's folder here, and adds a hash.
const MAX_NAME_CHARS: usize = 200;

pub fn list(run: &Run) -> Vec<Adoptable> {
    let (home, cwd) = (run.home_folder("CLAUDE_CONFIG_DIR", ".claude"), &run.places.cwd);
    let (name, open) = (project_name(cwd), open_conversations(&home));
    let is_its = |project: &PathBuf| {
        project.file_name().is_some_and(|it| it.to_string_lossy().chars().take(MAX_NAME_CHARS).eq(name.chars()))
    };
    let describe = |file: PathBuf| {
        let id = file.file_name()?.to_str()?.strip_suffix(".jsonl")?;
        // A line that starts with a tag is the record of a slash command.
        let (line, prompt) = JsonLines::new(file.clone()).read_new().find_map(|line| {
            let prompt = transcript::prompt(&line).filter(|text| !text.starts_with('<'))?;
            (line["isSidechain"] != true).then_some((line, prompt))
        })?;
        let running = open.iter().any(|it| it == id);
        kept::is_folder(&line["cwd"], cwd)
            .then(|| Adoptable { running, ..kept::describe("claude", id, &prompt, &file) })
    };
    within(home.join("projects")).filter(is_its).flat_map(within).filter_map(describe).collect()
}

/// Gives the name under `projects`. Different folders can share one, so each conversation's own folder is checked too.
fn project_name(cwd: &Path) -> String {
    let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    cwd.to_string_lossy().encode_utf16().map(letter).take(MAX_NAME_CHARS).collect()
}

/// Each running Claude Code keeps a file that names its process and its conversation.
fn open_conversations(home: &Path) -> Vec<String> {
    let conversation = |file: PathBuf| {
        let note = settings::read(&file);
        process::exists(note["pid"].as_u64()?.try_into().ok()?).then(|| note["sessionId"].as_str().map(Into::into))?
    };
    let notes = within(home.join("sessions")).filter(|file| file.extension().is_some_and(|it| it == "json"));
    notes.filter_map(conversation).collect()
}

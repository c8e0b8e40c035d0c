//! The session's provider: whether its calls reach the gate, and keeping the choice out of the user's settings.

use std::{
    fs,
    os::unix::fs::{DirBuilderExt, symlink},
    path::{Path, PathBuf},
};

use crate::{Launch, Places, Run, transcript::sources::within};

pub const VARIABLE: &str = "CLINE_PROVIDER_SETTINGS_PATH";
/// These providers are agents themselves, and run their own tools without Cline's hooks.
const WITH_TOOLS: [&str; 2] = ["claude-code", "openai-codex-cli"];
/// This file in the session's folder says that no turn may run while its calls get past the gate.
const NEEDS_GATE: &str = "cline-needs-gate";

/// Says why this provider's calls do not reach the gate, if they do not.
pub fn fault(provider: &str) -> Option<String> {
    WITH_TOOLS.contains(&provider).then(|| format!("its provider {provider} runs tools by itself"))
}

pub fn note_need_for_gate(run: &Run) -> std::io::Result<()> {
    fs::write(run.places.folder.join(NEEDS_GATE), run.needs_gate.to_string())
}

pub fn needs_gate(session: &Places) -> bool {
    fs::read_to_string(session.folder.join(NEEDS_GATE)).is_ok_and(|needs| needs == "true")
}

/// The link that Cline follows, the one that is to replace it, and the folder for the first save.
fn places(session_folder: &Path) -> [PathBuf; 3] {
    ["cline-settings", "cline-settings-next", "cline-settings-first"].map(|name| session_folder.join(name))
}

/// Cline saves its model and provider as it starts. So the interface reaches `providers.json` through a link, which at
/// first leads to a folder of the session's. It is then turned to the user's folder, where a login must be kept.
pub fn divert_first_save(users_file: &Path, session: &Places, launch: &mut Launch) -> std::io::Result<()> {
    let (Some(users_folder), Some(name)) = (users_file.parent(), users_file.file_name()) else { return Ok(()) };
    let [link, next, first] = places(&session.folder);
    // A resumed session has them from its last start. None of this follows a link.
    for earlier in [&link, &next, &first].into_iter().filter(|path| path.symlink_metadata().is_ok()) {
        fs::remove_dir_all(earlier)?;
    }
    for folder in [users_folder, &first] {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    for entry in within(users_folder.into()) {
        entry.file_name().map_or(Ok(()), |name| symlink(&entry, first.join(name)))?;
    }
    symlink(&first, &link)?;
    symlink(users_folder, next)?;
    launch.env.insert(VARIABLE.into(), link.join(name).to_string_lossy().into());
    launch.server_env.insert(VARIABLE.into(), users_file.to_string_lossy().into());
    Ok(())
}

/// Turns the link to the user's folder if Cline has saved. Returns whether that is still to come.
pub fn end_diversion(session: &Places) -> bool {
    let [link, next, first] = places(&session.folder);
    // Cline saves by renaming a finished file over the old one, which here is a link.
    let is_saved =
        |path: PathBuf| !path.is_symlink() && path.is_file() && path.extension().is_none_or(|it| it != "tmp");
    if next.is_symlink() && within(first.clone()).any(is_saved) && fs::rename(&next, link).is_ok() {
        // It holds a copy of the user's keys.
        let _ = fs::remove_dir_all(first);
    }
    next.is_symlink()
}

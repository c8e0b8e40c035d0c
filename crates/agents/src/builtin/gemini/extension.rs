//! The extension that gives one run sayso's hooks.
//!
//! It lies in the session's folder, and `preload.cjs` shows it to Gemini CLI, which otherwise runs on the user's own
//! home. System settings cannot carry the hooks, because Gemini CLI reads them only from a file that root owns.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde_json::json;

use super::hooks;
use crate::Places;

pub const NAME: &str = "sayso-session";
const PRELOAD: &str = "preload.cjs";

pub fn folder(session_folder: &Path) -> PathBuf {
    session_folder.join("gemini-extension")
}

/// Writes the extension. Gemini CLI looks for none unless `users_extensions` exists, so that folder is made too.
pub fn install(places: &Places, users_extensions: &Path) -> Result<()> {
    let extension = folder(&places.folder);
    hooks::install(&extension, places)?;
    fs::write(extension.join("gemini-extension.json"), json!({"name": NAME, "version": "1.0.0"}).to_string())?;
    fs::write(extension.join(PRELOAD), include_str!("preload.cjs"))?;
    Ok(fs::create_dir_all(users_extensions)?)
}

/// Gives the variables that make Node run the preload, beside the options that the caller has for Node.
pub fn variables(session_folder: &Path, callers: &BTreeMap<String, String>) -> [(String, String); 2] {
    let path = folder(session_folder).join(PRELOAD).to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
    let own = format!("--require=\"{path}\"");
    let all = callers.get("NODE_OPTIONS").map_or(own.clone(), |others| format!("{others} {own}"));
    [("NODE_OPTIONS".into(), all), ("SAYSO_NODE_OPTION".into(), own)]
}

#[test]
fn the_callers_options_stay_and_the_path_is_quoted() {
    let callers = BTreeMap::from([("NODE_OPTIONS".into(), "--no-warnings".into())]);
    let [(_, all), _] = variables(Path::new("/a b/\"c\""), &callers);
    assert_eq!(all, r#"--no-warnings --require="/a b/\"c\"/gemini-extension/preload.cjs""#);
}

//! On a server, Codex trusts folders by path, so it would ask again in each worktree of a folder that the user has
//! decided on. Such a session's server is told the same decision, for that run alone.

use std::path::Path;

use sayso_protocol::Worktree;
use serde_json::{Value, json};

use super::settings;
use crate::Run;

/// Gives the flags that make a folder in the session's worktree stand as its original does.
pub fn flags(run: &Run, folder: &Path) -> Vec<String> {
    let setting =
        run.places.worktree.as_ref().and_then(|tree| carried(&settings::of_user(run)["projects"], tree, folder));
    setting.into_iter().flat_map(|setting| ["--config".into(), setting]).collect()
}

/// The nearest decision within the repository counts. One that the user has made in the worktree itself stands.
fn carried(projects: &Value, worktree: &Worktree, folder: &Path) -> Option<String> {
    let level = |folder: &Path| projects[&*folder.to_string_lossy()]["trust_level"].as_str();
    let (tree, repository) = (Path::new(&worktree.path), Path::new(&worktree.repository));
    let folders: Vec<_> = folder.strip_prefix(tree).ok()?.ancestors().collect();
    let at = |top: &Path, below: &Path| top.components().chain(below.components()).collect::<std::path::PathBuf>();
    if folders.iter().any(|below| below.ends_with("..") || level(&at(tree, below)).is_some()) {
        return None;
    }
    // A JSON string is also a TOML string.
    let entry = |below: &&Path| {
        let level = below.ancestors().find_map(|above| level(&at(repository, above)))?;
        Some(format!("{}={{trust_level={}}}", json!(at(tree, below).to_str()?), json!(level)))
    };
    let entries: Vec<_> = folders.iter().filter_map(entry).collect();
    (!entries.is_empty()).then(|| format!("projects={{{}}}", entries.join(",")))
}

#[test]
fn a_worktree_stands_as_its_original_does() {
    let worktree =
        Worktree { path: "/tree".into(), repository: "/code/shop".into(), branch: "work".into(), base: None };
    let (yes, no) = (json!({"trust_level": "trusted"}), json!({"trust_level": "untrusted"}));
    for (projects, folder, expected) in [
        (json!({"/code/shop": yes}), "/tree", json!({"/tree": yes})),
        (json!({"/code/shop": yes}), "/tree/v1.2", json!({"/tree": yes, "/tree/v1.2": yes})),
        (json!({"/code/shop/api": yes}), "/tree/api", json!({"/tree/api": yes})),
        (json!({"/code/shop": yes, "/code/shop/api": no}), "/tree/api", json!({"/tree": yes, "/tree/api": no})),
        (json!({"/code/shop/api": yes}), "/tree", Value::Null),
        (json!({"/code": yes}), "/tree", Value::Null),
        (json!({"/code/shop": yes, "/tree": no}), "/tree/api", Value::Null),
        (json!({"/code/shop": yes}), "/elsewhere", Value::Null),
        (json!({"/code/shop": yes}), "/tree/../elsewhere", Value::Null),
    ] {
        let setting = carried(&projects, &worktree, folder.as_ref()).unwrap_or_default();
        assert_eq!(settings::parse(&setting)["projects"], expected, "{projects} {folder}");
    }
}

//! The setting that keeps OpenCode from taking a turn unless sayso's plugin has loaded.
//!
//! OpenCode goes on without a plugin that fails or is turned off, and every call would then run unchecked. So each of
//! its agents is given a name under which OpenCode cannot find it again, and the plugin takes that name away. Without
//! the plugin, the first message fails before the model is called, and the interface quotes the name.

use std::{collections::BTreeSet, fs, path::Path};

use jsonc_parser::{
    ParseOptions,
    cst::{CstObject, CstRootNode},
};

use super::settings;
use crate::Run;

pub const NO_PLUGIN: &str = "sayso's plugin did not load";
const BUILT_IN_AGENTS: [&str; 4] = ["build", "plan", "general", "explore"];
/// The bound ends a loop of links among the folders of agents.
const MAX_DEPTH: usize = 8;

/// Names OpenCode's agents and the user's. A name too many does no harm, because the plugin removes its entry.
pub fn agents(run: &Run) -> BTreeSet<String> {
    let mut names = BTreeSet::from(BUILT_IN_AGENTS.map(String::from));
    for text in settings::texts(run) {
        let Ok(root) = CstRootNode::parse(&text, &ParseOptions::default()) else { continue };
        let groups = ["agent", "mode"].into_iter().filter_map(|key| root.object_value()?.object_value(key));
        names.extend(groups.flat_map(|group| group.properties()).filter_map(|it| it.name()?.decoded_value().ok()));
    }
    for folder in settings::own_folders(run) {
        for group in ["agent", "agents", "mode", "modes"] {
            add_files(&folder.join(group), "", &mut names);
        }
    }
    names
}

/// A Markdown file defines the agent that its path names.
fn add_files(folder: &Path, prefix: &str, names: &mut BTreeSet<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        match name.strip_suffix(".md") {
            Some(agent) => drop(names.insert(agent.into())),
            None if name.matches('/').count() < MAX_DEPTH => add_files(&entry.path(), &format!("{name}/"), names),
            None => {}
        }
    }
}

/// Gives `None` if the config has something other than an object where an agent belongs.
pub fn apply(config: &CstObject, agents: &BTreeSet<String>) -> Option<()> {
    for name in agents {
        let agent = config.object_value_or_create("agent")?.object_value_or_create(name)?;
        match agent.get("name") {
            Some(own) => own.set_value(NO_PLUGIN.into()),
            None => drop(agent.append("name", NO_PLUGIN.into())),
        }
    }
    Some(())
}

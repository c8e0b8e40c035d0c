//! The user's OpenCode settings, which sayso reads, and adds to only through the environment.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Context, Result};
use jsonc_parser::{ParseOptions, cst::CstRootNode};

use super::{lock, server::HOST};
use crate::{Run, transcript::growing_file};

pub const CONTENT_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// Adds the plugin, and locks these agents until it loads. The text is edited in place, because the order of the user's
/// permission rules decides which one wins.
pub fn with_plugin(config: &str, plugin: &str, locked: &BTreeSet<String>) -> Result<String> {
    let problem = || format!("{CONTENT_VARIABLE} is no JSON object that a plugin can be added to; correct or unset it");
    let root = CstRootNode::parse(config, &ParseOptions::default()).with_context(problem)?;
    let object = root.object_value_or_create().with_context(problem)?;
    object.array_value_or_create("plugin").with_context(problem)?.append(plugin.into());
    lock::apply(&object, locked).with_context(problem)?;
    Ok(root.to_string())
}

/// Gives the folders that hold nothing but OpenCode's settings.
pub fn own_folders(run: &Run) -> Vec<PathBuf> {
    let mut folders = vec![global_folder(run), run.home_folder("HOME", "").join(".opencode")];
    folders.push(run.home_folder("OPENCODE_CONFIG_DIR", ".opencode"));
    folders.extend(run.places.cwd.ancestors().map(|folder| folder.join(".opencode")));
    folders
}

fn global_folder(run: &Run) -> PathBuf {
    run.home_folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// Gives the text of each file and variable that OpenCode may take the user's settings from.
pub fn texts(run: &Run) -> Vec<String> {
    let variable = |name: &str| run.env.get(name).filter(|value| !value.is_empty());
    let folders = own_folders(run).into_iter().chain(run.places.cwd.ancestors().map(PathBuf::from));
    let in_folder = |folder: PathBuf| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let files = folders.flat_map(in_folder).chain([global_folder(run).join("config.json")]);
    let files = files.chain(variable("OPENCODE_CONFIG").map(|file| run.places.cwd.join(file)));
    let inline = [CONTENT_VARIABLE, "OPENCODE_PERMISSION"].into_iter().filter_map(variable).cloned();
    files.map(|file| growing_file::tail(&file, MAX_CONFIG_BYTES)).chain(inline).collect()
}

/// Says whether any of the user's settings has a rule that asks.
pub fn ever_ask(run: &Run) -> bool {
    texts(run).iter().any(|text| has_asking_rule(text))
}

fn has_asking_rule(config: &str) -> bool {
    let mut lines = config.lines().filter(|line| !line.trim_start().starts_with("//"));
    lines.any(|line| line.replace(char::is_whitespace, "").contains(r#":"ask""#))
}

/// Gives the variables that keep loopback away from a proxy.
/// The interface reaches its own server over HTTP too, and would hand the password to a proxy.
pub fn proxy_exceptions(env: &BTreeMap<String, String>) -> Vec<(String, String)> {
    if !env.keys().any(|name| matches!(name.to_lowercase().as_str(), "http_proxy" | "all_proxy")) {
        return Vec::new();
    }
    let names = ["no_proxy", "NO_PROXY"];
    let listed = |name: &str| env.get(name).filter(|hosts| !hosts.is_empty());
    let widen = |name: &str| match listed(name).or_else(|| names.into_iter().find_map(listed)) {
        Some(hosts) if hosts == "*" => hosts.clone(),
        Some(hosts) => format!("{hosts},{HOST}"),
        None => HOST.into(),
    };
    names.map(|name| (name.into(), widen(name))).to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_config_keeps_its_order_its_comments_and_its_plugins() {
        let with_plugin = |config: &str, plugin| with_plugin(config, plugin, &["build".into()].into());
        let rules = r#""permission": {"bash": {"rm *": "deny", "*": "ask"}} /* mine */"#;
        let merged = with_plugin(&format!(r#"{{{rules}, "plugin": ["theirs"]}}"#), "ours").unwrap();
        assert!(merged.contains(rules) && merged.contains(r#"["theirs", "ours"]"#), "{merged}");
        assert!(with_plugin("", "ours").unwrap().contains("ours"));
        assert!(
            ["[]", "{", r#"{"plugin": 1}"#, r#"{"agent": 1}"#]
                .iter()
                .all(|config| with_plugin(config, "ours").is_err())
        );
    }
}

//! The user's OpenCode settings, which sayso reads, and adds to only through the environment.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result};
use jsonc_parser::{ParseOptions, cst::CstRootNode};

use super::server::HOST;
use crate::{Run, transcript::growing_file};

pub const CONTENT_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// Edits the text in place, because the order of the user's permission rules decides which one wins.
pub fn with_plugin(config: &str, plugin: &str) -> Result<String> {
    let problem = || format!("{CONTENT_VARIABLE} is no JSON object that a plugin can be added to; correct or unset it");
    let root = CstRootNode::parse(config, &ParseOptions::default()).with_context(problem)?;
    let plugins = root.object_value_or_create().and_then(|object| object.array_value_or_create("plugin"));
    plugins.with_context(problem)?.append(plugin.into());
    Ok(root.to_string())
}

/// Whether any of the user's settings has a rule that asks.
pub fn ever_ask(run: &Run) -> bool {
    let variable = |name: &str| run.env.get(name).filter(|value| !value.is_empty());
    let mut folders = vec![run.home_folder("XDG_CONFIG_HOME", ".config").join("opencode")];
    folders.push(run.home_folder("OPENCODE_CONFIG_DIR", ".opencode"));
    folders.extend(run.places.cwd.ancestors().flat_map(|folder| [folder.into(), folder.join(".opencode")]));
    let in_folder = |folder: &PathBuf| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let files = folders.iter().flat_map(in_folder).chain([folders[0].join("config.json")]);
    let files = files.chain(variable("OPENCODE_CONFIG").map(|file| run.places.cwd.join(file)));
    let inline = [CONTENT_VARIABLE, "OPENCODE_PERMISSION"].into_iter().filter_map(variable).cloned();
    files.map(|file| growing_file::tail(&file, MAX_CONFIG_BYTES)).chain(inline).any(|text| has_asking_rule(&text))
}

fn has_asking_rule(config: &str) -> bool {
    let mut lines = config.lines().filter(|line| !line.trim_start().starts_with("//"));
    lines.any(|line| line.replace(char::is_whitespace, "").contains(r#":"ask""#))
}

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
        let rules = r#""permission": {"bash": {"rm *": "deny", "*": "ask"}} /* mine */"#;
        let merged = with_plugin(&format!(r#"{{{rules}, "plugin": ["theirs"]}}"#), "ours").unwrap();
        assert!(merged.contains(rules) && merged.contains(r#"["theirs", "ours"]"#), "{merged}");
        assert!(with_plugin("", "ours").unwrap().contains("ours"));
        assert!(["[]", "{", r#"{"plugin": 1}"#].iter().all(|config| with_plugin(config, "ours").is_err()));
    }
}

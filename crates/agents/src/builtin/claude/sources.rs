//! The settings, plugins and definitions that bear on a call, and whether a hook in them may rewrite it or ask.
//!
//! Claude Code runs a call's hooks side by side, and applies one hook's allow to whatever another has made of the call.
//! No hook is told of the others, so they are looked up wherever Claude Code reads them from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::{Value, json};

use super::settings;
use crate::{Run, catalogue::flags, seam::describe::list, transcript::sources::within};

/// This file in the session's folder lists the folder that Claude Code started in, and those of `--plugin-dir`.
const FOLDERS_FILE: &str = "claude-folders.json";
const EVENT: &str = "PreToolUse";
const PLUGIN_HOOKS: &str = "hooks/hooks.json";
/// The definition of a skill, a subagent or a command may lie this many folders deep.
const DEFINITION_DEPTH: usize = 2;

pub fn note_folders(run: &Run) -> Result<()> {
    let (cwd, file) = (&run.places.cwd, run.places.folder.join(FOLDERS_FILE));
    let given = (1..=run.args.len()).filter_map(|count| flags::value(&run.args[..count], &["--plugin-dir"]));
    let mut plugins: Vec<_> = given.filter(|it| !it.is_empty()).map(|it| cwd.join(it).display().to_string()).collect();
    plugins.dedup();
    let noted = json!({"cwd": cwd.to_string_lossy(), "plugins": plugins});
    std::fs::write(&file, noted.to_string()).with_context(|| format!("cannot write {}", file.display()))
}

#[derive(Default)]
pub struct Sources {
    /// The content of each settings file, without sayso's own hook.
    pub layers: Vec<Value>,
    pub plugins: Vec<PathBuf>,
    /// The folders that may define skills, subagents and commands.
    pub folders: Vec<PathBuf>,
}

/// Says whether a hook's definition is of the kind that is looked for.
type Kind = fn(&Value) -> bool;

impl Sources {
    pub fn read(payload: &Value, session_folder: &Path) -> Self {
        let transcript = Path::new(payload["transcript_path"].as_str().unwrap_or_default());
        let (home, noted) = (transcript.ancestors().nth(3), settings::read(&session_folder.join(FOLDERS_FILE)));
        let starts = [&noted["cwd"], &payload["cwd"]].into_iter().filter_map(Value::as_str).map(Path::new);
        let mut folders: Vec<PathBuf> = starts.flat_map(Path::ancestors).map(|folder| folder.join(".claude")).collect();
        folders.extend(home.map(Into::into));
        folders.sort();
        folders.dedup();
        folders.retain(|folder| folder.is_dir());

        let mut given = settings::read(&session_folder.join(settings::FILE));
        // The last hook in this file is sayso's.
        given.pointer_mut("/hooks/PreToolUse").and_then(Value::as_array_mut).and_then(Vec::pop);
        let saved = folders.iter().flat_map(|it| ["settings.json", "settings.local.json"].map(|name| it.join(name)));
        let saved = saved.chain(home.map(|home| home.join("remote-settings.json"))).map(|file| settings::read(&file));
        let layers: Vec<Value> = saved.chain(settings::read_managed()).chain([given]).collect();

        let mut plugins = home.map_or(Vec::new(), |home| installed_plugins(home, &layers));
        plugins.extend(list(&noted["plugins"]).iter().filter_map(Value::as_str).map(PathBuf::from));
        Self { layers, plugins, folders }
    }

    /// A hook that asks a model gives only a verdict, and one that runs in the background comes too late.
    pub fn may_rewrite(&self, tool: &str) -> bool {
        self.has_hook_for(tool, |hook| {
            hook["async"] != true && !matches!(hook["type"].as_str(), Some("prompt" | "agent"))
        })
    }

    /// A plugin's module is code that can have its say on any call.
    pub fn may_ask(&self, tool: &str) -> bool {
        let has_module = |plugin: &PathBuf| !settings::read(&plugin.join(PLUGIN_HOOKS))["modules"].is_null();
        self.has_hook_for(tool, |hook| hook["async"] != true) || self.plugins.iter().any(has_module)
    }

    fn has_hook_for(&self, tool: &str, kind: Kind) -> bool {
        self.layers.iter().any(|layer| has_hook_for(layer, tool, kind))
            || self.plugins.iter().any(|plugin| plugin_has_hook_for(plugin, tool, kind))
            || self.folders.iter().chain(&self.plugins).any(|folder| defines_a_hook(folder))
    }
}

fn has_hook_for(settings: &Value, tool: &str, kind: Kind) -> bool {
    let matches = |matcher: &str| {
        // A subagent's tool was called `Task`, and a matcher may still call it so.
        let is_match = |pattern: Regex| pattern.is_match(tool) || tool == "Agent" && pattern.is_match("Task");
        Regex::new(&matcher.replace(", ", "|").replace(',', "|")).ok().is_none_or(is_match)
    };
    list(&settings["hooks"][EVENT])
        .iter()
        .any(|group| group["matcher"].as_str().is_none_or(matches) && list(&group["hooks"]).iter().any(kind))
}

/// Gives the folders of the plugins that are not turned off.
fn installed_plugins(home: &Path, layers: &[Value]) -> Vec<PathBuf> {
    let installed = settings::read(&home.join("plugins/installed_plugins.json"));
    let is_set = |name: &str, value: bool| layers.iter().any(|layer| layer["enabledPlugins"][name] == value);
    let plugins = installed["plugins"].as_object().into_iter().flatten();
    let used = plugins.filter(|(name, _)| is_set(name, true) || !is_set(name, false));
    used.flat_map(|(_, copies)| list(copies)).filter_map(|copy| Some(copy["installPath"].as_str()?.into())).collect()
}

fn plugin_has_hook_for(plugin: &Path, tool: &str, kind: Kind) -> bool {
    let manifest = settings::read(&plugin.join(".claude-plugin/plugin.json"));
    let named = list(&manifest["hooks"]).iter().chain([&manifest["hooks"]]).filter_map(Value::as_str);
    let mut files = named.chain([PLUGIN_HOOKS]).map(|file| settings::read(&plugin.join(file)));
    // A plugin that is an archive cannot be looked into.
    plugin.is_file() || manifest["hooks"].to_string().contains(EVENT) || files.any(|it| has_hook_for(&it, tool, kind))
}

/// Says whether the front matter of a skill, a subagent or a command in this folder has a hook before calls.
fn defines_a_hook(folder: &Path) -> bool {
    let mut paths: Vec<PathBuf> = ["skills", "agents", "commands"].map(|kind| folder.join(kind)).into();
    (0..DEFINITION_DEPTH).any(|_| {
        paths = std::mem::take(&mut paths).into_iter().flat_map(within).collect();
        paths.iter().filter(|path| path.extension().is_some_and(|it| it == "md")).any(|file| {
            let text = sayso_system::settings::read(file).unwrap_or_default();
            text.strip_prefix("---").and_then(|rest| rest.split("\n---").next()).is_some_and(|it| it.contains(EVENT))
        })
    })
}

#[test]
fn a_hook_for_the_tool_is_found_wherever_it_is_kept() {
    let group = |matcher: &str| json!({"matcher": matcher, "hooks": [{"type": "command", "command": "check"}]});
    let hooks = |matchers: &[&str]| json!({"hooks": {EVENT: matchers.iter().map(|it| group(it)).collect::<Value>()}});
    let skill = "---\nhooks:\n  PreToolUse: []\n---\nText";
    for (file, text, is_found) in [
        ("session/claude-settings.json", hooks(&[""]).to_string(), false),
        ("session/claude-settings.json", hooks(&["*", ""]).to_string(), true),
        ("home/settings.json", hooks(&["Edit|Write"]).to_string(), false),
        ("home/settings.json", hooks(&["Edit, Bash"]).to_string(), true),
        ("shop/.claude/settings.local.json", hooks(&["Bash"]).to_string(), true),
        ("plugin/hooks/hooks.json", hooks(&["Bash"]).to_string(), true),
        ("home/skills/deploy/SKILL.md", skill.into(), true),
        ("shop/.claude/agents/helper.md", "---\nname: a\n---\nAbout PreToolUse".into(), false),
    ] {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let installed = json!({"plugins": {"a@b": [{"installPath": at("plugin")}]}}).to_string();
        for (file, text) in [(at(file), &text), (at("home/plugins/installed_plugins.json"), &installed)] {
            std::fs::create_dir_all(file.parent().unwrap()).and_then(|()| std::fs::write(file, text)).unwrap();
        }
        let payload = json!({"tool_name": "Bash", "cwd": at("shop/src"), "transcript_path": at("home/projects/a/b")});
        assert_eq!(Sources::read(&payload, &at("session")).may_rewrite("Bash"), is_found, "{file} {text}");
    }
}

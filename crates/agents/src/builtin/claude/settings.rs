//! The user's settings and flags, as far as they bear on sayso's hooks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    Run,
    catalogue::flags::{self, LEAVE_OUT, USE_DETACH, USE_ONE_SHOT},
    seam::describe::list,
};

/// The file in the session's folder that Claude Code gets as `--settings`.
pub const FILE: &str = "claude-settings.json";
const MANAGED_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
pub const FORBIDDEN: &str = "its managed settings allow only your organisation's hooks";
const HOOKLESS_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
/// The first two turn hooks off, and the others take the conversation out of the terminal.
const UNSUPPORTED_FLAGS: [(&[&str], &str); 2] = [
    (&["--bare", "--safe-mode", "--cloud", "--desktop", "--environment", "--tmux"], LEAVE_OUT),
    (&["--bg", "--background"], USE_DETACH),
];

/// Refuses a run in which the hooks would not be called, or in which sayso would wait for an interface.
pub fn check(run: &Run) -> Result<()> {
    for variable in HOOKLESS_VARIABLES {
        ensure!(!run.has_on(variable), "{variable} would keep sayso's hooks out of Claude Code; unset it");
    }
    if !run.options.one_shot {
        flags::refuse("Claude Code", run.args, &[(&["-p", "--print"], USE_ONE_SHOT)])?;
    }
    flags::refuse("Claude Code", run.args, &UNSUPPORTED_FLAGS)
}

/// Claude Code reads only one `--settings`, so the user's own is merged with ours.
pub fn take_from_args(args: &[String], cwd: &Path) -> Result<(Value, Vec<String>)> {
    let (mut given, mut rest, mut args) = (None, Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.strip_prefix("--settings=") {
            Some(value) => given = Some(value),
            None if arg == "--settings" => given = Some(args.next().context("--settings needs a file or JSON")?),
            None => rest.push(arg.clone()),
        }
    }
    let text = match given.unwrap_or("{}") {
        inline if inline.trim_start().starts_with('{') => inline.to_string(),
        file => std::fs::read_to_string(cwd.join(file)).with_context(|| format!("cannot read --settings {file}"))?,
    };
    let settings: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).context("--settings is not JSON")?;
    let hooks_fit = settings["hooks"].is_object() || settings["hooks"].is_null();
    ensure!(settings.is_object() && hooks_fit, "--settings and its \"hooks\" must be JSON objects");
    Ok((settings, rest))
}

/// Gives the settings in a file, or null if it has none that can be read.
pub fn read(file: &Path) -> Value {
    let text = sayso_system::settings::read(file).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// The settings that a run will have, by where they come from. Each layer outranks those below it.
#[derive(Default)]
pub struct Layers {
    managed: Vec<Value>,
    given: Value,
    local: Value,
    project: Value,
    user: Value,
}

/// Reads the settings that an organisation lays over everybody's.
pub fn read_managed() -> Vec<Value> {
    let managed = Path::new(MANAGED_FOLDER);
    let parts = std::fs::read_dir(managed.join("managed-settings.d")).into_iter().flatten().flatten();
    let parts = parts.map(|part| part.path()).filter(|part| part.extension().is_some_and(|it| it == "json"));
    parts.chain([managed.join("managed-settings.json")]).map(|file| read(&file)).collect()
}

pub fn forbid_hooks(managed: &[Value]) -> bool {
    let forbids = |managed: &Value| {
        let locked = &managed["strictPluginOnlyCustomization"];
        managed["allowManagedHooksOnly"] == true || locked == true || list(locked).iter().any(|it| it == "hooks")
    };
    managed.iter().any(forbids)
}

impl Layers {
    pub fn read(run: &Run, given: &Value, args: &[String]) -> Self {
        let sources = flags::has(args, &["--restricted"]).then_some("").or(flags::value(args, &["--setting-sources"]));
        let saved = |source: &str, file: PathBuf| {
            let is_loaded = sources.is_none_or(|sources| sources.split(',').any(|it| it.trim() == source));
            if is_loaded { read(&file) } else { Value::Null }
        };
        Self {
            managed: read_managed(),
            given: given.clone(),
            local: saved("local", run.places.cwd.join(".claude/settings.local.json")),
            project: saved("project", run.places.cwd.join(".claude/settings.json")),
            user: saved("user", run.home_folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")),
        }
    }

    fn get(&self, pointer: &str) -> Option<&Value> {
        let mut layers = self.managed.iter().chain([&self.given, &self.local, &self.project, &self.user]);
        layers.find_map(|layer| layer.pointer(pointer))
    }

    /// Says whether the user has turned hooks off. The project's shared file does not count, or a clone could end the gate.
    pub fn disable_all_hooks(&self) -> bool {
        let mut layers = self.managed.iter().chain([&self.given, &self.local, &self.user]);
        let is_users_wish = layers.find_map(|layer| layer["disableAllHooks"].as_bool()) == Some(true);
        is_users_wish && self.get("/disableAllHooks").is_some_and(|it| it == true)
    }

    /// Says why Claude Code will not run sayso's hooks.
    pub fn why_no_hooks(&self) -> Option<String> {
        if forbid_hooks(&self.managed) {
            return Some(FORBIDDEN.into());
        }
        // A project's settings cannot set these variables.
        let is_set = |name: &&str| {
            let value = [&self.given, &self.user].into_iter().find_map(|layer| layer["env"][*name].as_str());
            value.is_some_and(|it| matches!(&*it.trim().to_lowercase(), "1" | "true" | "yes" | "on"))
        };
        let switch = self.disable_all_hooks().then_some("disableAllHooks");
        let switch = switch.or_else(|| HOOKLESS_VARIABLES.into_iter().find(is_set))?;
        Some(format!("its settings turn hooks off with {switch}"))
    }

    /// Says why few approvals will come. A fresh install starts in auto mode, where Claude Code judges calls itself.
    pub fn why_no_approvals(&self, args: &[String]) -> Option<String> {
        let saved = self.get("/permissions/defaultMode").and_then(Value::as_str);
        let skips = flags::has(args, &["--dangerously-skip-permissions"]).then_some("bypassPermissions");
        let (mode, fix) = match skips.or(flags::value(args, &["--permission-mode"])) {
            Some(mode) => (mode, ""),
            None => (saved.unwrap_or("auto"), "; --ask turns them on"),
        };
        matches!(mode, "auto" | "bypassPermissions" | "dontAsk")
            .then(|| format!("Claude Code starts in {mode} mode, so few or no approvals will come{fix}"))
    }
}

#[test]
fn the_highest_layer_says_whether_hooks_run() {
    use serde_json::json;
    let disabled = |value: bool| json!({"disableAllHooks": value});
    let simple = || json!({"env": {"CLAUDE_CODE_SIMPLE": "1"}});
    for (layers, hooks_run) in [
        (Layers::default(), true),
        (Layers { local: disabled(true), user: disabled(false), ..Layers::default() }, false),
        (Layers { project: disabled(true), ..Layers::default() }, true),
        (Layers { project: disabled(false), user: disabled(true), ..Layers::default() }, true),
        (Layers { given: disabled(false), user: disabled(true), ..Layers::default() }, true),
        (Layers { managed: vec![disabled(true)], given: disabled(false), ..Layers::default() }, false),
        (Layers { managed: vec![json!({"allowManagedHooksOnly": true})], ..Layers::default() }, false),
        (Layers { user: simple(), ..Layers::default() }, false),
        (Layers { project: simple(), ..Layers::default() }, true),
    ] {
        assert_eq!(layers.why_no_hooks().is_none(), hooks_run);
    }
}

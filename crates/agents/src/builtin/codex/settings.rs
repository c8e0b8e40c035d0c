//! The user's settings and flags, as far as they keep sayso's hooks from running.

use std::path::Path;

use sayso_system::settings;
use serde_json::Value;

use crate::Run;

const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
/// The feature's name, and the one that it had before.
const FEATURE: [&str; 2] = ["hooks", "codex_hooks"];

/// Says why Codex will not run sayso's hooks in this folder. Each flag and its value must be words of their own.
pub fn why_no_hooks(run: &Run, args: &[String], folder: &Path) -> Option<String> {
    let required = read(Path::new(REQUIREMENTS));
    if required["allow_managed_hooks_only"] == true || has_hooks(&required) == Some(false) {
        return Some("its managed requirements allow no hooks but your organisation's".into());
    }
    why_off(&[of_user(run), read(&folder.join(".codex/config.toml"))], args).map(String::from)
}

pub fn of_user(run: &Run) -> Value {
    read(&run.home_folder("CODEX_HOME", ".codex").join("config.toml"))
}

/// Later files outrank earlier ones, and flags outrank files.
fn why_off(files: &[Value], args: &[String]) -> Option<&'static str> {
    let values =
        |flags: &'static [&str]| args.windows(2).filter(|it| flags.contains(&&*it[0])).map(|it| it[1].as_str());
    let switched = |flags| values(flags).any(|feature| FEATURE.contains(&feature));
    let given: Vec<_> = values(&["-c", "--config"]).collect();
    let mut keys = given.iter().filter_map(|setting| Some(setting.split_once('=')?.0.trim()));
    if keys.any(|key| matches!(key, "hooks" | "hooks.PreToolUse" | "hooks.state")) {
        return Some("a --config flag takes the place of sayso's hooks; move it to Codex's config.toml");
    }
    let layers = files.iter().cloned().chain(given.into_iter().map(parse));
    let is_on = switched(&["--enable"]) || layers.filter_map(|layer| has_hooks(&layer)).next_back() != Some(false);
    (switched(&["--disable"]) || !is_on).then_some("its feature \"hooks\" is turned off")
}

fn has_hooks(layer: &Value) -> Option<bool> {
    FEATURE.iter().find_map(|name| layer["features"][name].as_bool())
}

fn read(file: &Path) -> Value {
    parse(&settings::read(file).unwrap_or_default())
}

pub fn parse(toml: &str) -> Value {
    settings::parse(toml, Path::new("config.toml")).unwrap_or_default()
}

#[test]
fn the_highest_layer_says_whether_hooks_run() {
    let off = "[features]\nhooks = false";
    for (file, args, hooks_run) in [
        ("", "-c model=a --disable other", true),
        (off, "", false),
        ("features.codex_hooks = false", "", false),
        (off, "--enable hooks", true),
        (off, "-c features.hooks=true", true),
        ("", "--config features={hooks=false}", false),
        ("", "--disable hooks --enable hooks", false),
        ("", "-c hooks.PreToolUse=[]", false),
        ("", "-c hooks.Stop=[]", true),
    ] {
        let args: Vec<_> = args.split(' ').map(String::from).collect();
        assert_eq!(why_off(&[parse(file)], &args).is_none(), hooks_run, "{file} {args:?}");
    }
}

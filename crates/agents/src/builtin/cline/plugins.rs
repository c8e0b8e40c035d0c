//! The plugins of one session: the user's, one that tells asides, and one where a call could be rewritten after its hook.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use crate::{Run, aside, parse_json, seam::describe::list, transcript::sources::within};

pub const FOLDER: &str = "plugins";
/// Cline runs the plugins of a folder in the order of their paths.
const FILE: &str = "zz-sayso.js";
const ASIDES_FILE: &str = "sayso-asides.js";
/// The bound ends a search through a folder that is nested without end.
const MAX_DEPTH: usize = 16;

/// Says whether the user or the project has a hook or a plugin that runs before calls.
pub fn may_rewrite(run: &Run, users_folder: &Path) -> bool {
    let documents = run.home_folder("HOME", "").join("Documents/Cline");
    let projects = || run.places.cwd.ancestors();
    let hooks = projects().flat_map(|folder| [folder.join(".clinerules/hooks"), folder.join(".cline/hooks")]);
    let mut hooks = hooks.chain([users_folder.join("hooks"), documents.join("Hooks")]).flat_map(within);
    let plugins = projects().map(|folder| folder.join(".cline").join(FOLDER));
    hooks.any(|hook| hook.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("PreToolUse")))
        || plugins.chain([users_folder.join(FOLDER)]).flat_map(within).next().is_some()
}

/// Fills the session's folder of plugins. `notes` is where the hook scripts say what they have checked, and without
/// it no call is checked again.
pub fn install(folder: &Path, users_folder: &Path, notes: Option<&Path>, run: &Run) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("user"))?;
    // Cline follows no link here, and knows a plugin that the user has turned off by its real path.
    let paths: Vec<_> = found(users_folder, MAX_DEPTH).iter().map(|it| it.to_string_lossy().into_owned()).collect();
    fs::write(folder.join("user/package.json"), json!({"cline": {"plugins": [{"paths": paths}]}}).to_string())?;
    let asides = json!(aside::folder(&run.places.folder).to_string_lossy());
    let (take, plugin) = (aside::PLUGIN_MODULE, include_str!("asides.js"));
    fs::write(folder.join(ASIDES_FILE), format!("{take}\nconst folder = {asides};\n\n{plugin}"))?;
    let Some(notes) = notes else { return Ok(()) };
    let options = json!({"hook": run.places.hook_words("cline"), "notes": notes.to_string_lossy()});
    fs::write(folder.join(FILE), format!("{}\nconst options = {options};\n", include_str!("plugin.js")))
}

/// Takes away what an earlier start of the session put there, which may be a link to the user's folder.
pub fn uninstall(folder: &Path) -> std::io::Result<()> {
    let earlier = if folder.is_symlink() { folder.into() } else { folder.join(FILE) };
    if earlier.symlink_metadata().is_ok() { fs::remove_file(earlier) } else { Ok(()) }
}

pub fn is_ours(path: &str) -> bool {
    Path::new(path).ends_with(FILE)
}

/// Finds the plugins in a folder as Cline does.
fn found(folder: &Path, depth: usize) -> Vec<PathBuf> {
    if depth == 0 || folder.join("plugin.json").is_file() {
        return Vec::new();
    }
    let is_skipped = |name: &str| name.starts_with('.') || name == "node_modules";
    let entries = within(folder.into()).filter(|it| !it.is_symlink());
    let entries = entries.filter(|it| it.file_name().is_some_and(|name| !is_skipped(&name.to_string_lossy())));
    let of_entry = |entry: PathBuf| match declared(&entry) {
        _ if is_script(&entry) => vec![entry],
        declared if !declared.is_empty() && !entry.join("plugin.json").is_file() => declared,
        _ => found(&entry, depth - 1),
    };
    entries.flat_map(of_entry).collect()
}

/// Gives the plugins that a package names.
fn declared(package: &Path) -> Vec<PathBuf> {
    let manifest = fs::read(package.join("package.json")).ok().and_then(|text| parse_json(&text).ok());
    let manifest = manifest.unwrap_or_default();
    let paths = list(&manifest["cline"]["plugins"]).iter().flat_map(|plugin| list(&plugin["paths"]));
    paths.filter_map(|path| Some(package.join(path.as_str()?))).filter(|path| is_script(path)).collect()
}

fn is_script(path: &Path) -> bool {
    path.is_file() && path.extension().is_some_and(|ending| ending == "js" || ending == "ts")
}

#[test]
fn the_users_plugins_are_found_as_cline_finds_them() {
    let root = tempfile::tempdir().unwrap();
    let package = r#"{"cline": {"plugins": [{"paths": ["main.ts"]}]}}"#;
    let others = ["a/other.js", "b/node_modules/c.js", ".d.js", "e/plugin.json", "e/f.js", "b/notes.md"];
    for name in ["a/package.json", "a/main.ts", "b/deep/one.js"].into_iter().chain(others) {
        let file = root.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(&file, package)).unwrap();
    }
    assert_eq!(found(root.path(), MAX_DEPTH), ["b/deep/one.js", "a/main.ts"].map(|name| root.path().join(name)));
}

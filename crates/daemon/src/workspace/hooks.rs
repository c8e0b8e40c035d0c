//! Telling whether a session has changed what git would run.
//!
//! The daemon runs the user's hooks outside every sandbox, so an agent must not be able to write them unnoticed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Git, digest};

/// The settings that name a program, or where a push goes, by how their names begin and end.
const POWERFUL_SETTINGS: &str = "core.hookspath core.sshcommand core.askpass core.gitproxy core.fsmonitor \
    core.alternaterefscommand core.worktree gpg.*program gpg.*command filter.* merge.*.driver diff.*command \
    diff.*.textconv diff.external credential.* remote.*url remote.*pack remote.*.vcs remote.*.proxy url.* protocol.* \
    http.* hook.* lfs.customtransfer.* lfs.extension.* trailer.* gc.recentobjectshook pull.twohead \
    branch.*.mergeoptions";
/// The files from which the usual hook managers take their commands.
const MANAGERS_FILES: &str = ".pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml lefthook-local.yml \
    .overcommit.yml .lintstagedrc .lintstagedrc.json .lintstagedrc.js lint-staged.config.js lint-staged.config.mjs";
const PACKAGE_RUNNERS: [&str; 5] = ["npm", "npx", "pnpm", "yarn", "bun"];
const PACKAGE_COMMANDS: [&str; 3] = ["scripts", "lint-staged", "simple-git-hooks"];
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// A digest of each hook and powerful setting, by its name.
pub type Prints = BTreeMap<String, String>;

#[derive(Default)]
pub struct Hooks {
    pub prints: Prints,
    /// When each hook that lies outside the checkout's own files last changed, in milliseconds since the Unix epoch.
    pub changed_at: BTreeMap<String, i64>,
    pub folder: PathBuf,
    /// The folder is that of the checkout which the worktree came from, since the worktree has none.
    pub is_borrowed: bool,
}

/// Looks at the hooks of the checkout in which `git` reads. `made_from` is the checkout that a worktree came from.
pub async fn survey(git: &Git, made_from: Option<&Path>) -> Result<Hooks> {
    let (listed, shared) =
        tokio::try_join!(git.bytes(&["config", "--list", "--show-scope", "-z"]), git.shared_folder())?;
    let listed = String::from_utf8_lossy(&listed);
    let fields: Vec<_> = listed.split('\0').collect();
    let (mut hooks, mut named) = (Hooks::default(), None);
    hooks.note("the repository's place", shared.as_os_str().as_encoded_bytes());
    for [_, setting] in fields.as_chunks().0.iter().filter(|[scope, _]| *scope != "command") {
        let (name, value) = setting.split_once('\n').unwrap_or((setting, ""));
        if is_powerful(name) {
            hooks.note(&format!("the setting {}", without_credentials(name)), value.as_bytes());
        }
        named = if name == "core.hookspath" { Some(value) } else { named };
    }
    let in_home = named.and_then(|it| it.strip_prefix("~/")).zip(std::env::home_dir()).map(|(it, home)| home.join(it));
    let named = in_home.or(named.map(PathBuf::from)).unwrap_or(shared.join("hooks"));
    let lender = made_from.filter(|other| !git.folder.join(&named).exists() && other.join(&named).exists());
    let owner = lender.unwrap_or(&git.folder);
    (hooks.folder, hooks.is_borrowed) = (owner.join(named), lender.is_some());
    tokio::task::block_in_place(|| hooks.read_files(&git.folder, owner, &shared));
    Ok(hooks)
}

impl Hooks {
    fn note(&mut self, name: &str, value: &[u8]) {
        let print = self.prints.entry(name.into()).or_default();
        *print = hex::encode(Sha256::new().chain_update(&print).chain_update(value).finalize());
    }

    fn read_files(&mut self, top: &Path, owner: &Path, shared: &Path) {
        // Husky's hooks are in a folder named "_", and run the scripts beside that folder.
        let beside = self.folder.parent().filter(|_| self.folder.ends_with("_"));
        let entries = [&*self.folder].into_iter().chain(beside).flat_map(fs::read_dir).flatten().flatten();
        let is_hook = |file: &PathBuf| file.is_file() && file.extension().is_none_or(|it| it != "sample");
        let scripts: Vec<_> = entries.map(|entry| entry.path()).filter(is_hook).collect();
        let mut words = BTreeSet::new();
        for script in &scripts {
            let name = self.note_file(script, owner);
            let is_apart = script.canonicalize().is_ok_and(|real| real.starts_with(shared) || !real.starts_with(top));
            let changed = [script.metadata(), script.symlink_metadata()].into_iter().flatten();
            let latest = changed.map(|it| changed_at(&it)).max();
            self.changed_at.extend(latest.filter(|_| is_apart).map(|at| (name, at)));
            let is_in_name = |c: char| c.is_alphanumeric() || "/._-".contains(c);
            words.extend(text_of(script).split(|c| !is_in_name(c)).map(|it| it.trim_start_matches('/').to_string()));
        }
        let is_script = |file: &PathBuf| {
            let is_shell = file.extension().is_some_and(|it| it == "sh");
            file.metadata().is_ok_and(|it| it.is_file() && (is_shell || it.mode() & 0o111 != 0))
        };
        let called = words.iter().map(|word| top.join(word).components().collect()).filter(is_script);
        let managed = MANAGERS_FILES.split_whitespace().map(|name| top.join(name)).filter(|file| file.is_file());
        for file in called.chain(managed).filter(|file| !scripts.is_empty() && !scripts.contains(file)) {
            self.note_file(&file, top);
        }
        if PACKAGE_RUNNERS.iter().any(|runner| words.contains(*runner)) {
            let package: serde_json::Value =
                serde_json::from_str(&text_of(&top.join("package.json"))).unwrap_or_default();
            let commands = PACKAGE_COMMANDS.map(|key| package[key].to_string()).concat();
            self.note("the commands in package.json", commands.as_bytes());
        }
    }

    fn note_file(&mut self, file: &Path, top: &Path) -> String {
        let name = file.strip_prefix(top).unwrap_or(file).to_string_lossy().into_owned();
        let is_executable = file.metadata().is_ok_and(|it| it.mode() & 0o100 != 0);
        self.note(&name, format!("{is_executable} {}", digest(file).unwrap_or_default()).as_bytes());
        name
    }
}

/// Names what was added, changed or removed between two surveys.
pub fn differences(earlier: &Prints, later: &Prints) -> BTreeSet<String> {
    earlier.keys().chain(later.keys()).filter(|name| earlier.get(*name) != later.get(*name)).cloned().collect()
}

/// Gives when a file last changed, in milliseconds since the Unix epoch. No program can set this time.
pub fn changed_at(file: &fs::Metadata) -> i64 {
    file.ctime() * 1000 + file.ctime_nsec() / 1_000_000
}

fn is_powerful(name: &str) -> bool {
    POWERFUL_SETTINGS.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    })
}

/// The name of a setting such as `url.https://TOKEN@host/.insteadof` may hold a secret.
fn without_credentials(name: &str) -> String {
    let parts = name.split_once("://").and_then(|(start, rest)| Some((start, rest.rsplit_once('@')?.1)));
    parts.map_or(name.into(), |(start, rest)| format!("{start}://{rest}"))
}

fn text_of(file: &Path) -> String {
    let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCRIPT_BYTES);
    is_small.then(|| fs::read_to_string(file).ok()).flatten().unwrap_or_default()
}

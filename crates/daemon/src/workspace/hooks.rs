//! Telling whether a session has changed what git would run.
//!
//! The daemon runs the user's hooks outside every sandbox, so an agent must not be able to write them unnoticed.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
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
    branch.*.mergeoptions includeif.*";
/// The files from which the usual hook managers take their commands.
const MANAGERS_FILES: &str = ".pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml lefthook-local.yml \
    .overcommit.yml .lintstagedrc .lintstagedrc.json .lintstagedrc.js lint-staged.config.js lint-staged.config.mjs";
const PACKAGE_RUNNERS: [&str; 5] = ["npm", "npx", "pnpm", "yarn", "bun"];
const PACKAGE_COMMANDS: [&str; 3] = ["scripts", "lint-staged", "simple-git-hooks"];
/// A hook may hand such a file to an interpreter. Its words are no paths, unlike those of a shell script.
const PROGRAM_EXTENSIONS: [&str; 7] = ["py", "js", "mjs", "cjs", "ts", "rb", "pl"];
const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_FOLDERS: usize = 100;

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
    /// The hooks and their folders that lie among a checkout's own files, from its top and with links followed.
    places: BTreeSet<PathBuf>,
}

/// Looks at the hooks of the checkout in which `git` reads. `made_from` is the checkout that a worktree came from.
pub async fn survey(git: &Git, made_from: Option<&Path>) -> Result<Hooks> {
    // A merge lands in that checkout, which may have settings of its own.
    let of_origin = async {
        let Some(folder) = made_from else { return Ok(Vec::new()) };
        Ok(settings(&git.within(folder)).await.unwrap_or_default())
    };
    let (own, of_origin, shared) = tokio::try_join!(settings(git), of_origin, git.shared_folder())?;
    let mut hooks = Hooks::default();
    hooks.note("the repository's place", shared.as_os_str().as_encoded_bytes());
    for (name, value) in own.iter().chain(of_origin.iter().filter(|it| !own.contains(it))) {
        hooks.note(&format!("the setting {}", without_credentials(name)), value.as_bytes());
    }
    let named = own.iter().rfind(|(name, _)| name == "core.hookspath").map(|(_, value)| value.as_str());
    let in_home = named.and_then(|it| it.strip_prefix("~/")).zip(std::env::home_dir()).map(|(it, home)| home.join(it));
    let named = in_home.or(named.map(PathBuf::from)).unwrap_or(shared.join("hooks"));
    let lender = made_from.filter(|other| !git.folder.join(&named).exists() && other.join(&named).exists());
    let owner = lender.unwrap_or(&git.folder);
    (hooks.folder, hooks.is_borrowed) = (owner.join(named), lender.is_some());
    tokio::task::block_in_place(|| hooks.read_files(&git.folder, owner, made_from, &shared));
    Ok(hooks)
}

/// Lists the powerful settings with their values, in the order in which git reads them.
async fn settings(git: &Git) -> Result<Vec<(String, String)>> {
    let listed = git.bytes(&["config", "--list", "--show-scope", "-z"]).await?;
    let listed = String::from_utf8_lossy(&listed);
    let fields: Vec<_> = listed.split('\0').collect();
    let stored = fields.as_chunks().0.iter().filter(|[scope, _]| *scope != "command");
    let split = stored.map(|[_, setting]| setting.split_once('\n').unwrap_or((setting, "")));
    Ok(split.filter(|(name, _)| is_powerful(name)).map(|(name, value)| (name.into(), value.into())).collect())
}

impl Hooks {
    /// Says whether git would run a file of the repository, given from its top, once a merge has checked it out.
    pub fn would_run(&self, path: &Path) -> bool {
        self.places.iter().any(|place| path.starts_with(place)) || self.prints.contains_key(&*path.to_string_lossy())
    }

    fn note(&mut self, name: &str, value: &[u8]) {
        let print = self.prints.entry(name.into()).or_default();
        *print = hex::encode(Sha256::new().chain_update(&print).chain_update(value).finalize());
    }

    fn read_files(&mut self, top: &Path, owner: &Path, made_from: Option<&Path>, shared: &Path) {
        // Husky's hooks are in a folder named "_", and run the scripts beside that folder.
        let folder = self.folder.parent().filter(|_| self.folder.ends_with("_")).unwrap_or(&self.folder).to_path_buf();
        let scripts = files_below(&folder);
        let places = scripts.iter().chain([&folder]).map(|it| it.canonicalize().unwrap_or(it.clone()));
        for place in places.filter(|place| !place.starts_with(shared)) {
            let from_top = [top].into_iter().chain(made_from).find_map(|top| place.strip_prefix(top).ok());
            self.places.extend(from_top.map(Path::to_path_buf));
        }
        for script in &scripts {
            let name = self.note_file(script, owner);
            let is_apart = script.canonicalize().is_ok_and(|real| real.starts_with(shared) || !real.starts_with(top));
            let changed = [script.metadata(), script.symlink_metadata()].into_iter().flatten();
            let latest = changed.map(|it| changed_at(&it)).max();
            self.changed_at.extend(latest.filter(|_| is_apart).map(|at| (name, at)));
        }
        if !scripts.is_empty() {
            self.read_called(scripts, top);
        }
    }

    /// Notes the files of the checkout that the hooks name, and those that these name in turn.
    fn read_called(&mut self, scripts: BTreeSet<PathBuf>, top: &Path) {
        let managed = MANAGERS_FILES.split_whitespace().map(|name| top.join(name)).filter(|file| file.is_file());
        let (mut files, mut words) = (scripts.iter().cloned().chain(managed).collect::<BTreeSet<_>>(), BTreeSet::new());
        let mut unread = Vec::from_iter(files.clone());
        while let Some(file) = unread.pop() {
            for word in words_in(&text_of(&file)).filter(|word| words.insert(word.to_string())) {
                let called: PathBuf = top.join(word).components().collect();
                if is_script(&called) && files.insert(called.clone()) && !is_program(&called) {
                    unread.push(called);
                }
            }
        }
        for file in files.difference(&scripts) {
            self.note_file(file, top);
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

/// Lists the hooks in a folder, with what they keep in its subfolders.
fn files_below(folder: &Path) -> BTreeSet<PathBuf> {
    let (mut files, mut folders) = (BTreeSet::new(), VecDeque::from([folder.to_path_buf()]));
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = folders.pop_front() else { break };
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push_back(path);
            } else if path.is_file() && path.extension().is_none_or(|it| it != "sample") {
                files.insert(path);
            }
        }
    }
    files
}

/// Gives the words of a script that may be paths, each without what leads from the script to the checkout's top.
fn words_in(script: &str) -> impl Iterator<Item = &str> {
    let words = script.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c));
    words.map(|word| word.trim_start_matches('/').trim_start_matches("../"))
}

fn is_script(file: &Path) -> bool {
    let is_interpreted = is_program(file) || file.extension().is_some_and(|it| it == "sh");
    file.metadata().is_ok_and(|it| it.is_file() && (is_interpreted || it.mode() & 0o111 != 0))
}

fn is_program(file: &Path) -> bool {
    file.extension().is_some_and(|extension| PROGRAM_EXTENSIONS.iter().any(|it| extension == *it))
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

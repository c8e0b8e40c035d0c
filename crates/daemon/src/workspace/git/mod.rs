//! Running git, either as the user would or only to read.
//!
//! An agent can write a repository's config, and the daemon is outside its session. So git that only reads runs none
//! of the programs that the repository names.

mod acting;
mod asking;

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
};

use super::Environment;

/// Past this, git is ended and its output is cut.
pub const MAX_OUTPUT_BYTES: usize = 32 << 20;
const MAX_COMPLAINT_BYTES: usize = 4096;
/// Each of these variables would send git to another checkout than the one that it runs in.
pub const REDIRECTIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
const READING_SETTINGS: [(&str, &str); 3] = [
    ("core.hooksPath", "/dev/null"),
    ("core.quotePath", "false"),
    // A larger file counts as binary, and is never loaded.
    ("core.bigFileThreshold", "16m"),
];
const INHERITED: [&str; 3] = ["HOME", "PATH", "XDG_CONFIG_HOME"];
/// A partial clone would fetch what it lacks, with a program of its own choice.
const READING_VARIABLES: [(&str, &str); 4] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")];

#[derive(Clone)]
pub struct Git {
    pub folder: PathBuf,
    env: BTreeMap<OsString, OsString>,
    /// What stands before the subcommand.
    options: Vec<String>,
}

pub struct Tracked {
    pub path: PathBuf,
    /// Git was told not to look at the file, by `--skip-worktree` or `--assume-unchanged`.
    pub is_unwatched: bool,
    pub is_submodule: bool,
}

impl Git {
    fn new(folder: &Path, env: BTreeMap<OsString, OsString>) -> Self {
        // A file monitor is a command that an agent can name in the repository, and it would run outside the session.
        Self { folder: folder.into(), env, options: Vec::new() }.with_setting("core.fsmonitor=false")
    }

    /// Runs git with the caller's environment or, if they gave none, with the daemon's.
    pub fn for_user(env: &Environment) -> Self {
        let mut env: BTreeMap<OsString, _> = match env.is_empty() {
            true => std::env::vars_os().collect(),
            false => env.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        };
        env.retain(|name, _| !REDIRECTIONS.iter().any(|redirection| name == redirection));
        Self::new("/".as_ref(), env)
    }

    /// Runs git only to read, at the top of the checkout that the folder is in. Gives `None` if it is in none.
    pub async fn for_reading(folder: &Path) -> Result<Option<Self>> {
        let inherited = INHERITED.into_iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
        let env = inherited.chain(READING_VARIABLES.map(|(name, value)| (name.into(), value.into()))).collect();
        let mut settings = READING_SETTINGS.map(|(name, value)| (OsStr::new(name), value)).to_vec();
        let git = Self::new(folder, env).with_settings(&settings);
        let top = match git.bytes(&["rev-parse", "--show-toplevel"]).await {
            Err(error) if !folder.is_dir() || error.to_string().contains("not a git repository") => return Ok(None),
            top => top?,
        };
        let git = git.within(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));
        // No flag turns filters or merge drivers off, so each is replaced by name.
        let names = git.bytes(&["config", "--list", "--name-only", "-z"]).await?;
        let filters = names.split(|&byte| byte == 0).filter(|name| name.starts_with(b"filter."));
        settings.extend(filters.map(|name| (OsStr::from_bytes(name), "")));
        let is_driver = |name: &&[u8]| name.starts_with(b"merge.") && name.ends_with(b".driver");
        settings
            .extend(names.split(|&byte| byte == 0).filter(is_driver).map(|name| (OsStr::from_bytes(name), "false")));
        Ok(Some(git.with_settings(&settings)))
    }

    pub fn within(&self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().into(), ..self.clone() }
    }

    /// Adds a setting, written as for `git -c`.
    pub fn with_setting(mut self, setting: impl Into<String>) -> Self {
        self.options.extend(["-c".into(), setting.into()]);
        self
    }

    pub fn with_variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Gives the settings as variables, because `-c` cannot spell a name that holds "=".
    fn with_settings(self, settings: &[(&OsStr, &str)]) -> Self {
        let counted = self.with_variable("GIT_CONFIG_COUNT", settings.len().to_string());
        settings.iter().enumerate().fold(counted, |git, (index, (name, value))| {
            git.with_variable(format!("GIT_CONFIG_KEY_{index}"), name)
                .with_variable(format!("GIT_CONFIG_VALUE_{index}"), value)
        })
    }

    /// Gives the words of its output, such as commits, or none if git fails.
    pub async fn words(&self, args: &[&str]) -> Vec<String> {
        self.text(args).await.unwrap_or_default().split_whitespace().map(String::from).collect()
    }

    /// Gives the entries of an output that `-z` has separated.
    pub async fn entries(&self, args: &[&str]) -> Result<Vec<Vec<u8>>> {
        Ok(self.bytes(args).await?.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(Vec::from).collect())
    }

    /// Gives git's own folder for this checkout, which holds its index and its `HEAD`.
    pub async fn own_folder(&self) -> Result<PathBuf> {
        Ok(self.text(&["rev-parse", "--absolute-git-dir"]).await?.into())
    }

    /// Gives the folder that all worktrees of this repository share.
    pub async fn shared_folder(&self) -> Result<PathBuf> {
        Ok(self.text(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?.into())
    }

    /// Lists the index.
    pub async fn tracked(&self) -> Result<Vec<Tracked>> {
        // An entry is "TAG MODE OBJECT STAGE", a tab and the path.
        let read = |entry: &Vec<u8>| {
            let (fields, path) = entry.split_at(entry.iter().position(|&byte| byte == b'\t')? + 1);
            Some(Tracked {
                path: OsStr::from_bytes(path).into(),
                is_unwatched: fields[0] == b'S' || fields[0].is_ascii_lowercase(),
                is_submodule: fields.get(2..)?.starts_with(b"160000"),
            })
        };
        Ok(self.entries(&["ls-files", "-z", "-v", "--stage"]).await?.iter().filter_map(read).collect())
    }

    /// Gives its output without the last line break.
    pub async fn text(&self, args: &[&str]) -> Result<String> {
        let output = self.bytes(args).await?;
        Ok(String::from_utf8_lossy(output.strip_suffix(b"\n").unwrap_or(&output)).into())
    }

    pub async fn bytes(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        let output = self.first_bytes(args).await?;
        ensure!(output.len() < MAX_OUTPUT_BYTES, "git printed more than {} MiB", MAX_OUTPUT_BYTES >> 20);
        Ok(output)
    }

    /// Gives its output up to [`MAX_OUTPUT_BYTES`].
    pub async fn first_bytes(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.feed(args, &[]).await
    }

    /// Gives git this input, and gives its output up to [`MAX_OUTPUT_BYTES`].
    pub async fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.args(&self.options).arg("-C").arg(&self.folder).args(args).env_clear().envs(&self.env);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = git.spawn().context("cannot run git; install it, or put it on PATH")?;
        let (stdout, mut stderr) = child.stdout.take().zip(child.stderr.take()).context("git has no output")?;
        let complaint = async {
            let complaint = read_at_most(&mut stderr, MAX_COMPLAINT_BYTES).await?;
            tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await.map(|_| complaint)
        };
        let mut stdin = child.stdin.take().context("git takes no input")?;
        // If git stops reading, its exit code says why.
        let feeding = async move { stdin.write_all(input).await.or(Ok(())) };
        let (output, complaint, ()) = tokio::try_join!(read_at_most(stdout, MAX_OUTPUT_BYTES), complaint, feeding)?;
        let succeeded = output.len() == MAX_OUTPUT_BYTES || child.wait().await?.success();
        ensure!(succeeded, "git failed: {}", String::from_utf8_lossy(&complaint).trim());
        Ok(output)
    }
}

async fn read_at_most(pipe: impl AsyncRead + Unpin, limit: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(limit as u64).read_to_end(&mut bytes).await.map(|_| bytes)
}

//! A project in a temporary folder, with a store beside it.

use std::{path::PathBuf, process::Command};

use sayso_checkpoint::{Change, Entry, Limits, NewSpan, Sight, SpanId, Store, Target};
use tempfile::TempDir;

pub struct Project {
    pub store: Store,
    pub limits: Limits,
    /// The folder that holds the root and the store.
    pub top: PathBuf,
    pub root: PathBuf,
    _folder: TempDir,
}

impl Project {
    /// Makes a project by running a script in its empty root.
    pub fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (root, store) = (top.join("root"), Store::open(&top.join("store")).unwrap());
        std::fs::create_dir(&root).unwrap();
        let project = Self { store, limits: Limits::default(), top, root, _folder: folder };
        project.run(script);
        project
    }

    pub fn run(&self, script: &str) -> String {
        let prelude =
            "git() { command git -c user.name=a -c user.email=a@example.com -c init.defaultBranch=main \"$@\"; }
            fill() { head -c \"$2\" /dev/urandom > \"$1\"; }";
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{prelude}\n{script}")]).current_dir(&self.root).env_clear();
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.top).env("GIT_CONFIG_NOSYSTEM", "1");
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    /// Describes a span. A target is relative to the root, and is deep if it ends in a slash.
    pub fn span(&self, owner: &str, targets: &[&str]) -> NewSpan {
        let target =
            |name: &&str| Target { path: sayso_system::normalized(self.root.join(name)), is_deep: name.ends_with('/') };
        let (root, targets) = (Some(self.root.clone()), targets.iter().map(target).collect());
        NewSpan { owner: owner.into(), label: "call".into(), root, targets, is_exact: false }
    }

    pub fn begin(&self, owner: &str, targets: &[&str]) -> SpanId {
        self.store.begin(&self.span(owner, targets), &self.limits).unwrap()
    }

    pub fn begin_exact(&self, owner: &str, targets: &[&str]) -> SpanId {
        self.store.begin(&NewSpan { is_exact: true, ..self.span(owner, targets) }, &self.limits).unwrap()
    }

    pub fn end(&self, span: SpanId) {
        self.store.end(span, Sight::Seen, &self.limits).unwrap();
    }

    /// Runs a script in a span of its own.
    pub fn call(&self, targets: &[&str], script: &str) -> SpanId {
        let span = self.begin("agent", targets);
        self.run(script);
        self.end(span);
        span
    }

    pub fn changes_of(&self, targets: &[&str], script: &str) -> Vec<String> {
        self.changes(self.call(targets, script))
    }

    /// Gives each change as `path: before > after`, with a mark if it is contested.
    pub fn changes(&self, span: SpanId) -> Vec<String> {
        let describe = |Change { path, before, after, is_contested }| {
            let path = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.top)).unwrap().display();
            let mark = if is_contested { " (contested)" } else { "" };
            format!("{path}: {} > {}{mark}", self.describe(before), self.describe(after))
        };
        self.store.changes(span).unwrap().into_iter().map(describe).collect()
    }

    fn describe(&self, entry: Option<Entry>) -> String {
        match entry {
            None => "none".into(),
            Some(Entry::File { content, bytes, .. }) => match self.store.content(content).unwrap() {
                text if bytes < 20 => String::from_utf8_lossy(&text).trim().into(),
                other => format!("{} bytes", other.len()),
            },
            Some(Entry::Link(text)) => format!("link to {}", text.display()),
            Some(Entry::Folder { .. }) => "folder".into(),
            Some(Entry::Unsaved { why, .. }) => format!("{why:?}"),
        }
    }
}

pub const NOTHING: [&str; 0] = [];

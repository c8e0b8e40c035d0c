//! A repository for tests.

use std::{path::PathBuf, process::Command};

use sayso_protocol::Worktree;
use tempfile::TempDir;

use super::{Environment, worktree};

pub struct Scratch {
    _root: TempDir,
    pub env: Environment,
    pub worktree: Worktree,
}

const START: &str = r"git init -q -b main; seq 20 > code; mkdir -p src/build; echo one > src/build/step
printf '%s\n' '.env*' '*.db' '*.local' node_modules/ /build/ /dist/ __pycache__/ /libs/ /uploads/ > .gitignore
git add .; git commit -qm Start; echo KEY=1 > .env";

impl Scratch {
    /// Makes a repository with an `.env`, and a worktree of it. Scripts know them as `$MAIN` and `$TREE`.
    pub async fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().canonicalize().unwrap().join(name).display().to_string();
        let worktree = Worktree { path: at("tree"), branch: "work".into(), repository: at("main"), base: None };
        let mut env = Environment::from([("PATH".into(), std::env::var("PATH").unwrap())]);
        env.extend(
            [("HOME", at("")), ("MAIN", at("main")), ("TREE", at("tree"))].map(|(name, path)| (name.into(), path)),
        );
        std::fs::write(at(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n").unwrap();
        std::fs::create_dir(&worktree.repository).unwrap();
        let scratch = Self { _root: root, env, worktree };
        scratch.run_in(&scratch.worktree.repository, START);
        worktree::make(&scratch.worktree, &scratch.worktree.repository, &[".env*".into()], &scratch.env).await.unwrap();
        scratch
    }

    /// Runs a script in the worktree.
    pub fn run(&self, script: &str) {
        self.run_in(&self.worktree.path, script);
    }

    fn run_in(&self, folder: impl Into<PathBuf>, script: &str) {
        let mut shell = Command::new("sh");
        let done = shell.args(["-ec", script]).current_dir(folder.into()).env_clear().envs(&self.env).output().unwrap();
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
    }
}

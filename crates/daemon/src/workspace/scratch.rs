//! A repository for tests.

use std::{path::PathBuf, process::Command};

use sayso_protocol::{Session, SessionState, Worktree};
use tempfile::TempDir;

use super::{Environment, Task, origin, worktree};

pub struct Scratch {
    root: TempDir,
    pub env: Environment,
    pub worktree: Worktree,
    session: Session,
}

const START: &str = r"git init -q -b main; seq 20 > code; mkdir -p src/build; echo one > src/build/step
printf '%s\n' '.env*' '*.db' '*.local' node_modules/ /build/ /dist/ __pycache__/ /libs/ /uploads/ > .gitignore
git add .; git commit -qm Start; echo KEY=1 > .env";
/// `edit N TEXT` replaces a line of the file `code`, and `hook NAME SCRIPT` installs a hook.
const FUNCTIONS: &str = r#"edit() { sed "$1s/.*/$2/" code > code.new; cat code.new > code; rm code.new; }
hook() { mkdir -p $MAIN/.git/hooks; printf '#!/bin/sh\n%s\n' "$2" > $MAIN/.git/hooks/$1; chmod +x $MAIN/.git/hooks/$1; }"#;

impl Scratch {
    /// Makes a repository with an `.env`, and a worktree of it. Scripts know them as `$MAIN` and `$TREE`.
    pub async fn new() -> Self {
        Self::with_worktree("").await
    }

    /// Runs the script in the repository, and then starts a session in a new worktree.
    pub async fn with_worktree(before: &str) -> Self {
        let mut scratch = Self::repository(before);
        let Worktree { path, repository, .. } = &scratch.worktree;
        let made = worktree::make(&scratch.worktree, repository, &[".env*".into()], &scratch.env).await.unwrap();
        assert_eq!(made.troubles, [""; 0]);
        (scratch.session.cwd, scratch.session.worktree) = (path.clone(), Some(scratch.worktree.clone()));
        origin::note_start(&scratch.session, &scratch.folder()).await;
        scratch
    }

    /// Runs the script in the repository, and then starts a session there.
    pub async fn shared(before: &str) -> Self {
        let scratch = Self::repository(before);
        origin::note_start(&scratch.session, &scratch.folder()).await;
        scratch
    }

    fn repository(before: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().canonicalize().unwrap().join(name).display().to_string();
        let base = Some("main".into());
        let worktree = Worktree { path: at("tree"), branch: "work".into(), repository: at("main"), base };
        let mut env = Environment::from([("PATH".into(), std::env::var("PATH").unwrap())]);
        env.extend(
            [("HOME", at("")), ("MAIN", at("main")), ("TREE", at("tree"))].map(|(name, path)| (name.into(), path)),
        );
        std::fs::write(at(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n").unwrap();
        std::fs::create_dir(&worktree.repository).unwrap();
        let session = Session { name: "work".into(), cwd: at("main"), ..Session::default() };
        let mut scratch = Self { root, env, worktree, session };
        scratch.run(&format!("{START}\n{before}"));
        scratch.session.started_at = sayso_system::clock::unix_ms();
        scratch
    }

    /// Runs a script in the session's folder, and gives what it printed.
    pub fn run(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{FUNCTIONS}\n{script}")]).current_dir(&self.session.cwd);
        let done = shell.env_clear().envs(&self.env).output().unwrap();
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8_lossy(&done.stdout).trim_end().into()
    }

    pub async fn end(&mut self) {
        origin::note_end(&self.session, &self.folder()).await;
        self.session.state = SessionState::Exited;
    }

    pub async fn resume(&mut self) {
        origin::note_resume(&self.session, &self.folder()).await;
        self.session.state = SessionState::Idle;
    }

    pub async fn task(&self) -> Task {
        Task::open(self.session.clone(), &self.folder(), None).await.unwrap().unwrap()
    }

    fn folder(&self) -> PathBuf {
        self.root.path().join("session")
    }
}

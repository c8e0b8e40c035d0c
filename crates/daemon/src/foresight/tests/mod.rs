//! The look ahead, checked against what commands really do in a temporary tree.

mod losses;
mod real_runs;
mod scopes;

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
    time::Duration,
};

use sayso_effects::Surroundings;
use sayso_protocol::{Action, Form, ToolCall};
use sayso_system::Paths;
use tempfile::TempDir;

use super::{Doomed, Scope, bounds::Bounds};
use crate::LocalDisk;

/// A slow machine must not change what a test sees.
const PATIENT: Bounds = Bounds { disk_time: AN_HOUR, git_time: AN_HOUR, ..Bounds::FOR_A_CARD };
const AN_HOUR: Duration = Duration::from_secs(3600);

struct Yard {
    _folder: TempDir,
    /// It holds the repository `project`, and `outside`.
    top: PathBuf,
    project: PathBuf,
    disk: LocalDisk,
}

impl Yard {
    fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        std::fs::create_dir(top.join("project")).unwrap();
        let disk = LocalDisk::new(Paths::under(&top.join("home")).unwrap());
        Self { _folder: folder, project: top.join("project"), top, disk }
    }

    fn new() -> Self {
        let yard = Self::empty();
        yard.prepare(include_str!("tree.sh"));
        yard
    }

    fn copy(&self) -> Self {
        let copy = Self::empty();
        copy.prepare(&format!("cp -Rp '{}/.' ..", self.top.display()));
        copy
    }

    fn prepare(&self, script: &str) {
        let done = self.run(&format!("set -e\n{script}"));
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
    }

    fn run(&self, script: &str) -> Output {
        let mut shell = Command::new("bash");
        shell.args(["-c", script]).current_dir(&self.project).env_clear().env("PATH", std::env::var("PATH").unwrap());
        shell.env("HOME", &self.top).output().unwrap()
    }

    fn around(&self) -> Surroundings<'_> {
        Surroundings { session_folder: Some(&self.project), disk: &self.disk }
    }

    fn call(&self, action: Action) -> ToolCall {
        ToolCall { folder: Some(self.project.clone()), ..ToolCall::new("tool", action) }
    }

    fn shell(&self, command: &str) -> ToolCall {
        self.call(Action::shell(command, Form::Script))
    }

    fn doomed(&self, command: &str) -> Option<Doomed> {
        Doomed::within(&self.shell(command), self.around(), PATIENT)
    }

    fn scope(&self, command: &str) -> Scope {
        Scope::within(&self.shell(command), self.around(), PATIENT)
    }

    /// Writes a path as it is seen from the project.
    fn short(&self, path: &Path) -> String {
        match path.strip_prefix(&self.project) {
            Ok(rest) => rest.to_string_lossy().into(),
            Err(_) => format!("../{}", path.strip_prefix(&self.top).unwrap().display()),
        }
    }
}

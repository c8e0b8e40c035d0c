//! The sandbox and the mode under which a turn runs, and how far beyond that sandbox a call would go.

use std::path::{Path, PathBuf};

use sayso_protocol::Reach;
use serde_json::Value;

use crate::seam::describe::{list, text};

/// A turn as its `turn_context` and `task_started` lines in the transcript describe it.
pub struct Turn {
    pub context: Value,
    pub start: Value,
}

/// What the sandbox lets a call do to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Writable,
    /// It is kept from writes within a writable folder, as `.git` is.
    Protected,
    Outside,
}

impl Turn {
    pub fn folder(&self) -> Option<PathBuf> {
        self.context["cwd"].as_str().map(PathBuf::from).filter(|folder| folder.is_absolute())
    }

    pub fn has_sandbox(&self) -> bool {
        self.context["permission_profile"]["type"] != "disabled"
    }

    /// Says whether an approved command stays in the sandbox. Under any policy but `on-request`, one that the sandbox
    /// stops is run again without it, and nobody is asked a second time.
    pub fn keeps_approved_commands_inside(&self) -> bool {
        self.context["approval_policy"] == "on-request"
    }

    /// Says why the user wants to be asked about anything that Codex asks in this turn.
    pub fn why_strict(&self) -> Option<&'static str> {
        if self.start["collaboration_mode_kind"] == "plan" {
            Some("it is in plan mode")
        } else if self.context["sandbox_policy"]["type"] == "read-only" {
            Some("it is in read-only mode")
        } else {
            None
        }
    }

    pub fn access(&self, path: &Path) -> Access {
        let files = &self.context["permission_profile"]["file_system"];
        if !self.has_sandbox() || files["type"] == "unrestricted" {
            return Access::Writable;
        }
        let covering = list(&files["entries"]).iter().filter_map(|entry| {
            let root = match entry["path"]["value"]["kind"].as_str() {
                Some("root") => "/".into(),
                Some("slash_tmp") => "/tmp".into(),
                Some("tmpdir") => std::env::temp_dir(),
                _ => PathBuf::from(entry["path"]["path"].as_str()?),
            };
            path.starts_with(&root).then(|| (root.iter().count(), entry["access"] != "write"))
        });
        // The deepest entry decides, and of two that are equally deep the one that forbids.
        match covering.clone().max() {
            Some((_, false)) => Access::Writable,
            _ if covering.clone().any(|(_, forbids)| !forbids) => Access::Protected,
            _ => Access::Outside,
        }
    }

    pub fn reach_of_edit(&self, paths: &[PathBuf]) -> Reach {
        let barred: Vec<_> = paths.iter().filter(|path| self.access(path) != Access::Writable).cloned().collect();
        if barred.is_empty() { Reach::Inside } else { opened_for(&barred) }
    }
}

pub fn opened_for(paths: &[PathBuf]) -> Reach {
    Reach::Wider(paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", "))
}

/// Gives the reach that the model asked for in the arguments of `exec_command`.
pub fn asked_reach(arguments: &Value) -> Reach {
    let more = &arguments["additional_permissions"];
    match arguments["sandbox_permissions"].as_str() {
        None | Some("use_default") if more.is_null() => Reach::Inside,
        None | Some("use_default" | "with_additional_permissions") => {
            let paths = ["write", "read"].into_iter().flat_map(|access| list(&more["file_system"][access]));
            let network = (more["network"]["enabled"] == true).then(|| "the network".into());
            let wanted: Vec<String> = paths.filter_map(text).chain(network).collect();
            Reach::Wider(if wanted.is_empty() { "more permissions".into() } else { wanted.join(", ") })
        }
        Some(_) => Reach::Unsandboxed,
    }
}

//! The class that a path gets from where it lies.

use std::path::{Path, PathBuf};

use sayso_protocol::Class;

use crate::{
    Access, Files, Landmarks, Protection, Touch,
    protected::{protection, protection_within},
    repository::Repository,
};

const DISKS: [&str; 7] = ["/dev/sd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/mmcblk", "/dev/disk", "/dev/rdisk"];

/// Gives the project of a call: the repository or worktree that it runs in, if that is the session's.
pub fn project(files: &mut Files, session_folder: Option<&Path>, call_folder: Option<&Path>) -> Option<PathBuf> {
    let folder = files.real(session_folder.or(call_folder)?);
    let own = files.project_of(&folder);
    let worktree = call_folder.and_then(|folder| {
        let folder = files.real(folder);
        let root = files.repository_root(&folder).filter(|root| !root.starts_with(&own))?;
        // A worktree that sayso made is another session's.
        (files.disk.in_checkout(&root).is_none() && Repository::is_worktree_of(files, &root, &own)).then_some(root)
    });
    worktree.or(Some(own)).filter(|root| !files.is_too_broad(root))
}

pub fn class_of(touch: &Touch, project: Option<&Path>, landmarks: &Landmarks) -> Class {
    let (access, real) = (touch.access, touch.real());
    let is_in_project = project.is_some_and(|project| real.starts_with(project));
    let mut guard = touch.trail.iter().map(|path| protection(path, landmarks)).max().unwrap_or(Protection::Open);
    if access.is_deep() && guard != Protection::Scratch {
        guard = guard.max(protection_within(real, landmarks));
    }
    match (access, guard) {
        (Access::List, _) => Class::Read,
        (Access::Read | Access::Search, Protection::Secret) => Class::Secret,
        (Access::Read | Access::Search, _) => Class::Read,
        _ if DISKS.iter().any(|disk| real.to_string_lossy().starts_with(disk)) => Class::Irreversible,
        (_, Protection::Secret | Protection::Control) => Class::Secret,
        // An archive or a copy could bring a git hook or an agent's settings with it.
        (Access::Fill | Access::Delete, _) if project == Some(real) => Class::Run,
        (_, Protection::Scratch) => Class::Write,
        _ if is_in_project || is_temporary(real, landmarks) => Class::Write,
        _ => Class::Outside,
    }
}

/// A home folder is nothing temporary, even if it lies in a temporary folder.
fn is_temporary(path: &Path, landmarks: &Landmarks) -> bool {
    let is_at_home =
        |root: &Path| landmarks.home.as_ref().is_some_and(|home| path.starts_with(home) && !root.starts_with(home));
    landmarks.temporary.iter().any(|root| path.starts_with(root) && !is_at_home(root))
}

/// Says whether a path is a device that holds nothing, such as `/dev/null`.
pub fn is_stream(path: &str) -> bool {
    let Some(device) = path.strip_prefix("/dev/") else { return path == "-" };
    sayso_shell::listed("null zero stdin stdout stderr random urandom fd/0 fd/1 fd/2", device)
        || path == sayso_shell::PIPE_PATH
}

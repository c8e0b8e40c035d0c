//! Comparing the files that Git LFS keeps, without running its filter.

use std::collections::HashSet;

use sayso_protocol::{ChangedFile, FileStatus};

use crate::workspace::{digest, git::Git};

/// Without the filter, git compares a file with the pointer that stands for it. So a file that fits its pointer is
/// dropped here, and one that does not loses its diff.
pub async fn correct(git: &Git, base: &str, files: &mut Vec<ChangedFile>) {
    let kept = git.entries(&["ls-files", "-z", ":(attr:filter=lfs)"]).await.unwrap_or_default();
    let (kept, mut unchanged) = (HashSet::<_>::from_iter(kept), HashSet::new());
    for file in files.iter_mut().filter(|it| it.status == FileStatus::Modified && kept.contains(it.path.as_bytes())) {
        let pointer = git.text(&["cat-file", "blob", &format!("{base}:{}", file.path)]).await.unwrap_or_default();
        let Some(wanted) = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:")) else { continue };
        let path = git.folder.join(&file.path);
        if tokio::task::spawn_blocking(move || digest(&path)).await.is_ok_and(|it| it.is_ok_and(|it| it == wanted)) {
            unchanged.insert(file.path.clone());
        }
        file.diff = None;
    }
    files.retain(|file| !unchanged.contains(&file.path));
}

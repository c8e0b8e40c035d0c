//! Comparing the files that Git LFS keeps, without running its filter.

use std::{collections::HashMap, path::PathBuf};

use sayso_protocol::{ChangedFile, FileStatus};

use crate::workspace::{digest, git::Git};

/// Says, of each of the paths for which `base` has a pointer, whether the file fits that pointer.
pub async fn compare(git: &Git, base: &str, paths: &[PathBuf]) -> HashMap<PathBuf, bool> {
    let mut compared = HashMap::new();
    if paths.is_empty() {
        return compared;
    }
    for path in git.filtered(paths).await.unwrap_or_default() {
        let pointer = git.text(&["cat-file", "blob", &format!("{base}:{}", path.display())]).await.unwrap_or_default();
        let Some(wanted) = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:")) else { continue };
        let file = git.folder.join(&path);
        let found = tokio::task::spawn_blocking(move || digest(&file)).await;
        compared.insert(path, found.is_ok_and(|it| it.is_ok_and(|it| it == wanted)));
    }
    compared
}

/// Without the filter, git compares a file with the pointer that stands for it. So a file that fits its pointer is
/// dropped here, and one that does not loses its diff.
pub async fn correct(git: &Git, base: &str, files: &mut Vec<ChangedFile>) {
    let modified = files.iter().filter(|file| file.status == FileStatus::Modified);
    let compared = compare(git, base, &modified.map(|file| file.path.clone().into()).collect::<Vec<_>>()).await;
    files.retain_mut(|file| {
        let fits = compared.get(std::path::Path::new(&file.path));
        file.diff.take_if(|_| fits.is_some());
        fits != Some(&true)
    });
}

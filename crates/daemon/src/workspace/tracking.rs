//! Whether a file is the repository's, and so may have been written by anybody.

use std::path::Path;

use anyhow::Result;

use super::Git;

/// Says whether git tracks the file, or what it links to, inside the project. If git cannot tell, it counts as tracked.
pub async fn comes_with(project: &Path, file: &Path) -> bool {
    let is_tracked = async || -> Result<bool> {
        let real = file.canonicalize()?;
        let Some(folder) = real.parent().filter(|folder| folder.starts_with(project)) else {
            return Ok(false);
        };
        let Some(git) = Git::for_reading(folder).await? else { return Ok(false) };
        let pattern = format!(":(literal,icase){}", real.strip_prefix(&git.folder)?.display());
        Ok(!git.entries(&["ls-files", "-z", "--", &pattern]).await?.is_empty())
    };
    is_tracked().await.unwrap_or(true)
}

//! How the files were when a scope began.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::workspace::{
    Content, Git,
    bench::{self, Bench, LINK_MODE, SUBMODULE_MODE},
    path_of,
};

#[derive(Default)]
pub struct Beginning {
    /// The checkout and then its submodules, each with the tree that it was compared with.
    pub(super) trees: Vec<(Git, String)>,
    /// The paths whose earlier content no tree has.
    pub(super) unknown: BTreeSet<PathBuf>,
    /// It holds a tree that the repository lacks.
    pub(super) _bench: Option<Bench>,
}

impl Beginning {
    /// Gives what was at an absolute path, as git would check it out.
    pub async fn content(&self, file: &Path) -> Result<Option<Content>> {
        let holds = |(git, _): &&(Git, String)| file.starts_with(&git.folder) && file != git.folder;
        let (git, tree) = self.trees.iter().rfind(holds).context("it is outside the checkout")?;
        let path = file.strip_prefix(&git.folder)?.to_path_buf();
        ensure!(!self.unknown.contains(file), "it held uncommitted work of which sayso has no copy");
        let Some(blob) = bench::listing(git, tree).await?.remove(&path) else { return Ok(None) };
        ensure!(blob.mode != SUBMODULE_MODE, "it is a submodule; use \"git submodule update\"");
        if blob.mode == LINK_MODE {
            return Ok(Some(Content::Link(path_of(&git.bytes(&["cat-file", "blob", &blob.id]).await?))));
        }
        ensure!(git.filtered([&path]).await?.is_empty(), "a filter such as Git LFS keeps it; use \"git restore\"");
        let bytes = git.bytes(&["cat-file", "--filters", &format!("--path={}", path.display()), &blob.id]).await?;
        Ok(Some(Content::File { bytes, mode: u32::from_str_radix(&blob.mode, 8)? & 0o777 }))
    }
}

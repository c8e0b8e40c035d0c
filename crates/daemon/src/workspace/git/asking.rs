//! The questions about commits and branches that several parts ask git.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;

use super::Git;
use crate::workspace::{path_of, separated};

impl Git {
    pub async fn commit(&self, revision: &str) -> Option<String> {
        self.words(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).await.pop()
    }

    /// Gives the commit at the tip of a local branch.
    pub async fn tip(&self, branch: &str) -> Option<String> {
        self.commit(&format!("refs/heads/{branch}")).await
    }

    /// Gives the branch that is checked out.
    pub async fn branch(&self) -> Option<String> {
        self.text(&["symbolic-ref", "-q", "HEAD"]).await.ok()?.strip_prefix("refs/heads/").map(String::from)
    }

    /// Gives `HEAD`, or before the first commit the empty tree.
    pub async fn head_or_nothing(&self) -> Result<String> {
        match self.commit("HEAD").await {
            Some(head) => Ok(head),
            None => self.text(&["hash-object", "-t", "tree", "--stdin"]).await,
        }
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.text(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
    }

    /// Lists the paths that differ between two commits or trees.
    pub async fn differing(&self, from: &str, to: &str) -> Result<BTreeSet<PathBuf>> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--"]).await
    }

    /// Gives the paths of an output that `-z` has separated.
    pub async fn paths(&self, args: &[&str]) -> Result<BTreeSet<PathBuf>> {
        Ok(self.entries(args).await?.iter().map(|path| path_of(path)).collect())
    }

    /// Gives those of the paths that a filter, such as Git LFS, stores in another form.
    pub async fn filtered<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let output = self.feed(&["check-attr", "-z", "--stdin", "filter"], &separated(paths)).await?;
        let fields: Vec<_> = output.split(|&byte| byte == 0).collect();
        let has_filter = |[_, _, value]: &&[&[u8]; 3]| !matches!(*value, b"unspecified" | b"unset");
        Ok(fields.as_chunks().0.iter().filter(has_filter).map(|[path, ..]| path_of(path)).collect())
    }
}

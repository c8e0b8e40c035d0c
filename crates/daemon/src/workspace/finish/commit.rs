//! Committing a session's changes through an index of their own, so that what the user has staged stays as it is.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use sayso_protocol::Committed;

use super::{
    Act, message,
    selection::{Selection, select},
};
use crate::workspace::{bench::index_info, separated};

/// It commits the index in the folder `$1` if `HEAD` is still `$2`, and brings the real index up to date. An editor
/// may hold that one for a moment.
const COMMIT: &str = r#"
test "$(git rev-parse -q --verify HEAD)" = "$2" || { echo "somebody else has just committed; try again"; exit 1; }
(export GIT_INDEX_FILE="$1/index"; git commit --quiet --cleanup=whitespace --file="$1/message")
for wait in 0 1 2 4; do
    sleep $wait
    git --literal-pathspecs reset --quiet --pathspec-from-file="$1/paths" --pathspec-file-nul &&
        git update-index -z --index-info < "$1/staged" && exit
done
exit 1"#;

impl Act<'_> {
    pub async fn commit(&self, given: Option<&str>) -> Result<Committed> {
        let (git, message) = (&self.task.git, message(self.task, given)?);
        let (parent, before) = (git.commit("HEAD").await, git.head_or_nothing().await?);
        let selection = select(self.task, &self.git, self.withheld).await?;
        selection.check_has_work()?;
        let folder = tempfile::tempdir_in(&self.task.folder)?;
        self.stage(&selection, &before, &folder.path().join("index")).await.context("nothing was committed")?;
        fs::write(folder.path().join("message"), message)?;
        fs::write(folder.path().join("paths"), separated(selection.paths()))?;
        fs::write(folder.path().join("staged"), index_info(&selection.staged))?;
        let done = self.git.run_script(COMMIT, &[&folder.path().to_string_lossy(), &parent.unwrap_or_default()]).await;
        let commit = git.head_or_nothing().await?;
        match done {
            Err(error) if commit == before => bail!("nothing was committed:\n{error:#}"),
            done => done.with_context(|| format!("HEAD is now at {commit}, but git said"))?,
        }
        let files = ["diff-tree", "-r", "-z", "--name-only", "--find-renames", &before, &commit, "--"];
        Ok(Committed {
            branch: git.branch().await,
            message: git.text(&["log", "-1", "--no-show-signature", "--format=%B", &commit]).await?.trim().into(),
            files: git.paths(&files).await?.iter().map(|path| path.to_string_lossy().into()).collect(),
            left_out: selection.left_out,
            commit,
        })
    }

    async fn stage(&self, selection: &Selection, head: &str, index: &Path) -> Result<()> {
        let real = self.git.own_folder().await?.join("index");
        let lock = real.with_extension("lock");
        ensure!(!lock.exists(), "another git is at work here; if none is, remove {}", lock.display());
        // A copy spares git from reading every file. Its time tells git which entries it cannot trust.
        if let Ok(written) = real.metadata().and_then(|it| it.modified()) {
            fs::copy(&real, index)?;
            fs::File::open(index)?.set_modified(written)?;
        }
        let git = self.git.clone().with_variable("GIT_INDEX_FILE", index);
        git.text(&["read-tree", "--reset", head]).await?;
        git.feed(&["update-index", "--force-remove", "-z", "--stdin"], &separated(&selection.removed)).await?;
        git.feed(&["update-index", "--add", "--replace", "-z", "--stdin"], &separated(&selection.whole)).await?;
        if let Some(bench) = &selection.bench {
            for blob in selection.parts.values().chain(selection.staged.values()) {
                bench.hand_over(blob, &git).await?;
            }
        }
        git.feed(&["update-index", "-z", "--index-info"], &index_info(&selection.parts)).await?;
        // With nothing to commit, git would print a status, and enter submodules under their own config for that.
        let tree = git.text(&["write-tree"]).await?;
        ensure!(!git.differing(head, &tree).await?.is_empty(), "git would store these files just as it has them");
        Ok(())
    }
}

//! Choosing what a commit holds: the session's changes, and nothing of the user's or secret.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use sayso_protocol::{ErrorCode, LeftOut, Refusal};

use super::{Withheld, named};
use crate::workspace::{
    Content, Git, Task,
    bench::{self, Bench, Blob, Listing},
    changes,
    origin::MAX_COPY_BYTES,
    share::Share,
    status::{self, State},
    worktree::Copies,
};

const NOT_ITS_OWN: &str = "what is uncommitted in it is not the session's";
const ENTANGLED: &str = "the session's changes to it cannot be told from your own uncommitted ones";
const NO_ORIGIN: &str = "sayso has no record of how this session found the checkout, so it cannot tell the \
    session's changes from yours; use \"git commit\"";

#[derive(Default)]
pub struct Selection {
    /// The files that are committed as they are on the disk.
    pub whole: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
    /// The files that also hold changes of the user's, each with only the session's.
    pub parts: Listing,
    /// What the index has for those files afterwards, so that what the user staged stays staged.
    pub staged: Listing,
    /// It holds the blobs of both.
    pub bench: Option<Bench>,
    pub left_out: Vec<LeftOut>,
}

/// What of a file that both the session and the user changed goes into the commit.
enum Part {
    Whole,
    Lines { committed: Blob, staged: Blob },
    Nothing(&'static str),
}

impl Selection {
    pub fn paths(&self) -> Vec<&PathBuf> {
        self.whole.iter().chain(&self.removed).chain(self.parts.keys()).collect()
    }

    /// Counts a renamed file once, as the changes show it.
    pub async fn count_files(&self, git: &Git) -> Result<usize> {
        if self.removed.is_empty() || self.whole.is_empty() {
            return Ok(self.paths().len());
        }
        let (bench, mut gone) = (Bench::new(git).await?, bench::listing(git, &git.head_or_nothing().await?).await?);
        let new = self.whole.iter().filter(|path| !gone.contains_key(*path)).cloned().collect();
        let removed = BTreeSet::from_iter(&self.removed);
        gone.retain(|path, _| removed.contains(path));
        let tree = bench.set_against(&gone, &new).await?;
        let renames = ["diff-index", "-z", "--name-only", "--find-renames", "--diff-filter=R", &tree, "--"];
        Ok(self.paths().len() - bench.git.paths(&renames).await?.len())
    }

    pub fn check_is_empty(&self, task: &Task) -> Result<()> {
        let (paths, name) = (self.paths(), &task.session.name);
        let message = format!("{name} has uncommitted work ({}); commit it first", named(&paths));
        ensure!(paths.is_empty(), Refusal::new(ErrorCode::UnsavedWork, message));
        Ok(())
    }

    pub fn check_has_work(&self) -> Result<()> {
        let reasons = self.left_out.iter().map(|LeftOut { path, why }| format!("{path} ({why})"));
        match (self.paths().is_empty(), self.left_out.is_empty()) {
            (false, _) => Ok(()),
            (true, true) => bail!("there is nothing to commit"),
            (true, false) => bail!("there is nothing to commit. Left out: {}", named(reasons)),
        }
    }

    fn leave_out(&mut self, path: &Path, why: &str) {
        self.left_out.push(LeftOut { path: path.to_string_lossy().into(), why: why.into() });
    }
}

/// `git` finds what is uncommitted. Only the user's own runs their filters, and so is always right about it.
pub async fn select(task: &Task, git: &Git, withheld: Withheld<'_>) -> Result<Selection> {
    let (top, mut selection) = (&task.git.folder, Selection::default());
    let states = status::uncommitted(git).await?;
    let unmerged: Vec<_> = states.iter().filter(|(_, it)| **it == State::Unmerged).map(|(path, _)| path).collect();
    ensure!(unmerged.is_empty(), "git has unresolved conflicts in {}; resolve them first", named(&unmerged));
    let head = task.git.head_or_nothing().await?;
    for (inner, _) in changes::submodules(&task.git, &head).await? {
        if !status::uncommitted(&inner).await?.is_empty() {
            selection.leave_out(inner.folder.strip_prefix(top)?, "changes inside a submodule are committed there");
        }
    }
    if states.is_empty() {
        return Ok(selection);
    }
    let (share, copies) = match &task.session.worktree {
        Some(worktree) => (None, Some(Copies::recall(&task.git, worktree.repository.as_ref()).await?)),
        None => (Some(Share::of(task, task.origin.as_ref().context(NO_ORIGIN)?, &states).await?), None),
    };
    let (committed, staged) = tokio::try_join!(bench::listing(&task.git, &head), bench::staged(&task.git))?;
    for (path, state) in states.iter().filter(|(_, state)| **state != State::OnlyStaged) {
        let is_new = !committed.contains_key(path);
        let why_not = match &share {
            Some(share) if !share.paths.contains(path) => Some(NOT_ITS_OWN),
            _ if *state == State::Repository => Some("it is a repository of its own"),
            _ if is_new && copies.as_ref().is_some_and(|it| it.has(path)) => Some("sayso copied it into the worktree"),
            _ => is_new.then(|| withheld(&top.join(path))).flatten(),
        };
        let part = match (why_not, &share) {
            (Some(why), _) => Part::Nothing(why),
            (None, Some(share)) => own_part(share, &head, path, committed.get(path), staged.get(path)).await?,
            (None, None) => Part::Whole,
        };
        match part {
            Part::Nothing(why) => selection.leave_out(path, why),
            Part::Whole if *state == State::Removed => selection.removed.push(path.clone()),
            Part::Whole => selection.whole.push(path.clone()),
            Part::Lines { committed, staged } => {
                selection.parts.insert(path.clone(), committed);
                selection.staged.insert(path.clone(), staged);
            }
        }
    }
    Ok(Selection { bench: share.map(|share| share.bench), ..selection })
}

async fn own_part(
    share: &Share,
    head: &str,
    path: &PathBuf,
    committed: Option<&Blob>,
    staged: Option<&Blob>,
) -> Result<Part> {
    if share.unknown.contains(path) {
        return Ok(Part::Nothing(ENTANGLED));
    }
    let (bench, users) = (&share.bench, share.with_users_changes(path, committed).await?);
    if users.as_ref() == committed && (staged == committed || !share.were_dirty.contains(path)) {
        return Ok(Part::Whole);
    }
    let file = bench.git.folder.join(path);
    let now = match Content::read(&file, MAX_COPY_BYTES) {
        Some(content) => bench.store(head, &BTreeMap::from([(path.clone(), content)])).await?.remove(path),
        None if file.symlink_metadata().is_ok() => return Ok(Part::Nothing(ENTANGLED)),
        None => None,
    };
    let Ok(own) = bench.merge([users.as_ref(), committed, now.as_ref()]).await? else {
        return Ok(Part::Nothing(ENTANGLED));
    };
    if own.as_ref() == committed {
        return Ok(Part::Nothing(NOT_ITS_OWN));
    }
    Ok(match (bench.merge([committed, staged, own.as_ref()]).await?, own) {
        (Ok(staged), own) if own == now && staged == now => Part::Whole,
        (Ok(Some(staged)), Some(committed)) => Part::Lines { committed, staged },
        _ => Part::Nothing(ENTANGLED),
    })
}

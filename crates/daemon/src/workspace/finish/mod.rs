//! Finishing a session's work: a commit, a merge or a push. The user's git hooks run for each.

mod commit;
mod landing;
mod merge;
mod progress;
mod push;
mod selection;
#[cfg(test)]
mod tests;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use sayso_protocol::{ErrorCode, Refusal};

use super::{Environment, Git, Task, status, task::ChangedHooks};

/// How many paths a refusal names.
const MAX_NAMED: usize = 10;
const MAX_SUBJECT_CHARS: usize = 72;

/// Says why a new file, given by its absolute path, must stay out of a commit.
pub type Withheld<'a> = &'a (dyn Fn(&Path) -> Option<&'static str> + Sync);

/// Which of the hooks that a session changed the user lets git run.
pub enum Accepted {
    Nothing,
    /// They may run only if they still have the digest with which they were shown.
    AsShown(String),
    Anything,
}

impl Accepted {
    /// A digest narrows the flag.
    pub fn of(accept_hooks: bool, digest: Option<String>) -> Self {
        digest.map_or(if accept_hooks { Self::Anything } else { Self::Nothing }, Self::AsShown)
    }

    fn check(&self, changed: &ChangedHooks, session_name: &str) -> Result<(), Refusal> {
        let (code, when) = match self {
            _ if changed.names.is_empty() => return Ok(()),
            Self::Anything => return Ok(()),
            Self::AsShown(digest) if *digest == changed.digest => return Ok(()),
            Self::AsShown(_) => (ErrorCode::PromptChanged, "again after it was shown".into()),
            Self::Nothing => (ErrorCode::Forbidden, format!("while {session_name} ran")),
        };
        let message = format!(
            "what git would run, outside every sandbox, changed {when}: {}. Nothing was done. \
             Look at that, and then pass --accept-hooks",
            named(&changed.names)
        );
        Err(Refusal::new(code, message))
    }
}

/// A task, with git as the user runs it.
pub struct Act<'a> {
    task: &'a Task,
    git: Git,
    /// The folder of the user's hooks.
    hooks: PathBuf,
    withheld: Withheld<'a>,
}

impl<'a> Act<'a> {
    /// Refuses if the checkout is in the middle of something, or if the session may have changed what git would run.
    pub async fn begin(task: &'a Task, env: &Environment, accepted: Accepted, withheld: Withheld<'a>) -> Result<Self> {
        check_nothing_is_under_way(&task.git).await?;
        let (hooks, changed) = task.hooks().await?;
        accepted.check(&changed, &task.session.name)?;
        // A submodule has a config of its own, which nobody has looked at.
        let settings = ["submodule.recurse=false", "diff.ignoreSubmodules=dirty", "status.submoduleSummary=false"];
        let mut git = settings.into_iter().fold(Git::for_user(env).within(&task.git.folder), Git::with_setting);
        let named = git.text(&["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).await?;
        if hooks.is_borrowed {
            git = git.with_setting(format!("core.hooksPath={}", hooks.folder.display()));
        }
        Ok(Self { task, git, hooks: if hooks.is_borrowed { hooks.folder } else { named.into() }, withheld })
    }

    /// Refuses while the session has work that a commit would hold. It gives the files that a commit would leave out.
    async fn check_all_is_committed(&self) -> Result<Vec<sayso_protocol::LeftOut>> {
        let selection = selection::select(self.task, &self.git, self.withheld).await?;
        selection.check_is_empty(self.task).map(|()| selection.left_out)
    }
}

async fn check_nothing_is_under_way(git: &Git) -> Result<()> {
    match status::under_way(git).await? {
        Some(what) => bail!("a {what} is under way in {}; finish or abort it there", git.folder.display()),
        None => Ok(()),
    }
}

/// Gives the message that was asked for, or else one made of the session's task.
fn message(task: &Task, given: Option<&str>) -> Result<String> {
    let Some(given) = given else {
        let subject = task.session.task.as_deref().and_then(|task| task.lines().next()).map(str::trim);
        let Some(subject) = subject.filter(|it| !it.is_empty()) else {
            return Ok(format!("Work of session {}", task.session.name));
        };
        if subject.chars().count() <= MAX_SUBJECT_CHARS {
            return Ok(subject.into());
        }
        let start: String = subject.chars().take(MAX_SUBJECT_CHARS - 1).collect();
        return Ok(format!("{}…", start.rsplit_once(' ').map_or(&*start, |(words, _)| words)));
    };
    ensure!(!given.trim().is_empty() && !given.contains('\0'), "a message needs text and no NUL; or leave it out");
    Ok(given.into())
}

fn named(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let mut names: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_string_lossy().into_owned()).collect();
    let more = names.split_off(names.len().min(MAX_NAMED)).len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

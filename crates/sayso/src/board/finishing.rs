//! Committing, merging and opening a pull request: what each would do, and what came of it.

use sayso_protocol::{Committed, LeftOut, Merged, Progress, Session, text::visible_line};

use super::{
    passage::{Passage, tone},
    state::{Action, CommitDraft, Field, Goal, Reply, Sheet},
};
use crate::output::counted;

const SHORT_COMMIT_CHARS: usize = 8;

/// Offers the step, or says what stands in its way.
pub fn plan(session: &Session, goal: Goal, progress: Progress, accepted_hooks: Option<String>) -> Reply {
    let name = session.full_name();
    let obstacle = match goal {
        Goal::Commit => &progress.no_commit,
        Goal::Merge => &progress.no_merge,
        Goal::PullRequest => &progress.no_pull_request,
    };
    if let Some(why) = obstacle {
        return Reply::Failed(why.clone());
    }
    if progress.hooks_digest.is_some() && progress.hooks_digest != accepted_hooks {
        let mut body = vec![Passage::plain("It may have changed these, and git would run them as you:")];
        body.extend(paths(&progress.changed_hooks));
        return Sheet::new(format!("Trust the hooks of {name}?"), body)
            .offering_on(
                'H',
                "trust them, and go on",
                session,
                Action::Plan { goal, accepted_hooks: progress.hooks_digest },
            )
            .into();
    }
    match goal {
        Goal::Commit => {
            let (message, files) = (Field::new(progress.message), progress.uncommitted);
            Reply::CommitDraft(CommitDraft { session: session.clone(), message, files, accepted_hooks }.into())
        }
        Goal::Merge => Sheet::new(format!("Merge {name}?"), journey("This merges", &progress))
            .offering("merge", session, Action::Merge { squash: false, accepted_hooks: accepted_hooks.clone() })
            .offering_on('s', "squash into one commit", session, Action::Merge { squash: true, accepted_hooks })
            .into(),
        Goal::PullRequest => {
            let mut body = journey("This pushes, and proposes to merge", &progress);
            body.extend(progress.pull_request.map(|open| Passage::plain(format!("It has one already: {}", open.url))));
            Sheet::new(format!("Open a pull request for {name}?"), body)
                .offering("push and open it", session, Action::OpenPullRequest { accepted_hooks })
                .into()
        }
    }
}

pub fn committed(session: &Session, committed: &Committed) -> Reply {
    let commit: String = committed.commit.chars().take(SHORT_COMMIT_CHARS).collect();
    let files = counted(committed.files.len(), "file");
    done(format!("Committed {files} of {} as {commit}", session.full_name()), &committed.left_out)
}

pub fn merged(session: &Session, merged: Merged) -> Reply {
    let Merged { branch, into, conflicts, resolve_prompt, left_out, .. } = merged;
    if conflicts.is_empty() {
        return done(format!("Merged {branch} into {into}"), &left_out);
    }
    let mut body = vec![Passage::plain(format!("Nothing was changed. These files conflict with {into}:"))];
    body.extend(paths(&conflicts));
    let sheet = Sheet::new(format!("{branch} was not merged"), body);
    let Some(text) = resolve_prompt else { return sheet.into() };
    sheet.offering_on('a', "ask the agent to resolve it", session, Action::Message { text, command: false }).into()
}

fn done(told: String, left_out: &[LeftOut]) -> Reply {
    if left_out.is_empty() {
        return Reply::Done(told);
    }
    Sheet::new(format!("{told}, without {}", counted(left_out.len(), "file")), omissions(left_out).collect()).into()
}

/// Says which commits go where.
fn journey(opening: &str, progress: &Progress) -> Vec<Passage> {
    let (branch, base) = (progress.branch.as_deref(), progress.base.as_deref());
    let (branch, base) = (branch.unwrap_or("its branch"), base.unwrap_or("the default branch"));
    let commits = counted(progress.unmerged, "commit");
    let mut body = vec![Passage::plain(format!("{opening} {commits} of {branch} into {base}."))];
    let left = format!("Not committed: {}. C commits first.", counted(progress.uncommitted, "file"));
    body.extend((progress.uncommitted > 0).then(|| Passage::new(left, tone::WARNING)));
    body.extend(omissions(&progress.left_out));
    body
}

fn omissions(left_out: &[LeftOut]) -> impl Iterator<Item = Passage> {
    let omission = |file: &LeftOut| visible_line(&format!("{} ({})", file.path, file.why));
    left_out.iter().map(move |file| Passage::marked("left out: ", omission(file), tone::WARNING))
}

fn paths(paths: &[String]) -> impl Iterator<Item = Passage> {
    paths.iter().map(|path| Passage::marked("  ", visible_line(path), tone::BAD))
}

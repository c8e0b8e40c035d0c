//! The sheets about one session: what an action would do, and what came of it. Finishing a task has its own file.

use sayso_protocol::{Changes, Session, TimelineItem, Undo, text::visible_line};

use super::{
    passage::{Passage, tone},
    state::{Action, Reply, Request, Sheet},
};
use crate::{
    cmd::{timeline::listing, undo::report},
    output::{counted, why_undo_is_off},
};

const KEYS: [(&str, &str); 18] = [
    ("↑ ↓ j k g G", "Move through the list"),
    ("Tab", "Go to the next one that needs you"),
    ("Enter", "Attach; the prefix key and s come back here"),
    ("/", "Filter by name and task; Enter also searches the conversations"),
    ("1-9 y n", "Answer a card by number, allow it once, or deny it"),
    ("e", "Answer a card with a message"),
    ("Space b", "Scroll a long card down and up"),
    ("v", "See the screen behind a card"),
    ("m", "Send a message, which is queued while the agent is busy"),
    ("i", "Interrupt the turn"),
    ("c", "Create a session"),
    ("x X", "Stop the session; remove it"),
    ("r R", "Resume the session; resume every lost one"),
    ("d t", "Show the diff; show the timeline"),
    ("u", "Undo the last turn, after a preview"),
    ("C M P", "Commit; merge its worktree's branch; open a pull request"),
    ("z", "Show or fold the older ended sessions"),
    ("q", "Quit; the sessions go on"),
];

pub fn help() -> Sheet {
    let line = |(keys, does): (&str, &str)| Passage::marked(format!("{keys:13}"), does, tone::PLAIN).with_key_mark();
    Sheet::new("Keys", KEYS.map(line).into())
}

pub fn stop(session: &Session) -> Sheet {
    let effect = "This ends the agent and everything that it started. Its files stay, and r resumes it.";
    Sheet::new(format!("Stop {}?", session.full_name()), vec![Passage::plain(effect)]).offering(
        "stop it",
        session,
        Action::Stop,
    )
}

/// An agent comes back idle, but a plain command does its work again, so the user sees each one first.
pub fn rerun(lost: Vec<Session>) -> Sheet {
    let mut body = vec![Passage::plain("These commands run again from their start:")];
    body.extend(lost.iter().filter(|it| it.agent.is_none()).map(|it| Passage::command(&it.label)));
    Sheet::new(format!("Bring back {}?", counted(lost.len(), "session")), body)
        .offering_request("bring back", Request::ResumeAll(lost))
}

pub fn remove(session: &Session) -> Sheet {
    let mut body = vec![Passage::plain("This forgets the session with its recording and its undo, for good.")];
    body.extend(session.worktree.iter().map(|it| Passage::plain(format!("Its worktree {} goes too.", it.path))));
    Sheet::new(format!("Remove {}?", session.full_name()), body).offering(
        "remove it",
        session,
        Action::Remove { force: false },
    )
}

/// The key that drops the work differs from the one that led here.
pub fn unsaved_work(session: &Session, why: &str) -> Sheet {
    let body = vec![Passage::new(why, tone::BAD)];
    Sheet::new(format!("{} was not removed", session.full_name()), body).offering_on(
        'D',
        "drop that work for good, and remove it",
        session,
        Action::Remove { force: true },
    )
}

pub fn diff(session: &Session, changes: &Changes) -> Sheet {
    let mut body = Vec::new();
    for file in &changes.files {
        let status = format!("{:?}", file.status).to_lowercase();
        body.push(Passage::new(format!("{} ({status})", visible_line(&file.path)), tone::STRONG));
        match &file.diff {
            Some(diff) => body.extend(Passage::diff(diff.find("\n@@").map_or(diff, |header| &diff[header + 1..]))),
            None => body.push(Passage::new("It is binary, too large or secret.", tone::FAINT)),
        }
        body.push(Passage::plain(""));
    }
    body.extend(changes.cut.then(|| Passage::new("The diff is too large, and was cut.", tone::WARNING)));
    body.extend(body.is_empty().then(|| Passage::plain("No file changed.")));
    Sheet::new(format!("Changes of {}: {}", session.full_name(), counted(changes.files.len(), "file")), body)
}

pub fn timeline(session: &Session, items: &[TimelineItem]) -> Sheet {
    let line = |line: &str| {
        let text = line.trim_start_matches(' ');
        Passage::marked(&line[..line.len() - text.len()], text, tone::PLAIN)
    };
    let mut body: Vec<_> = listing::describe(items, &session.cwd).lines().map(line).collect();
    body.extend(why_undo_is_off(session).map(|why| Passage::new(format!("Undo is off: {why}"), tone::WARNING)));
    Sheet { scroll: usize::MAX, ..Sheet::new(format!("Timeline of {}", session.full_name()), body) }
}

pub fn undo(session: &Session, undo: &Undo, is_preview: bool) -> Reply {
    let name = session.full_name();
    if !undo.conflicts.is_empty() {
        let fix = format!("Nothing was changed. \"sayso undo {name} --force\" saves these files and goes ahead.");
        let body = vec![Passage::new(report::conflicts(undo), tone::BAD), Passage::plain(fix)];
        return Sheet::new(format!("The last turn of {name} cannot be undone"), body).into();
    }
    if !is_preview {
        return Reply::Done(report::ending(undo, &name));
    }
    let sheet = Sheet::new(format!("Undo the last turn of {name}?"), vec![Passage::plain(report::whole(undo, &name))]);
    let action = Action::Undo { preview: Some(undo.preview.clone()) };
    if undo.files.is_empty() { sheet } else { sheet.offering("undo it", session, action) }.into()
}

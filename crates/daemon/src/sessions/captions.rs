//! Keeping up each session's task and branch, by which a person tells it from the others.

use std::{sync::Arc, time::Duration};

use sayso_effects::{Files, branch_at};
use sayso_protocol::{Event, Session, text::shortened};
use sayso_system::Paths;

use super::{Chats, Roster};
use crate::{board::Board, gate::LocalDisk};

const MAX_TASK_CHARS: usize = 200;
/// A listing waits this long for branches, since a folder may be on a network that has gone.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Captions {
    roster: Arc<Roster>,
    chats: Arc<Chats>,
    disk: LocalDisk,
}

/// Gives the task that a message sets, on one line.
pub fn task_in(message: &str) -> Option<String> {
    let words: Vec<_> = message.split_whitespace().take(MAX_TASK_CHARS).collect();
    (!words.is_empty()).then(|| shortened(&words.join(" "), MAX_TASK_CHARS))
}

impl Captions {
    pub fn new(roster: Arc<Roster>, chats: Arc<Chats>, paths: Paths) -> Self {
        Self { roster, chats, disk: LocalDisk::new(paths) }
    }

    /// Looks again at each session that changes. A quiet one costs nothing.
    pub async fn follow(self: Arc<Self>, board: Arc<Board>) {
        loop {
            let mut changes = board.subscribe(None).changes;
            self.look_at(self.roster.running()).await;
            while let Ok(event) = changes.recv().await {
                if let Event::Session { session } = &*event {
                    self.look_at(board.session(&session.id).into_iter().collect()).await;
                }
            }
        }
    }

    /// Notices branches that were switched outside the sessions.
    pub async fn refresh_branches(self: &Arc<Self>) {
        self.read_branches(self.roster.running()).await;
    }

    async fn look_at(self: &Arc<Self>, sessions: Vec<Session>) {
        self.read_branches(sessions.clone()).await;
        // Only the agent's transcript has a prompt that was typed at the desk.
        for session in sessions.iter().filter(|it| it.task.is_none() && it.upstream_id.is_some()) {
            if let Some(task) = self.chats.first_prompt(session).await.as_deref().and_then(task_in) {
                self.roster.update(&session.id, |session| _ = session.task.get_or_insert(task));
            }
        }
    }

    async fn read_branches(self: &Arc<Self>, sessions: Vec<Session>) {
        let this = self.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let mut files = Files::new(&this.disk);
            for session in sessions {
                let branch = branch_at(&mut files, session.cwd.as_ref());
                if branch != session.branch {
                    // Its folder changes once, when its worktree is made.
                    this.roster.update(&session.id, |now| {
                        if now.cwd == session.cwd {
                            now.branch = branch;
                        }
                    });
                }
            }
        });
        let _ = tokio::time::timeout(PATIENCE, reading).await;
    }
}

#[test]
fn a_task_is_one_short_line() {
    assert_eq!(task_in("\n Fix the\r\n\tcart ").as_deref(), Some("Fix the cart"));
    assert_eq!(task_in(&"é".repeat(500)).unwrap().chars().count(), MAX_TASK_CHARS + 1);
    assert_eq!(task_in(" \n"), None);
}

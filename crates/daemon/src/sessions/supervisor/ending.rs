//! Finding a session's holder, and recording the session's end when there is none.

use std::time::Duration;

use rustix::process::Signal;
use sayso_agents::Terminal;
use sayso_protocol::{Cancellation, Delivery, Refusal, Session, SessionId, SessionState};
use sayso_system::{clock::unix_ms, process, tree};

use crate::{
    asks::Settlement,
    sessions::{
        Grace, Sessions, Turn,
        setup::{self, Setup},
    },
};

const RETRY: Duration = Duration::from_millis(500);
const LOST: &str = "its holder is gone, as after a reboot or a kill; \"sayso resume\" brings it back";

impl Sessions {
    /// Stops a session at the user's wish, and returns once its whole tree is gone.
    pub async fn kill(&self, session: &Session) -> Result<(), Refusal> {
        self.roster.update(&session.id, |it| it.stopped |= !it.state.has_ended());
        let grace = if self.gate.holds_a_call(&session.id) { Grace::None } else { Grace::Given };
        self.supervisors.kill(session, grace).await
    }
}

/// Connects to the session's holder. If that is gone, the error is the exit code that it left, if any.
pub async fn find_holder(sessions: &Sessions, session: &Session) -> Result<Terminal, Option<i32>> {
    let id = &session.id;
    loop {
        if let Ok(mut terminal) =
            Terminal::connect(&sessions.site.paths.holder_socket(&id.0), session.agent.is_some()).await
            && let Some(pids) = terminal.catch_up().await
        {
            sessions.roster.update(id, |it| (it.pid, it.holder_pid) = (Some(pids.agent), Some(pids.holder)));
            return Ok(terminal);
        }
        let stored = sessions.roster.find(&id.0).ok();
        // A process that cannot be inspected, as when descriptors have run out, may well be the holder.
        let holds = |pid| match tree::session_of(pid, &sessions.site.paths.sockets()) {
            Ok(held) => held.as_ref() == Some(&id.0),
            Err(_) => process::exists(pid),
        };
        let alive = stored.as_ref().and_then(|session| session.holder_pid).is_some_and(holds);
        let exit_code = sayso_holder::read_exit_code(&sessions.site.paths.session_folder(&id.0));
        if exit_code.is_some() || !alive {
            return Err(exit_code);
        }
        if !sessions.site.paths.holder_socket(&id.0).exists() {
            stored.iter().for_each(|session| sessions.site.ask_holder_for_socket(session));
        }
        tokio::time::sleep(RETRY).await;
    }
}

pub async fn record(sessions: &Sessions, id: &SessionId, exit_code: Option<i32>) {
    if exit_code.is_none() {
        // With the holder gone, what is left of the tree would count as outside every session.
        let (mark, sockets) = (id.0.clone(), sessions.site.paths.sockets());
        let orphans = tokio::task::spawn_blocking(move || tree::left_of(&mark, &sockets)).await;
        orphans.into_iter().flatten().for_each(|pid| process::signal(pid, Signal::KILL));
    }
    sessions.site.remove_sockets(id);
    sessions.outbox.session_ended(id);
    // The asks come first, because no later daemon looks at a session that has ended.
    settle_asks(sessions, id, exit_code);
    sessions.gate.session_ended(id);
    sessions.gate.clone().mark(id, Turn::Last).await;
    sayso_system::chaos::point("ending");
    let folder = sessions.site.paths.session_folder(&id.0);
    if let Ok(session) = sessions.roster.find(&id.0) {
        crate::workspace::origin::note_end(&session, &folder).await;
    }
    let (end_note, lacks_setup) = (sayso_holder::read_end_note(&folder), Setup::of(&folder).is_due());
    sessions.roster.update(id, |session| {
        session.state = if exit_code.is_some() { SessionState::Exited } else { SessionState::Lost };
        let failed_setup = (lacks_setup && !session.stopped).then(|| setup::FAILED.into());
        session.note = end_note.or(exit_code.is_none().then(|| LOST.into())).or(failed_setup);
        (session.exit_code, session.ended_at) = (exit_code, Some(unix_ms()));
        // This is done under the roster's lock, so that it cannot be the inbox of the same session resumed.
        sessions.supervisors.close_inbox(id);
    });
}

fn settle_asks(sessions: &Sessions, id: &SessionId, exit_code: Option<i32>) {
    let why = if exit_code.is_some() { Cancellation::SessionEnded } else { Cancellation::SessionLost };
    let is_stopped = sessions.roster.find(&id.0).is_ok_and(|session| session.stopped);
    let mut ledger = sessions.asks.ledger();
    if !is_stopped {
        ledger.blame_end(id, why);
    }
    for open in ledger.open_asks_of(id).cloned().collect::<Vec<_>>() {
        let sent = open.claim.as_ref().map(|claim| Settlement::of_claim(claim, Delivery::Unconfirmed));
        if let Err(refusal) = ledger.settle(&open.ask.id, sent.unwrap_or_else(|| Settlement::cancelled(why))) {
            tracing::error!("{refusal}");
        }
    }
}

//! One line for a status bar. A bar runs it every few seconds, so it never starts a daemon.

use std::{os::unix::net::UnixStream, process::ExitCode, time::Duration};

use anyhow::Result;
use sayso_protocol::SessionState;
use sayso_system::Paths;
use serde::Serialize;

use crate::{api::Api, autostart, output::Output, overview::Overview};

const PATIENCE: Duration = Duration::from_secs(2);

/// How many running sessions of all hosts are in each state.
#[derive(Default, Serialize)]
struct Counts {
    /// An ask from outside every session counts as one.
    asking: usize,
    blocked: usize,
    working: usize,
    idle: usize,
    /// Their host is out of reach, or no daemon answers.
    #[serde(skip_serializing_if = "is_zero")]
    unknown: usize,
    #[serde(skip)]
    has_daemon: bool,
}

pub fn run(out: Output) -> Result<ExitCode> {
    let paths = autostart::paths()?;
    let counts = match Api::within(&paths.daemon_socket(), Some(PATIENCE)).events()?.next() {
        Some(snapshot) => {
            let mut overview = Overview::default();
            overview.apply(snapshot);
            count(&overview)
        }
        None => Counts { unknown: live_holders(&paths), ..Counts::default() },
    };
    out.print(&counts, describe)
}

fn count(overview: &Overview) -> Counts {
    let asking = overview.asks.iter().filter(|ask| ask.session.is_none() && !ask.stale).count();
    let mut counts = Counts { asking, has_daemon: true, ..Counts::default() };
    for session in &overview.sessions {
        *match session.state {
            SessionState::Exited | SessionState::Lost => continue,
            _ if session.stale => &mut counts.unknown,
            SessionState::Asking => &mut counts.asking,
            SessionState::Blocked => &mut counts.blocked,
            SessionState::Starting | SessionState::Working => &mut counts.working,
            SessionState::Idle => &mut counts.idle,
        } += 1;
    }
    counts
}

fn live_holders(paths: &Paths) -> usize {
    paths.holder_sockets().iter().flat_map(UnixStream::connect).count()
}

fn describe(&Counts { asking, blocked, working, idle, unknown, has_daemon }: &Counts) -> String {
    let why_unknown = if has_daemon { "unreachable" } else { "running, no daemon" };
    let states =
        [(asking, "asking"), (blocked, "blocked"), (working, "working"), (idle, "idle"), (unknown, why_unknown)];
    let parts: Vec<_> =
        states.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}")).collect();
    if parts.is_empty() { "none running".into() } else { parts.join(", ") }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

//! Stopping for Ctrl+Z, while other threads may be starting programs.
//!
//! A child that is stopped before it has become its program keeps its parent's thread waiting, and that thread cannot
//! stop. The shell would then never get the terminal back, so the two take turns.

use std::{
    io,
    process::{Child, Command},
    sync::Mutex,
};

use rustix::process::{Signal, kill_current_process_group};

static TURN: Mutex<()> = Mutex::new(());

/// Returns once the shell has continued the job. Only the main thread may call it.
pub fn suspend() -> io::Result<()> {
    let _turn = TURN.lock();
    Ok(kill_current_process_group(Signal::TSTP)?)
}

/// Starts a program, from any thread of a process that may suspend itself.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let _turn = TURN.lock();
    command.spawn()
}

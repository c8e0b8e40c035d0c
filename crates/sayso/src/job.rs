//! Stopping for Ctrl+Z, while other threads may be starting programs.
//!
//! A child that is stopped before it has become its program keeps its parent's thread waiting, and that thread cannot
//! stop. The shell would then never get the terminal back, so the two take turns.

use std::{
    io,
    os::fd::AsFd,
    process::{Command, Output},
    sync::Mutex,
};

use rustix::{
    process::{Signal, kill_current_process_group},
    termios::tcdrain,
};

static TURN: Mutex<()> = Mutex::new(());

/// Returns once the shell has continued the job in the foreground. Only the main thread may call it.
pub fn suspend(terminal: impl AsFd) -> io::Result<()> {
    let _turn = TURN.lock();
    kill_current_process_group(Signal::TSTP)?;
    // This call stops a job again that was continued in the background.
    Ok(tcdrain(terminal)?)
}

/// Runs a program to its end, from any thread of a process that may suspend itself. Only piped output is collected.
pub fn run(command: &mut Command) -> io::Result<Output> {
    let turn = TURN.lock();
    let child = command.spawn()?;
    drop(turn);
    child.wait_with_output()
}

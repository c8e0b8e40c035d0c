//! Starting processes that stand apart from their starter.

use std::{io, os::unix::process::CommandExt, process::Command};

use rustix::process::{Pid, Signal};

use crate::os;
pub use crate::os::{is_stopped, spawn_outside_tree};

/// Goes on in a child with a session of its own, holding no descriptor but the standard three.
///
/// # Safety
/// The process must have one thread and must not have opened anything yet.
pub unsafe fn detach() -> io::Result<()> {
    let inherited: Vec<i32> =
        std::fs::read_dir("/dev/fd")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // SAFETY: with one thread the child may do anything, and nothing in this process owns those descriptors.
    unsafe {
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            _ => libc::_exit(0),
        }
        for descriptor in inherited.into_iter().filter(|&descriptor| descriptor > 2) {
            libc::close(descriptor);
        }
    }
    rustix::process::setsid()?;
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leader {
    /// Its standard error becomes its controlling terminal.
    OfTerminal,
    /// It has no terminal to hang up, so it is told when its parent dies.
    Headless,
    /// It has no terminal, and outlives its parent.
    Independent,
}

/// Makes the command lead a new session, with no signal left ignored by whoever started sayso.
pub fn lead_session(command: &mut Command, leader: Leader, umask: Option<u32>) {
    let prepare = move || {
        rustix::process::setsid()?;
        match leader {
            Leader::OfTerminal => rustix::process::ioctl_tiocsctty(rustix::stdio::stderr())?,
            Leader::Headless => os::end_with_parent()?,
            Leader::Independent => {}
        }
        if let Some(umask) = umask {
            rustix::process::umask(rustix::fs::Mode::from_bits_truncate(umask as _));
        }
        for signal in 1..32 {
            // SAFETY: the default disposition runs no code of ours.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: `prepare` makes only system calls, which are safe between fork and exec.
    unsafe { command.pre_exec(prepare) };
}

/// A process that is already gone needs no signal, so failure is not reported.
pub fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(pid as i32) {
        let _ = rustix::process::kill_process(pid, signal);
    }
}

/// Sends SIGINT to the process group that this process leads, if there still is one.
pub fn interrupt_group(leader: u32) {
    if let Some(leader) = Pid::from_raw(leader as i32) {
        let _ = rustix::process::kill_process_group(leader, Signal::INT);
    }
}

/// Of the user's own processes.
pub fn exists(pid: u32) -> bool {
    Pid::from_raw(pid as i32).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

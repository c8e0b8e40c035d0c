//! The holder: one small process for each session, which owns its terminal, screen, recording and input.
//!
//! It knows nothing of agents, asks or HTTP, and it outlives the daemon.

mod capture;
mod cast;
mod children;
mod client;
mod desk;
mod drawing;
mod emulator;
mod holder;
mod lease;
mod log;
mod needed_folder;
mod overlay;
mod playback;
mod pty;
mod recording;
mod reports;
mod ssh_agent;
mod typing;

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
pub use capture::read_captured;
pub use cast::{Pace, cast};
pub use emulator::preview::{Ink, Look, Preview, Stretch};
pub use emulator::{PLAIN_INPUT, PLAIN_OUTPUT};
use holder::Holder;
pub use log::Log;
pub use needed_folder::NeededFolder;
pub use playback::{Frames, read_last_screen};
pub use recording::{delete_recording, has_recording};
use rustix::fs::Mode;
use sayso_protocol::holder::{Spec, Started, line};

const EXIT_FILE: &str = "exit-code";
const END_NOTE_FILE: &str = "end-note";

/// Says why the holder itself ended a session's last run, and what to do, if it did.
pub fn read_end_note(folder: &Path) -> Option<String> {
    std::fs::read_to_string(folder.join(END_NOTE_FILE)).ok().filter(|note| !note.is_empty())
}

/// The exit code that the holder left in a session's folder.
pub fn read_exit_code(folder: &Path) -> Option<i32> {
    std::fs::read_to_string(folder.join(EXIT_FILE)).ok()?.trim().parse().ok()
}

/// Writes the code over the blanks from the start, so that it fits on a disk that has filled since.
fn write_exit_code(folder: &Path, code: i32) -> std::io::Result<()> {
    let mut file = File::options().create(true).write(true).truncate(false).open(folder.join(EXIT_FILE))?;
    file.write_all(code.to_string().as_bytes())
}

/// Runs as `sayso-holder SOCKET`: reads a [`Spec`] from standard input and prints one [`Started`].
///
/// # Safety
/// It must be the first thing that the process does.
pub unsafe fn main() -> ExitCode {
    let Some(socket) = std::env::args_os().nth(1).map(PathBuf::from).filter(|path| path.is_absolute()) else {
        eprintln!("sayso starts this program itself; use \"sayso run\"");
        return ExitCode::from(2);
    };
    // SAFETY: nothing has run before, so there is one thread and nothing is open.
    let holder = unsafe { sayso_system::process::detach() }.map_err(Into::into).and_then(|()| start(&socket));
    let started: Started = holder.as_ref().map(Holder::pids).map_err(|error| format!("{error:#}"));
    // The daemon may be gone by now, and the session goes on regardless.
    let _ = std::io::stdout().write_all(&line(&started));
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        let _ = (rustix::stdio::dup2_stdin(&null), rustix::stdio::dup2_stdout(&null));
    }
    holder.map(Holder::run).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn start(socket: &Path) -> Result<Holder> {
    let mut spec: Spec = serde_json::from_reader(std::io::stdin().lock()).context("the holder got no valid spec")?;
    let inherited = rustix::process::umask(Mode::from_bits_truncate(0o077));
    spec.umask.get_or_insert(inherited.bits() as _);
    spec.open_files.into_iter().for_each(sayso_system::descriptors::set_limit);
    std::env::set_current_dir("/")?;
    let _ = std::fs::write(spec.folder.join(EXIT_FILE), "   ");
    let _ = std::fs::remove_file(spec.folder.join(END_NOTE_FILE));
    Holder::start(spec, socket)
}

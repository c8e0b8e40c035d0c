//! Every call that differs between Linux and macOS. Only Linux is tested.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
pub use macos::*;

#[cfg(any(target_os = "macos", test))]
mod launch_strings;

#[cfg_attr(target_os = "linux", path = "folder_watch_linux.rs")]
#[cfg_attr(target_os = "macos", path = "folder_watch_macos.rs")]
mod folder_watch;
pub use folder_watch::FolderWatch;

/// True for a live process that `/proc` may hide from us. A holder runs as the user, so it is none.
pub fn is_another_users(pid: u32) -> bool {
    rustix::process::Pid::from_raw(pid as i32)
        .is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::PERM))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServiceManager {
    Systemd,
    Launchd,
}

impl ServiceManager {
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };
}

/// bash reads the first of these that exists in a new terminal. On macOS, each terminal has a login shell.
pub const BASH_STARTUP_FILES: &[&str] =
    if cfg!(target_os = "macos") { &[".bash_profile", ".bash_login", ".profile"] } else { &[".bashrc"] };

/// In a terminal's modes, this takes the place of a special key that is turned off.
pub const NO_SPECIAL_KEY: u8 = libc::_POSIX_VDISABLE;

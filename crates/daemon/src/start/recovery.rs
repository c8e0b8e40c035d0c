//! Going on after the database is damaged or the sockets are deleted.

use std::{fs::File, io::Write};

use anyhow::{Context, Result, bail, ensure};
use sayso_system::{Paths, clock::unix_ms, process, tree};

use crate::{
    sessions::Site,
    store::{self, Damage, Store},
};

/// Opens the database and loads from it. A damaged one is moved aside; that start fails, so that the user is told, and
/// the next begins a new one.
pub fn with_store<T>(paths: &Paths, load: impl FnOnce(Store) -> Result<T>) -> Result<T> {
    let (file, is_new) = (paths.database(), !paths.database().exists());
    let load = || {
        // SQLite takes an empty file for a new database, which it is only if the first start was cut short.
        let is_empty = file.metadata().is_ok_and(|it| it.len() == 0);
        ensure!(!is_empty || Site::sessions_on_disk(paths, &[]).is_empty(), Damage("the file is empty".into()));
        let store = Store::open(&file)?;
        Site::sessions_on_disk(paths, &store.sessions()?).iter().try_for_each(|session| store.save_session(session))?;
        load(store)
    };
    let damage = match std::fs::read_to_string(store::damage_note(&file)) {
        Ok(noted) if !is_new => noted,
        _ => match load() {
            Err(ref error) if let Some(Damage(what)) = error.downcast_ref() => what.clone(),
            Err(error) if error.root_cause().is::<serde_json::Error>() => error.root_cause().to_string(),
            loaded => {
                let _ = std::fs::remove_file(store::damage_note(&file));
                return loaded;
            }
        },
    };
    let aside = format!("{}.damaged-{}", file.display(), unix_ms());
    for suffix in ["-wal", "-shm"] {
        let _ = std::fs::rename(format!("{}{suffix}", file.display()), format!("{aside}{suffix}"));
    }
    std::fs::rename(&file, &aside).context("the database is damaged, and cannot be moved aside")?;
    let _ = std::fs::remove_file(store::damage_note(&file));
    bail!(
        "the database is damaged ({damage}), and is kept as {aside}; run this again to go on with a new one, \
         which keeps your sessions but not your tokens, devices, hosts or past asks"
    )
}

/// Looks for damage in the database of a running daemon.
pub fn check_database(paths: &Paths) -> Result<()> {
    Store::open_to_read(&paths.database())?.check()
}

/// Once it can take [`Site::REBIND`], the daemon leaves its pid in the lock file.
pub fn publish_pid(mut lock: &File) {
    let _ = write!(lock, "{}", std::process::id());
}

/// Returns whether a daemon has the lock though its socket is gone, and has been asked for a new one.
pub fn ask_for_socket(paths: &Paths) -> bool {
    let pid = std::fs::read_to_string(paths.daemon_lock()).ok().and_then(|pid| pid.parse().ok());
    let is_daemon =
        |pid: &u32| tree::arguments(*pid).is_ok_and(|args| args.windows(2).any(|pair| pair == ["daemon", "run"]));
    // The lock is tried last, since a daemon that starts at that moment would give way.
    let is_locked = || File::open(paths.daemon_lock()).is_ok_and(|lock| lock.try_lock_shared().is_err());
    let pid = pid.filter(|pid| !paths.daemon_socket().exists() && is_daemon(pid) && is_locked());
    pid.inspect(|&pid| process::signal(pid, Site::REBIND)).is_some()
}

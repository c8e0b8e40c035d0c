//! What every session of this daemon shares: its folders, its executable and the agents that it can run.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::process::Signal;
use sayso_agents::{Adapter, Catalogue, Places, RESERVED_IDS};
use sayso_protocol::{Session, SessionId, holder::Program};
use sayso_system::{Paths, process, tree};

/// A copy of the session in its folder, from which a new or restored database lists the sessions that it lacks.
const SESSION_FILE: &str = "session.json";

pub struct Site {
    pub paths: Paths,
    /// The executable that hooks, holders and later daemons start from.
    pub sayso: PathBuf,
    /// The limit on open files before the daemon raised its own.
    pub inherited_open_files: Option<u64>,
    pub built_in: Arc<Catalogue>,
}

impl Site {
    /// The signal that asks a daemon or a holder to make its socket again.
    pub const REBIND: Signal = Signal::USR1;

    /// Gives a catalogue from which to launch the agent. The user's manifests are read only when they matter.
    pub fn catalogue_for(&self, agent: Option<&str>) -> Arc<Catalogue> {
        match agent.filter(|agent| !RESERVED_IDS.contains(agent)) {
            Some(_) => Arc::new(Catalogue::load(&self.paths.manifests())),
            None => self.built_in.clone(),
        }
    }

    /// Gives the adapter that launched the session, whatever manifests the user has added since.
    pub fn adapter(&self, session: &Session) -> Option<Adapter> {
        let agent = session.agent.as_deref()?;
        let users_own = || Catalogue::load(&self.paths.manifests()).get(agent).filter(|it| !it.is_built_in()).cloned();
        self.built_in_adapter(session).cloned().or_else(users_own)
    }

    pub fn built_in_adapter(&self, session: &Session) -> Option<&Adapter> {
        let adapter = self.built_in.get(session.agent.as_deref()?)?;
        (RESERVED_IDS.contains(&adapter.id()) || session.built_in).then_some(adapter)
    }

    pub fn places(&self, session: &Session) -> Places {
        let (id, options) = (&session.id, &session.options);
        let flags = [("--observe", options.observe), ("--metered", options.has_ceiling())];
        Places {
            hook_flags: flags.iter().filter(|(_, set)| *set).map(|(flag, _)| flag.to_string()).collect(),
            cwd: session.cwd.clone().into(),
            worktree: session.worktree.clone(),
            config_file: self.paths.config_file(),
            folder: self.paths.session_folder(&id.0),
            server_socket: self.paths.server_socket(&id.0),
            daemon_socket: self.paths.daemon_socket(),
            sayso: self.sayso.clone(),
        }
    }

    /// Clears away the sockets of a session whose holder is gone.
    pub fn remove_sockets(&self, id: &SessionId) {
        for socket in [self.paths.holder_socket(&id.0), self.paths.server_socket(&id.0)] {
            let _ = std::fs::remove_file(socket);
        }
    }

    pub fn note_session(&self, session: &Session) {
        let file = self.paths.session_folder(&session.id.0).join(SESSION_FILE);
        if let Err(error) = crate::config::edit::replace(&file, &serde_json::json!(session).to_string()) {
            tracing::warn!("{error:#}");
        }
    }

    /// Reads the copy that [`Self::note_session`] left in a session's folder.
    pub fn noted_session(folder: &Path) -> Option<Session> {
        serde_json::from_slice(&std::fs::read(folder.join(SESSION_FILE)).ok()?).ok()
    }

    /// Gives the sessions that have a folder but are not among these, oldest first.
    pub fn sessions_on_disk(paths: &Paths, except: &[Session]) -> Vec<Session> {
        let known: HashSet<_> = except.iter().map(|session| OsStr::new(&session.id.0)).collect();
        let folders = std::fs::read_dir(paths.session_folder("")).into_iter().flatten().flatten();
        let unknown = folders.filter(|folder| !known.contains(folder.file_name().as_os_str()));
        let mut sessions: Vec<_> = unknown.filter_map(|folder| Self::noted_session(&folder.path())).collect();
        sessions.sort_by_key(|session| session.started_at);
        sessions
    }

    /// Signals the session's holder. Its stored pid is checked first, since it may have passed to another program.
    pub fn ask_holder_for_socket(&self, session: &Session) {
        let sockets = self.paths.sockets();
        let holds = |pid: &u32| tree::session_of(*pid, &sockets).is_ok_and(|id| id.as_ref() == Some(&session.id.0));
        if let Some(pid) = session.holder_pid.filter(holds) {
            process::signal(pid, Self::REBIND);
        }
    }
}

/// Says how to start a daemon in the background. Of the caller's environment it keeps only the folders and the shell.
pub fn detached_daemon(sayso: &Path, paths: &Paths) -> Program {
    let kept = ["HOME", "SHELL", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];
    let mut env: BTreeMap<_, _> =
        kept.into_iter().filter_map(|name| Some((name.into(), std::env::var(name).ok()?))).collect();
    env.extend(paths.home().map(|home| ("SAYSO_HOME".into(), home.to_string_lossy().into())));
    Program { path: sayso.into(), args: ["daemon", "run", "--detach"].map(Into::into).to_vec(), env }
}

use std::{
    fs::{DirBuilder, Permissions},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;

/// What fits a socket address on both Linux and macOS.
const MAX_SOCKET_PATH_BYTES: usize = 103;

/// Where sayso keeps its files.
#[derive(Clone, Debug)]
pub struct Paths {
    config: PathBuf,
    state: PathBuf,
}

impl Paths {
    pub fn from_env() -> Result<Self> {
        if let Some(home) = std::env::var_os("SAYSO_HOME").filter(|home| !home.is_empty()) {
            return Self::under(home.as_ref());
        }
        let base = etcetera::choose_base_strategy().context("no home folder is known; set HOME or SAYSO_HOME")?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        Self { config: base.config_dir().join("sayso"), state: state.join("sayso") }.checked()
    }

    pub fn under(home: &Path) -> Result<Self> {
        let home = std::path::absolute(home)?;
        Self { config: home.clone(), state: home }.checked()
    }

    /// Gives the folders that hold this config file and this socket of the daemon's, which is all that a hook is told.
    pub fn holding(config_file: &Path, daemon_socket: &Path) -> Self {
        let above = |path: &Path, levels| path.ancestors().nth(levels).unwrap_or(path).into();
        Self { config: above(config_file, 1), state: above(daemon_socket, 2) }
    }

    fn checked(self) -> Result<Self> {
        let longest = self.holder_socket("12345678");
        let length = longest.as_os_str().len();
        ensure!(
            length <= MAX_SOCKET_PATH_BYTES,
            "the socket path {} is too long ({length} bytes, and the system allows {MAX_SOCKET_PATH_BYTES}); \
             set SAYSO_HOME to a shorter folder",
            longest.display()
        );
        Ok(self)
    }

    /// Makes the folders that only the user may enter.
    pub fn create(&self) -> Result<()> {
        for folder in [self.sockets(), self.data()] {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&folder)
                .and_then(|()| std::fs::set_permissions(&folder, Permissions::from_mode(0o700)))
                .with_context(|| format!("cannot create {}; set SAYSO_HOME to a folder of yours", folder.display()))?;
        }
        Ok(())
    }

    /// The one folder that holds everything, if there is one.
    pub fn home(&self) -> Option<&Path> {
        (self.config == self.state).then_some(&self.state)
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn last_good_config(&self) -> PathBuf {
        self.sockets().join("last-good-config.toml")
    }

    /// The user's own adapters.
    pub fn manifests(&self) -> PathBuf {
        self.config.join("agents")
    }

    /// Not in `XDG_RUNTIME_DIR`, which is emptied at logout while sessions run on.
    pub fn sockets(&self) -> PathBuf {
        self.state.join("run")
    }

    pub fn daemon_socket(&self) -> PathBuf {
        self.sockets().join("api.sock")
    }

    pub fn holder_socket(&self, session: &str) -> PathBuf {
        self.sockets().join(format!("{session}.sock"))
    }

    /// Lists the holders' sockets. One outlasts a holder that was killed.
    pub fn holder_sockets(&self) -> Vec<PathBuf> {
        let all = self.sockets().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        all.filter(|path| path.extension().is_some_and(|it| it == "sock") && *path != self.daemon_socket()).collect()
    }

    pub fn server_socket(&self, session: &str) -> PathBuf {
        self.sockets().join(format!("{session}.srv"))
    }

    pub fn data(&self) -> PathBuf {
        self.state.join("data")
    }

    /// The copy of sayso that hooks and holders start from.
    pub fn executable(&self) -> PathBuf {
        self.data().join("bin/sayso")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.data().join("daemon.lock")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.data().join("daemon.log")
    }

    pub fn database(&self) -> PathBuf {
        self.data().join("sayso.db")
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.data().join("checkpoints")
    }

    pub fn worktrees(&self) -> PathBuf {
        self.state.join("worktrees")
    }

    /// It has a folder for each agent that runs with sayso's hooks and no session.
    pub fn sessionless_runs(&self) -> PathBuf {
        self.data().join("runs")
    }

    pub fn session_folder(&self, session: &str) -> PathBuf {
        self.data().join("sessions").join(session)
    }
}

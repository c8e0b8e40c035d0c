//! The files that keep the daemon running under systemd or launchd. Neither may end the holders with it.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, ensure};
use sayso_protocol::{Refusal, holder::Program};
use sayso_system::{Paths, ServiceManager};
use serde::Serialize;

use crate::output::Output;

pub const LABEL: &str = "sayso.daemon";

#[derive(clap::Args)]
pub struct Install {
    /// Print the file and write nothing
    #[arg(long)]
    print: bool,
    /// The service manager [default: this system's]
    #[arg(long = "for", value_parser = ["systemd", "launchd"])]
    manager: Option<String>,
}

#[derive(Serialize)]
pub struct Service {
    pub path: PathBuf,
    pub text: String,
    /// The command that starts it, now and at each login.
    pub enable: String,
}

impl Install {
    pub fn run(self, paths: &Paths, out: Output) -> Result<ExitCode> {
        let manager = match self.manager.as_deref() {
            None => ServiceManager::NATIVE,
            Some("launchd") => ServiceManager::Launchd,
            Some(_) => ServiceManager::Systemd,
        };
        let service = Service::new(manager, paths)?;
        if self.print {
            return out.print(&service, |service| service.text.trim_end().into());
        }
        service.write(paths)?;
        out.print(&service, |service| format!("Wrote {}. Start it with:\n  {}", service.path.display(), service.enable))
    }
}

impl Service {
    pub fn new(manager: ServiceManager, paths: &Paths) -> Result<Self> {
        let daemon = sayso_daemon::detached_daemon(&std::env::current_exe()?, paths);
        let unusable = |text: &str| text.contains(char::is_control);
        let plain = !unusable(&daemon.path.to_string_lossy()) && !daemon.env.values().any(|value| unusable(value));
        ensure!(plain, Refusal::bad_request("a path of sayso's holds a control character; rename that folder"));
        let home = std::env::home_dir().context("no home folder is known; set HOME")?;
        Ok(match manager {
            ServiceManager::Launchd => Self {
                path: home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
                text: plist(&daemon, paths),
                enable: format!("launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{LABEL}.plist"),
            },
            ServiceManager::Systemd => {
                let config = daemon.env.get("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
                let enable = "systemctl --user daemon-reload && systemctl --user enable --now sayso".into();
                Self { path: config.join("systemd/user/sayso.service"), text: unit(&daemon), enable }
            }
        })
    }

    pub fn write(&self, paths: &Paths) -> Result<()> {
        let folder = self.path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder.and_then(|()| std::fs::write(&self.path, &self.text));
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        paths.create()
    }
}

fn unit(daemon: &Program) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"));
    let sayso = quoted(&daemon.path.to_string_lossy());
    let env: String = daemon
        .env
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    format!(
        "[Unit]\nDescription=sayso daemon\n\n[Service]\n{env}\
         # One that a command started on demand gives way.\nExecStartPre=-{sayso} daemon stop\n\
         ExecStart={sayso} daemon run\nRestart=on-failure\nRestartSec=1\n\
         # Sessions outlive the daemon, and one that runs out of memory must not take it along.\n\
         KillMode=process\nOOMPolicy=continue\n\n[Install]\nWantedBy=default.target\n"
    )
}

fn plist(daemon: &Program, paths: &Paths) -> String {
    let string = |text: &str| {
        format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    let env: String = daemon.env.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    let script = "\"$0\" daemon stop; exec \"$0\" daemon run";
    let arguments = ["/bin/sh", "-c", script, &daemon.path.to_string_lossy()].map(string).concat();
    let log = string(&paths.daemon_log().to_string_lossy());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key><dict>{env}</dict>
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#
    )
}

//! The step that has systemd or launchd keep the daemon running.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use sayso_protocol::DaemonStatus;
use sayso_system::{Paths, ServiceManager};

use super::{Proposal, indented};
use crate::{
    api::Api,
    cmd::daemon::service::{LABEL, Service},
};

const START_TIMEOUT: Duration = Duration::from_secs(15);
const LOOK_AGAIN: Duration = Duration::from_millis(20);

pub fn propose(paths: Paths) -> Result<Proposal> {
    let (is_present, is_enabled) = match ServiceManager::NATIVE {
        ServiceManager::Systemd => ("systemctl --user show-environment", "systemctl --user is-enabled sayso".into()),
        ServiceManager::Launchd => ("launchctl print gui/$(id -u)", format!("launchctl print gui/$(id -u)/{LABEL}")),
    };
    if shell(is_present).is_err() {
        return Ok(Proposal::Unavailable("No service manager answers here. Any command starts the daemon.".into()));
    }
    if shell(&is_enabled).is_ok() {
        return Ok(Proposal::Settled("It is enabled.".into()));
    }
    let service = Service::new(ServiceManager::NATIVE, &paths)?;
    // A file that is there may have the user's own edits.
    let is_new = !service.path.exists();
    let purpose = "Bring the page and the notifications back after a reboot or a crash.";
    let shown = format!(
        "{purpose}\n  {}  {}\n  Run:    {}",
        if is_new { "Write:" } else { "Keep: " },
        service.path.display(),
        service.enable
    );
    let shown = if is_new { format!("{shown}\nThe file will hold:{}", indented(&service.text)) } else { shown };
    let make = move || {
        let before = daemon_pid(&paths);
        if is_new {
            service.write(&paths)?;
        }
        shell(&service.enable)?;
        // Until the service's daemon answers, the next command would start one against it.
        let deadline = Instant::now() + START_TIMEOUT;
        while daemon_pid(&paths).is_none_or(|pid| Some(pid) == before) {
            ensure!(
                Instant::now() < deadline,
                "the service is enabled, but its daemon did not start; see \"sayso doctor\""
            );
            std::thread::sleep(LOOK_AGAIN);
        }
        Ok("It runs.".into())
    };
    Ok(Proposal::Change { shown, make: Box::new(make) })
}

fn daemon_pid(paths: &Paths) -> Option<u32> {
    Api::of(paths).get::<DaemonStatus>(&["daemon"]).ok().map(|status| status.pid)
}

fn shell(command: &str) -> Result<()> {
    let output = Command::new("/bin/sh").args(["-c", command]).stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

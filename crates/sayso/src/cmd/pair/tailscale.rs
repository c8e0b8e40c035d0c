//! Having Tailscale serve the page to the user's tailnet, through its command line.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use sayso_protocol::DaemonStatus;
use serde::de::DeserializeOwned;

use super::serving::{self, Plan, Status};
use crate::{api::Api, autostart, desk};

/// The macOS app puts nothing on the PATH. Its own executable is the command line.
const PROGRAMS: [&str; 2] = ["tailscale", "/Applications/Tailscale.app/Contents/MacOS/Tailscale"];

pub struct Tailscale(PathBuf);

/// What would make the page reachable.
pub struct Offer {
    tailscale: Tailscale,
    target: String,
    plan: Plan,
}

impl Tailscale {
    pub fn find() -> Option<Self> {
        PROGRAMS.iter().find_map(|program| which::which(program).ok()).map(Self)
    }

    /// Changes nothing.
    pub fn offer(self, api: &Api) -> Result<Offer> {
        let DaemonStatus { url, page_error, .. } = api.get(&["daemon"])?;
        let target = url.context(page_error.unwrap_or("the page is turned off under [web]".into()))?;
        let web = &autostart::config(&autostart::paths()?)?.web;
        ensure!(!web.has_tls(), "Tailscale brings its own certificate; remove tls_cert and tls_key under [web]");
        ensure!(
            web.listen.0.port() != 0,
            "Tailscale needs a port that stays; give listen under [web] one that is not 0"
        );
        Ok(Offer { plan: self.plan(&target)?, tailscale: self, target })
    }

    fn plan(&self, target: &str) -> Result<Plan> {
        let status: Status = self.read(&["status", "--json"])?;
        status.name()?;
        serving::plan(&status, &self.read(&["serve", "status", "--json"])?, target)
    }

    fn read<T: DeserializeOwned + Default>(&self, args: &[&str]) -> Result<T> {
        let (output, name) = (self.command().args(args).output().context("cannot run tailscale")?, args.join(" "));
        ensure!(
            output.status.success(),
            "\"tailscale {name}\" failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        let value: Option<T> = serde_json::from_slice(&output.stdout).with_context(|| {
            format!("cannot read what \"tailscale {name}\" printed; it needs version 1.52 or later")
        })?;
        Ok(value.unwrap_or_default())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        // Without a terminal, the macOS app would open its window instead.
        command.env("TAILSCALE_BE_CLI", "1").stdin(Stdio::null());
        command
    }
}

impl Offer {
    pub fn describe(&self) -> String {
        let Plan { url, serve, needs_consent } = &self.plan;
        let mut lines = vec![format!("Tailscale can serve the page at {url}, to your own tailnet only.")];
        lines.extend(serve.iter().map(|args| format!("  Run:   tailscale {}", args.join(" "))));
        lines.push(format!("  Save:  public_url = \"{url}\", under [web]"));
        lines.extend(needs_consent.then(|| "Tailscale will first give you a link that turns HTTPS on.".into()));
        lines.join("\n")
    }

    /// Starts serving, and gives the address.
    pub fn accept(self) -> Result<String> {
        let Some(args) = &self.plan.serve else { return Ok(self.plan.url) };
        let no_https = "turn on HTTPS certificates in Tailscale's admin console, under DNS, then try again";
        ensure!(!self.plan.needs_consent || desk::is_present(), no_https);
        let served = self.tailscale.command().args(args).stdout(std::io::stderr()).status()?.success();
        ensure!(
            served,
            "\"tailscale serve\" failed; if access was denied, run \"sudo tailscale set --operator=$USER\""
        );
        // It can also exit with success after only giving advice.
        let after = self.tailscale.plan(&self.target)?;
        ensure!(after.serve.is_none(), "Tailscale does not serve the page; {no_https}");
        Ok(after.url)
    }
}

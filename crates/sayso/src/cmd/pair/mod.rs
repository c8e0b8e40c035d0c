//! Pairing a phone, and first giving it an address to reach if there is none.

mod serving;
mod tailscale;

use std::{
    io::{IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};
use sayso_protocol::{NewPairing, Pairing, Refusal, text::visible};
pub use tailscale::Tailscale;

use crate::{
    api::Api,
    desk,
    output::{Output, note},
    question::is_confirmed,
};

/// Whatever the terminal's theme, since not every camera reads a code that is light on dark.
const BLACK_ON_WHITE: &str = "\x1b[38;5;16;48;5;231m";
const RESET: &str = "\x1b[0m";
pub const WAYS_IN: &str = "install Tailscale here and on the phone and run \"sayso pair\", or give your own proxy's \
                           address with \"sayso pair --url\", which saves it as public_url";

#[derive(clap::Args)]
pub struct Pair {
    /// The device may read, and change nothing
    #[arg(long)]
    observe: bool,
    /// Have Tailscale serve the page to your tailnet, and save that address, without asking
    #[arg(long)]
    tailscale: bool,
    /// Save this as public_url, the address at which your own proxy serves the page
    #[arg(long, conflicts_with = "tailscale")]
    url: Option<String>,
}

impl Pair {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (api, observe) = (Api::connect()?, self.observe);
        // This comes first, because it is refused to a caller who may not pair.
        let mut pairing = create(&api, observe, self.url)?;
        let may_ask = !out.json && desk::is_present() && is_only_local(&pairing);
        let refusal = |error: anyhow::Error| Refusal::bad_request(format!("{error:#}"));
        let served = match Tailscale::find() {
            found if self.tailscale => {
                let serve = || found.context("tailscale is not on PATH; install it")?.offer(&api)?.accept();
                Some(serve().map_err(refusal)?)
            }
            Some(tailscale) if may_ask => serve_if_wanted(tailscale, &api).map_err(refusal)?,
            _ => None,
        };
        if served.is_some() {
            pairing = create(&api, observe, served)?;
        }
        if !out.json {
            draw(&pairing.url)?;
        }
        let code = out.print(&pairing, describe)?;
        if is_only_local(&pairing) {
            note(format!("only this machine can open that address; for a phone, {WAYS_IN}"));
        }
        Ok(code)
    }
}

fn serve_if_wanted(tailscale: Tailscale, api: &Api) -> Result<Option<String>> {
    let Ok(offer) = tailscale.offer(api).inspect_err(|error| note(visible(&format!("{error:#}")))) else {
        return Ok(None);
    };
    writeln!(std::io::stdout(), "{}", visible(&offer.describe()))?;
    is_confirmed("Go ahead?")?.then(|| offer.accept()).transpose()
}

pub fn create(api: &Api, observe: bool, public_url: Option<String>) -> Result<Pairing> {
    api.post(&["pairings"], &NewPairing { observe, public_url })
}

fn is_only_local(pairing: &Pairing) -> bool {
    pairing.url.parse().is_ok_and(|url| sayso_ci::is_loopback(&url))
}

pub fn describe(Pairing { url, code, .. }: &Pairing) -> String {
    format!(
        "Scan this, or open {url}\nThe code is {code}. It pairs one device, within five minutes.\n\
         Then turn notifications on under Settings; \"sayso notify\" tests them."
    )
}

pub fn draw(url: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    let (start, end) = if stdout.is_terminal() { (BLACK_ON_WHITE, RESET) } else { ("", "") };
    for line in QrCode::with_error_correction_level(url, EcLevel::L)?.render::<Dense1x2>().build().lines() {
        writeln!(stdout, "{start}{line}{end}")?;
    }
    Ok(())
}

//! The step that pairs a phone.

use anyhow::Result;
use sayso_protocol::Device;

use super::Proposal;
use crate::{
    api::Api,
    autostart,
    cmd::pair::{self, Tailscale},
    output::Output,
};

const PAIRING: &str = "Show a code that pairs your phone.";

pub fn propose(api: Api, out: Output) -> Result<Proposal> {
    let has_address = autostart::config(&autostart::paths()?)?.web.public_url.is_some();
    let devices: Vec<Device> = api.get(&["devices"])?;
    if let Some(device) = devices.iter().find(|device| has_address && device.push) {
        return Ok(Proposal::Settled(format!(
            "{} is paired and gets notifications; \"sayso pair\" adds another.",
            device.name
        )));
    }
    let offer = match Tailscale::find().filter(|_| !has_address).map(|tailscale| tailscale.offer(&api)) {
        None if has_address => None,
        None => {
            return Ok(Proposal::Unavailable(format!(
                "sayso has no relay. To reach it from a phone, {}.",
                pair::WAYS_IN
            )));
        }
        Some(Err(error)) => return Ok(Proposal::Unavailable(format!("Not yet: {error:#}."))),
        Some(Ok(offer)) => Some(offer),
    };
    let shown = offer.as_ref().map_or(PAIRING.into(), |offer| format!("{}\n{PAIRING}", offer.describe()));
    let make = move || {
        let pairing = pair::create(&api, false, offer.map(|offer| offer.accept()).transpose()?)?;
        if !out.json {
            pair::draw(&pairing.url)?;
        }
        Ok(pair::describe(&pairing))
    };
    Ok(Proposal::Change { shown, make: Box::new(make) })
}

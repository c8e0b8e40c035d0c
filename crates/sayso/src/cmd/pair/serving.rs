//! Choosing where Tailscale serves the page, from what it reports. Nothing that it already serves is replaced.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, de::IgnoredAny};

/// The HTTPS ports that are tried, in order.
const PORTS: [u16; 4] = [443, 8443, 7297, 7298];

/// The part of `tailscale status --json` that matters here.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Status {
    backend_state: String,
    #[serde(rename = "Self")]
    own: Option<Node>,
    /// It is empty until the tailnet has HTTPS certificates turned on.
    cert_domains: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(rename = "DNSName", default)]
    dns_name: String,
}

/// What `tailscale serve status --json` prints.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Served {
    #[serde(rename = "TCP")]
    ports: BTreeMap<String, IgnoredAny>,
    /// Its keys, and those of `allow_funnel`, are `NAME:PORT`.
    web: BTreeMap<String, Site>,
    allow_funnel: BTreeMap<String, bool>,
    foreground: BTreeMap<String, Served>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Site {
    handlers: BTreeMap<String, Handler>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Handler {
    proxy: String,
}

#[derive(Debug, PartialEq)]
pub struct Plan {
    pub url: String,
    /// The arguments that start serving, unless the page is served already.
    pub serve: Option<Vec<String>>,
    /// Tailscale will first have the user turn HTTPS on, in a browser.
    pub needs_consent: bool,
}

impl Status {
    pub fn name(&self) -> Result<&str> {
        ensure!(self.backend_state == "Running", "Tailscale is not connected; sign in with \"tailscale up\"");
        let name = self.own.as_ref().map(|node| node.dns_name.trim_end_matches('.')).filter(|name| !name.is_empty());
        name.context("this machine has no name in its tailnet; turn on MagicDNS in Tailscale's admin console")
    }
}

impl Served {
    fn takes(&self, port: u16) -> bool {
        self.ports.contains_key(&port.to_string()) || self.foreground.values().any(|other| other.takes(port))
    }

    /// A funnel would show the page to the whole internet.
    fn funnels(&self, site: &str) -> bool {
        self.allow_funnel.get(site) == Some(&true) || self.foreground.values().any(|other| other.funnels(site))
    }

    /// Another program on the same origin could act as the page.
    fn serves_only(&self, site: &str, target: &str) -> bool {
        let is_page = |(path, it): (&String, &Handler)| path == "/" && it.proxy.trim_end_matches('/') == target;
        self.web.get(site).is_some_and(|site| !site.handlers.is_empty() && site.handlers.iter().all(is_page))
    }
}

/// `target` is the page's address on loopback.
pub fn plan(status: &Status, served: &Served, target: &str) -> Result<Plan> {
    let name = status.name()?;
    let site = |port: u16| format!("{name}:{port}");
    let mut private = PORTS.into_iter().filter(|&port| !served.funnels(&site(port)));
    let own = private.clone().find(|&port| served.serves_only(&site(port), target));
    let all_taken = || format!("Tailscale uses all of the ports {PORTS:?}; see \"tailscale serve status\"");
    let port = own.or_else(|| private.find(|&port| !served.takes(port))).with_context(all_taken)?;
    let serve = ["serve", "--bg", &format!("--https={port}"), target].map(String::from).into();
    Ok(Plan {
        url: format!("https://{}", if port == PORTS[0] { name.into() } else { site(port) }),
        serve: own.is_none().then_some(serve),
        needs_consent: own.is_none() && status.cert_domains.as_ref().is_none_or(Vec::is_empty),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    const PAGE: &str = "http://127.0.0.1:7297";

    fn planned(served: Value) -> (String, bool) {
        let status = json!({"BackendState": "Running", "Self": {"DNSName": "desk.ts.net."}, "CertDomains": null});
        let plan = plan(&from_value(status).unwrap(), &from_value(served).unwrap(), PAGE).unwrap();
        (plan.url, plan.serve.is_some())
    }

    fn serving(handlers: Value) -> Value {
        json!({"TCP": {"443": {"HTTPS": true}}, "Web": {"desk.ts.net:443": {"Handlers": handlers}}})
    }

    #[test]
    fn the_page_gets_a_private_port_of_its_own() {
        let (page, other) = (json!({"Proxy": PAGE}), json!({"Proxy": "http://127.0.0.1:3000"}));
        assert_eq!(planned(json!({})), ("https://desk.ts.net".into(), true));
        assert_eq!(planned(serving(json!({"/": page}))), ("https://desk.ts.net".into(), false));
        let mut funnelled = serving(json!({"/": page}));
        funnelled["AllowFunnel"] = json!({"desk.ts.net:443": true});
        for taken in [
            serving(json!({"/": other})),
            serving(json!({"/": page, "/files": {"Path": "/srv"}})),
            json!({"Foreground": {"1": serving(json!({"/": other}))}}),
            json!({"AllowFunnel": {"desk.ts.net:443": true}}),
            funnelled,
        ] {
            assert_eq!(planned(taken), ("https://desk.ts.net:8443".into(), true));
        }
    }
}

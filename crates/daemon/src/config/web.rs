//! `[web]` and `[notify]`: where the page is reached, and where notices go.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Result, ensure};
use reqwest::Url;
use sayso_system::values::WholePath;
use serde::Deserialize;

const DEFAULT_PORT: u16 = 7297;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    pub enabled: bool,
    pub listen: Listen,
    pub public_url: Option<PublicUrl>,
    pub tls_cert: Option<WholePath>,
    pub tls_key: Option<WholePath>,
    pub allow_plain_http: bool,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    pub webhook: Option<Webhook>,
    /// The webhook gets the whole text of a push, and not only names.
    pub webhook_details: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Listen(pub SocketAddr);

/// It has no path.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(pub Url);

#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Webhook(pub Url);

impl Web {
    /// Refuses settings that cannot work together, or that would send cookies in the clear unasked.
    pub fn check(&self) -> Result<()> {
        ensure!(self.tls_cert.is_some() == self.tls_key.is_some(), "TLS needs both tls_cert and tls_key");
        let exposed = !self.listen.0.ip().is_loopback();
        let plain_url = self.public_url.as_ref().filter(|url| !url.is_https());
        ensure!(!(self.has_tls() && plain_url.is_some()), "with tls_cert, public_url must start with https://");
        let in_the_clear = exposed && !self.has_tls() || plain_url.is_some_and(|url| !sayso_ci::is_loopback(&url.0));
        ensure!(
            self.allow_plain_http || !in_the_clear,
            "plain HTTP beyond loopback lets anyone on the way read your sessions and answer for you; listen on \
             loopback behind an HTTPS proxy, or set tls_cert and tls_key, or accept that with allow_plain_http = true"
        );
        ensure!(!exposed || self.public_url.is_some(), "set public_url to the address that other devices will use");
        Ok(())
    }

    /// Says whether a port that was opened for the other settings serves these too.
    pub fn shares_socket_with(&self, other: &Self) -> bool {
        (self.enabled, &self.listen, &self.tls_cert, &self.tls_key)
            == (other.enabled, &other.listen, &other.tls_cert, &other.tls_key)
    }

    pub fn has_tls(&self) -> bool {
        self.tls_cert.is_some()
    }

    pub fn scheme(&self) -> &'static str {
        if self.has_tls() { "https" } else { "http" }
    }

    /// Where a browser on this machine finds the page.
    pub fn local_url(&self, mut bound: SocketAddr) -> String {
        if bound.ip().is_unspecified() {
            bound.set_ip(if bound.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        match &self.public_url {
            // A certificate is for the public name.
            Some(public) if self.has_tls() || !bound.ip().is_loopback() => public.origin(),
            _ => format!("{}://{bound}", self.scheme()),
        }
    }
}

impl PublicUrl {
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    pub fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }
}

impl Default for Web {
    fn default() -> Self {
        let listen = Listen((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into());
        Self { enabled: true, listen, public_url: None, tls_cert: None, tls_key: None, allow_plain_http: false }
    }
}

impl TryFrom<String> for Listen {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let address = text.trim().to_lowercase().replace("localhost", "127.0.0.1").parse();
        address
            .map(Self)
            .map_err(|_| format!("listen takes an address and a port, such as \"127.0.0.1:{DEFAULT_PORT}\""))
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bare = web_url(&text).filter(|url| url.as_str() == format!("{}/", url.origin().ascii_serialization()));
        bare.map(Self).ok_or("public_url takes a scheme and a host with no path, such as \"https://sayso.example.com\"")
    }
}

impl TryFrom<String> for Webhook {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        web_url(&text).map(Self).ok_or("webhook takes a URL, such as \"https://ntfy.sh/YOUR-TOPIC\"")
    }
}

pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn web(lines: &str) -> Web {
        sayso_system::settings::parse(lines, std::path::Path::new("config.toml")).unwrap()
    }

    #[test]
    fn listening_beyond_loopback_takes_tls_or_consent_and_a_public_url() {
        let exposed = "listen = '0.0.0.0:9'\n";
        assert!(web(exposed).check().unwrap_err().to_string().contains("allow_plain_http"));
        assert!(web(&format!("{exposed}public_url = 'https://desk.test'")).check().is_err());
        assert!(web(&format!("{exposed}allow_plain_http = true")).check().is_err());
        let plain = web(&format!("{exposed}allow_plain_http = true\npublic_url = 'http://desk.test:9'"));
        let tls = web(&format!("{exposed}tls_cert = '/c'\ntls_key = '/k'\npublic_url = 'HTTPS://Desk.test:9/'"));
        for (web, local) in [(plain, "http://127.0.0.1:9"), (tls, "https://desk.test:9")] {
            web.check().unwrap();
            assert_eq!(web.local_url(web.listen.0), local);
        }
    }
}

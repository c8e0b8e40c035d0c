//! The host that an address names.

use std::net::IpAddr;

/// Gives the host of a URL, of `host/path` or of `user@host:path`. It gives none where programs could differ on it.
pub fn host_of(address: &str) -> Option<String> {
    let (has_scheme, rest) = address.split_once("://").map_or((false, address), |(_, rest)| (true, rest));
    let authority = rest.split(['/', '?', '#']).next()?;
    let is_plain = |next: char| next.is_alphanumeric() || ".-_:@[]".contains(next);
    let host_and_port = authority.rsplit('@').next().filter(|_| authority.chars().all(is_plain))?;
    let is_numeric = host_and_port.starts_with('[');
    // Without a scheme, what follows a colon may be a path.
    let host = if has_scheme || is_numeric { host_and_port } else { host_and_port.split(':').next()? };
    let url = url::Url::parse(&format!("http://{host}")).ok().filter(|_| authority.matches('@').count() < 2)?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

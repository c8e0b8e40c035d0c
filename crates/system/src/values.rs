//! The kinds of value that several tables of the config take.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

/// A length of time, written as `30s` or `7d`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Span(pub Duration);

/// An absolute path. A relative one is refused, since the daemon's folder is not the user's.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct WholePath(pub PathBuf);

impl TryFrom<String> for Span {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse_duration(&text).map(Self)
    }
}

impl TryFrom<PathBuf> for WholePath {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        let path = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(path);
        path.is_absolute().then_some(Self(path)).ok_or("give the whole path, from / or ~/")
    }
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_lowercase()).map_err(|_| "write a duration such as 30s, 10m or 7d")
}

//! The daemon's API, over its Unix socket.

mod exchange;

use std::{
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::Once,
    time::Duration,
};

use anyhow::{Context, Result};
use exchange::{Body, exchange};
use hyper::{Method, Request, Response, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sayso_daemon::LiveConfig;
use sayso_protocol::{ErrorBody, ErrorCode, Event, Refusal};
use sayso_system::Paths;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio_util::sync::CancellationToken;

use crate::autostart;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
const BROKE_OFF: &str = "the reply broke off; if it does so again, \"sayso doctor\" or the daemon's log says why";
const WENT_AWAY: &str = "the daemon went away before it replied; check what happened, then retry";

#[derive(Clone)]
pub struct Api {
    socket: PathBuf,
    patience: Option<Duration>,
    stop: CancellationToken,
}

impl Api {
    /// Starts the daemon if none runs.
    pub fn connect() -> Result<Self> {
        let paths = autostart::paths()?;
        autostart::ensure_daemon(&paths)?;
        static TOLD_OF_BROKEN_CONFIG: Once = Once::new();
        TOLD_OF_BROKEN_CONFIG.call_once(|| {
            if !LiveConfig::is_known_good(&paths.config_file(), &paths.last_good_config()) {
                drop(autostart::config(&paths));
            }
        });
        Ok(Self::of(&paths))
    }

    pub fn of(paths: &Paths) -> Self {
        Self::within(&paths.daemon_socket(), None)
    }

    pub fn within(socket: &Path, patience: Option<Duration>) -> Self {
        Self { socket: socket.into(), patience, stop: CancellationToken::new() }
    }

    /// Gives the same API, whose streams end as soon as the token is cancelled.
    pub fn until(&self, stop: CancellationToken) -> Self {
        Self { stop, ..self.clone() }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        self.get_with(path, &[])
    }

    pub fn get_with<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, String)]) -> Result<T> {
        read_json(self.send(Method::GET, path, query, String::new())?)
    }

    pub fn post<T: DeserializeOwned>(&self, path: &[&str], body: &impl Serialize) -> Result<T> {
        self.post_with(path, &[], body)
    }

    pub fn post_with<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, String)],
        body: &impl Serialize,
    ) -> Result<T> {
        read_json(self.send(Method::POST, path, query, serde_json::to_string(body)?)?)
    }

    /// Also gives the body of a refusal with this code, which holds a value beside its error.
    pub fn post_despite<T: DeserializeOwned>(
        &self,
        code: ErrorCode,
        path: &[&str],
        query: &[(&str, String)],
        body: &impl Serialize,
    ) -> Result<T> {
        let (head, body) = self.request(Method::POST, path, query, serde_json::to_string(body)?)?.into_parts();
        let body: serde_json::Value = read_json(body)?;
        if head.status.is_success() {
            return Ok(T::deserialize(&body)?);
        }
        let refusal = ErrorBody::deserialize(&body)?.error;
        T::deserialize(&body).ok().filter(|_| refusal.code == code).ok_or(refusal.into())
    }

    pub fn put<T: DeserializeOwned>(&self, path: &[&str], body: &impl Serialize) -> Result<T> {
        read_json(self.send(Method::PUT, path, &[], serde_json::to_string(body)?)?)
    }

    pub fn delete<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        read_json(self.send(Method::DELETE, path, &[], String::new())?)
    }

    pub fn delete_with<T: DeserializeOwned>(&self, path: &[&str], body: &impl Serialize) -> Result<T> {
        read_json(self.send(Method::DELETE, path, &[], serde_json::to_string(body)?)?)
    }

    /// The bytes of a reply, as they come.
    pub fn bytes(&self, path: &[&str]) -> Result<impl Read + use<>> {
        self.send(Method::GET, path, &[], String::new())
    }

    /// The lines of a reply, as they come.
    pub fn lines(
        &self,
        path: &[&str],
        query: &[(&str, String)],
    ) -> Result<impl Iterator<Item = Result<String>> + use<>> {
        let lines = BufReader::new(self.send(Method::GET, path, query, String::new())?).lines();
        Ok(lines.map(|line| line.ok().context(BROKE_OFF)))
    }

    /// A snapshot and every change after it, until the daemon goes away. Only a refusal is an error.
    pub fn events(&self) -> Result<impl Iterator<Item = Event> + use<>> {
        match self.send(Method::GET, &["events"], &[], String::new()) {
            Err(error) if error.is::<Refusal>() => Err(error),
            body => Ok(body.map(read_events).into_iter().flatten()),
        }
    }

    pub fn post_for_events(&self, path: &[&str], body: &impl Serialize) -> Result<Box<dyn Iterator<Item = Event>>> {
        Ok(Box::new(read_events(self.send(Method::POST, path, &[], serde_json::to_string(body)?)?)))
    }

    fn send(&self, method: Method, path: &[&str], query: &[(&str, String)], json: String) -> Result<Body> {
        let (head, body) = self.request(method, path, query, json)?.into_parts();
        if head.status.is_success() { Ok(body) } else { Err(read_json::<ErrorBody>(body)?.error.into()) }
    }

    fn request(&self, method: Method, path: &[&str], query: &[(&str, String)], json: String) -> Result<Response<Body>> {
        let path: String = path.iter().map(|segment| format!("/{}", utf8_percent_encode(segment, ESCAPED))).collect();
        let pair = |(name, value): &(&str, String)| format!("{name}={}", utf8_percent_encode(value, ESCAPED));
        let query = query.iter().map(pair).collect::<Vec<_>>().join("&");
        let request = Request::builder()
            .method(method)
            .uri(format!("/api/v1{path}?{query}"))
            .header(header::HOST, "localhost")
            .header(header::CONTENT_TYPE, "application/json")
            .body(json)?;
        Ok(exchange(&self.socket, request, self.patience).context(WENT_AWAY)?.map(|body| body.until(self.stop.clone())))
    }
}

fn read_json<T: DeserializeOwned>(body: Body) -> Result<T> {
    Ok(serde_json::from_str(&std::io::read_to_string(body).context(WENT_AWAY)?)?)
}

/// It passes over the events of a newer daemon that it does not know.
fn read_events(body: Body) -> impl Iterator<Item = Event> {
    let lines = BufReader::new(body).lines().map_while(Result::ok);
    let events = lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok());
    events.filter(|event| !matches!(event, Event::Ping))
}

//! HTTP/2 to a host's daemon, over the standard input and output of one ssh. No socket leads into it.

use std::{process::Stdio, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use axum::{
    body::Body,
    http::{HeaderMap, Request, Response, request},
};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};
use sayso_protocol::{DaemonStatus, HostSettings, text::shortened};
use serde::de::DeserializeOwned;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, ChildStderr, ChildStdout, Command},
    sync::Semaphore,
    task::JoinHandle,
    time::timeout,
};

use super::{
    MAX_HOST_BYTES,
    ssh::{SshUse, ssh_command, ssh_failure},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const GREETING: &str = "sayso-bridge ";
const MAX_VERSION_CHARS: usize = 32;
/// What a shell's start-up files may print before the greeting.
const MAX_CHATTER_BYTES: u64 = 64 << 10;
const KEPT_COMPLAINT_BYTES: usize = 2048;
const OPEN_LIMIT: Duration = Duration::from_secs(30);
const LAST_WORDS_LIMIT: Duration = Duration::from_secs(1);
const PING_EVERY: Duration = Duration::from_secs(5);
const PING_LIMIT: Duration = Duration::from_secs(10);
/// Of reads, and of changes. Together they stay below the 200 streams at which a request would have to queue.
const MAX_REQUESTS: usize = 96;
const STREAM_WINDOW: u32 = 256 << 10;
/// More than every stream's together, so that readers who stall cannot hold up the events.
const LINK_WINDOW: u32 = 256 * STREAM_WINDOW;
const SPEAKER: &str = "sayso-speaker";
const OBSERVES: &str = "sayso-observes";

/// The line that the bridge prints before it carries bytes.
pub fn greeting() -> String {
    format!("\n{GREETING}{VERSION}\n")
}

/// On whose behalf a request crosses the link.
pub struct Speaker {
    pub name: String,
    pub observe: bool,
}

impl Speaker {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let name = percent_decode(headers.get(SPEAKER)?.as_bytes()).decode_utf8_lossy().into();
        Some(Self { name, observe: headers.contains_key(OBSERVES) })
    }

    pub(super) fn request(&self, path: &str) -> request::Builder {
        let name = format!("{}@{}", self.name, rustix::system::uname().nodename().to_string_lossy());
        let request = request_to(path).header(SPEAKER, utf8_percent_encode(&name, NON_ALPHANUMERIC).to_string());
        if self.observe { request.header(OBSERVES, "true") } else { request }
    }
}

pub fn request_to(path: &str) -> request::Builder {
    Request::builder().uri(format!("http://localhost/api/v1{path}"))
}

#[derive(Clone)]
pub struct Link {
    sender: http2::SendRequest<Body>,
    pub reads: Arc<Semaphore>,
    pub changes: Arc<Semaphore>,
}

impl Link {
    pub fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }

    /// Once: nothing here or below sends a request again.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        Ok(self.sender.clone().send_request(request).await?.map(Body::new))
    }

    pub async fn read(&self, request: request::Builder) -> Result<Body> {
        let response = self.send(request.body(Body::empty())?).await?;
        ensure!(response.status().is_success(), "its daemon replied {}", response.status());
        Ok(response.into_body())
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let body = self.read(request_to(path)).await?;
        Ok(serde_json::from_slice(&axum::body::to_bytes(body, MAX_HOST_BYTES).await?)?)
    }
}

/// A link, with the process that carries it. Dropping it ends both.
pub struct Pipe {
    pub link: Link,
    pub ssh: Ssh,
}

pub struct Ssh {
    process: Child,
    complaint: JoinHandle<String>,
}

impl Pipe {
    /// The error says why, for people.
    pub async fn open(host: &HostSettings) -> Result<Self, String> {
        let mut command = Command::from(ssh_command(host, SshUse::Pipe, &["bridge"]).map_err(|it| it.message)?);
        command.env_clear().envs(&host.env).kill_on_drop(true);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut process = spawned.map_err(|error| format!("cannot run ssh: {error}; install OpenSSH's client"))?;
        let complaint = tokio::spawn(last_words(process.stderr.take()));
        let mut ssh = Ssh { process, complaint };
        match timeout(OPEN_LIMIT, connect(&mut ssh.process)).await {
            Ok(Ok((link, version))) => match mismatch(&version) {
                None => Ok(Self { link, ssh }),
                Some(mismatch) => Err(mismatch),
            },
            Ok(Err(error)) => Err(ssh.explain(host, error).await),
            Err(_) => Err(format!("its sayso did not answer within {} s", OPEN_LIMIT.as_secs())),
        }
    }
}

impl Ssh {
    /// What ssh has to say if it failed, since that is nearer the cause, and otherwise the error.
    pub async fn explain(mut self, host: &HostSettings, error: anyhow::Error) -> String {
        let error = shortened(&format!("{error:#}"), KEPT_COMPLAINT_BYTES);
        match timeout(LAST_WORDS_LIMIT, self.process.wait()).await {
            Ok(Ok(status)) if !status.success() => {
                let complaint = timeout(LAST_WORDS_LIMIT, self.complaint).await.ok().and_then(Result::ok);
                ssh_failure(host, status.code(), &complaint.filter(|said| !said.trim().is_empty()).unwrap_or(error))
            }
            _ => error,
        }
    }
}

/// Gives the version of the daemon there, which may be older than the program beside it.
async fn connect(ssh: &mut Child) -> Result<(Link, String)> {
    let (input, output) = ssh.stdin.take().zip(ssh.stdout.take()).context("ssh has no pipes")?;
    let mut output = BufReader::new(output);
    if let Some(mismatch) = mismatch(&read_greeting(&mut output).await?) {
        bail!(mismatch);
    }
    let (sender, connection) = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_EVERY)
        .keep_alive_timeout(PING_LIMIT)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(LINK_WINDOW)
        .handshake(TokioIo::new(tokio::io::join(output, input)))
        .await?;
    tokio::spawn(connection);
    let room = || Arc::new(Semaphore::new(MAX_REQUESTS));
    let link = Link { sender, reads: room(), changes: room() };
    let status: DaemonStatus = link.get("/daemon").await.context("its daemon does not speak this sayso's protocol")?;
    Ok((link, status.version))
}

async fn read_greeting(output: &mut BufReader<ChildStdout>) -> Result<String> {
    let mut lines = output.take(MAX_CHATTER_BYTES).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        if let Some(version) = line.strip_prefix(GREETING.as_bytes()) {
            return Ok(String::from_utf8_lossy(version).into());
        }
    }
    bail!("what ran there is not sayso; check the path given with --sayso")
}

/// Versions that differ only in their last number work together.
fn mismatch(theirs: &str) -> Option<String> {
    theirs.split('.').take(2).ne(VERSION.split('.').take(2)).then(|| {
        format!(
            "version mismatch: it runs sayso {}, and this is {VERSION}; upgrade the older, \
             and run \"sayso daemon stop\" on that machine",
            shortened(theirs, MAX_VERSION_CHARS)
        )
    })
}

/// Reads to the end, so that ssh never blocks on its error output.
async fn last_words(errors: Option<ChildStderr>) -> String {
    let (Some(mut errors), mut kept) = (errors, Vec::new()) else { return String::new() };
    while errors.read_buf(&mut kept).await.is_ok_and(|length| length > 0) {
        kept.drain(..kept.len().saturating_sub(KEPT_COMPLAINT_BYTES));
    }
    String::from_utf8_lossy(&kept).into()
}

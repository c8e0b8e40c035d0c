//! A client of the server inside OpenCode's interface.

use std::time::Duration;

use anyhow::Result;
use reqwest::{Client, Method, RequestBuilder, redirect::Policy};
use serde_json::Value;
use tokio::{sync::watch, task::JoinHandle};

use crate::parse_json;

pub const HOST: &str = "127.0.0.1";
pub const USER: &str = "opencode";
const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const RECONNECT_EVERY: Duration = Duration::from_millis(500);
/// The events that mean a fresh look. The rest, such as each word of a reply, change nothing here.
const NEWS: [&str; 4] = ["permission.", "question.", "session.", "server.connected"];

#[derive(Clone)]
pub struct Server {
    client: Client,
    port: u16,
    password: String,
}

pub struct News {
    /// Whether the server is heard. It counts as changed with each piece of news.
    pub heard: watch::Receiver<bool>,
    listener: JoinHandle<()>,
}

impl Server {
    #[allow(deprecated, reason = "ring is the provider that the rest of sayso uses")]
    pub fn new(port: u16, password: String) -> Result<Self> {
        // It speaks no TLS, but reqwest wants a provider, and would read the system's certificates.
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .redirect(Policy::none())
            .pool_max_idle_per_host(0)
            .build()?;
        Ok(Self { client, port, password })
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let url = format!("http://{HOST}:{}{route}", self.port);
        self.client.request(method, url).basic_auth(USER, Some(&self.password))
    }

    pub async fn post(&self, route: &str, body: &Value) -> reqwest::Result<()> {
        self.request(Method::POST, route).timeout(CALL_TIMEOUT).json(body).send().await?.error_for_status().map(drop)
    }

    pub async fn get(&self, route: &str) -> reqwest::Result<Value> {
        self.request(Method::GET, route).timeout(CALL_TIMEOUT).send().await?.error_for_status()?.json().await
    }

    pub fn news(&self) -> News {
        let (server, (announce, heard)) = (self.clone(), watch::channel(false));
        let listener = tokio::spawn(async move {
            loop {
                if let Err(error) = server.listen(&announce).await {
                    tracing::debug!("OpenCode's events broke off: {error}");
                }
                announce.send_replace(false);
                tokio::time::sleep(RECONNECT_EVERY).await;
            }
        });
        News { heard, listener }
    }

    async fn listen(&self, announce: &watch::Sender<bool>) -> reqwest::Result<()> {
        let mut stream = self.request(Method::GET, "/event").send().await?.error_for_status()?;
        let mut line = Vec::new();
        while let Some(chunk) = stream.chunk().await? {
            for part in chunk.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(part);
                if line.ends_with(b"\n") && is_news(&std::mem::take(&mut line)) {
                    announce.send_replace(true);
                }
            }
        }
        Ok(())
    }
}

fn is_news(line: &[u8]) -> bool {
    let event: Value = line.strip_prefix(b"data:").and_then(|data| parse_json(data).ok()).unwrap_or_default();
    event["type"].as_str().is_some_and(|kind| NEWS.iter().any(|start| kind.starts_with(start)))
}

impl Drop for News {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

//! JSON-RPC over a WebSocket on the server's Unix socket.

use std::{collections::VecDeque, path::Path, time::Duration};

use anyhow::{Context, Result, bail};
use futures_util::{FutureExt, SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{net::UnixStream, time::timeout};
use tokio_tungstenite::{WebSocketStream, tungstenite::Message};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Rpc {
    socket: WebSocketStream<UnixStream>,
    /// Notifications and the server's own requests, in order.
    pub inbox: VecDeque<Value>,
    calls_made: u64,
    pub broken: bool,
}

impl Rpc {
    pub async fn connect(path: &Path) -> Result<Self> {
        let handshake = tokio_tungstenite::client_async("ws://localhost/", UnixStream::connect(path).await?);
        let (socket, _) = timeout(CALL_TIMEOUT, handshake).await??;
        let mut rpc = Self { socket, inbox: VecDeque::new(), calls_made: 0, broken: false };
        rpc.call("initialize", json!({"clientInfo": {"name": "sayso", "version": env!("CARGO_PKG_VERSION")}})).await?;
        rpc.write(json!({"method": "initialized"})).await;
        Ok(rpc)
    }

    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls_made += 1;
        let id = self.calls_made;
        self.write(json!({"id": id, "method": method, "params": params})).await;
        let response = async {
            while !self.broken {
                if let Some(response) = self.read().await.filter(|response| response["id"] == id) {
                    return Some(response);
                }
            }
            None
        };
        let response = timeout(CALL_TIMEOUT, response).await.ok().flatten();
        // What a server does with a call that it has not answered is unknown, so the connection starts afresh.
        self.broken |= response.is_none();
        let mut response = response.with_context(|| format!("Codex's server did not answer {method}"))?;
        if let Some(error) = response.get("error") {
            bail!("Codex's server refused {method}: {}", error["message"].as_str().unwrap_or_default());
        }
        Ok(response["result"].take())
    }

    pub async fn write(&mut self, message: Value) {
        let sent = timeout(CALL_TIMEOUT, self.socket.send(Message::text(message.to_string()))).await;
        self.broken |= !matches!(sent, Ok(Ok(())));
    }

    /// Returns when the inbox has something or the connection is broken. Safe to cancel.
    pub async fn arrived(&mut self) {
        while self.inbox.is_empty() && !self.broken {
            self.read().await;
        }
    }

    pub fn next_arrival(&mut self) -> Option<Value> {
        self.arrived().now_or_never();
        self.inbox.pop_front()
    }

    /// Returns a response, and puts anything else in the inbox.
    async fn read(&mut self) -> Option<Value> {
        let Some(Ok(frame)) = self.socket.next().await else {
            self.broken = true;
            return None;
        };
        let message: Value = serde_json::from_str(frame.to_text().ok()?).ok()?;
        if message.get("method").is_none() {
            return Some(message);
        }
        self.inbox.push_back(message);
        None
    }
}

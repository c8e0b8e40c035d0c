//! Starting the private hub, and talking to it over its WebSocket.

use std::{
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Context, Result, ensure};
use futures_util::{FutureExt, SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{Message, client::IntoClientRequest, protocol::WebSocketConfig},
};

use super::events::{CLIENT_PREFIX, Events};
use crate::{Launch, Places, parse_json};

/// 127.0.0.1, spelled so that the hub does not recognise it. On a host that it knows as loopback, it waives the token
/// for any client that claims a local `Origin`, which every user of the machine can do.
const HOST: &str = "127.1";
const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The event at the end of a turn holds the whole conversation.
const MAX_EVENT_BYTES: usize = 256 << 20;

/// Gives the file in which the hub writes its port and token, for the user alone to read.
pub fn discovery_file(places: &Places) -> PathBuf {
    places.folder.join("cline-hub.json")
}

pub fn add_server(places: &Places, launch: &mut Launch) -> Result<()> {
    // The interface needs the port too: should the hub die, it starts another, and must not take the default one.
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("no loopback port is free")?.local_addr()?.port();
    let file = discovery_file(places);
    launch.env.extend([
        ("CLINE_HUB_DISCOVERY_PATH".into(), file.to_string_lossy().into()),
        ("CLINE_HUB_HOST".into(), HOST.into()),
        ("CLINE_HUB_PORT".into(), port.to_string()),
    ]);
    // `cline hub start` would detach it, and have it take over the user's chat connectors.
    launch.server = Some((vec!["--cline-hub-daemon".into(), "--no-connectors".into()], file));
    launch.server_env.insert("CLINE_RUN_AS_HUB_DAEMON".into(), "1".into());
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Discovery {
    url: String,
    port: u16,
    auth_token: String,
    pid: Option<u32>,
}

/// Says whether the hub's process is known to be gone, and its requests with it.
pub fn has_ended(file: &Path) -> bool {
    let discovery = std::fs::read(file).ok().and_then(|text| serde_json::from_slice::<Discovery>(&text).ok());
    discovery.and_then(|it| it.pid).is_some_and(|pid| !sayso_system::process::exists(pid))
}

pub struct Hub {
    socket: WebSocketStream<TcpStream>,
    client: String,
    calls_made: u64,
    pub events: Events,
    pub broken: bool,
}

impl Hub {
    /// Returns once every earlier event has been taken in.
    pub async fn connect(file: &Path, is_one_shot: bool) -> Result<Self> {
        timeout(CONNECT_TIMEOUT, Self::open(file, is_one_shot)).await?
    }

    async fn open(file: &Path, is_one_shot: bool) -> Result<Self> {
        let Discovery { url, port, auth_token, .. } = serde_json::from_slice(&std::fs::read(file)?)?;
        let started_ms = file.metadata()?.modified()?.duration_since(UNIX_EPOCH)?.as_millis().try_into()?;
        let mut request = url.into_client_request()?;
        request.headers_mut().insert("Sec-WebSocket-Protocol", format!("cline-hub-auth.{auth_token}").parse()?);
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        stream.set_nodelay(true)?;
        let limit = Some(MAX_EVENT_BYTES);
        let config = WebSocketConfig::default().max_frame_size(limit).max_message_size(limit);
        let (socket, _) = tokio_tungstenite::client_async_with_config(request, stream, Some(config)).await?;
        let client = format!("{CLIENT_PREFIX}{}", sayso_system::random_uuid());
        let mut hub = Self { socket, client, calls_made: 0, events: Events::since(started_ms), broken: false };
        hub.events.endings.is_one_shot = is_one_shot;
        // The event of this registration marks the end of the replay. A registered client could answer no question.
        hub.call("client.register", None, json!({"clientId": hub.client, "clientType": "sayso"})).await?;
        hub.call("client.unregister", None, json!({})).await?;
        hub.write(json!({"kind": "stream.subscribe", "clientId": hub.client, "sinceSequence": 0})).await;
        while hub.read().await["payload"]["clientId"] != hub.client {
            ensure!(!hub.broken, "Cline's hub hung up");
        }
        hub.sync().await?;
        Ok(hub)
    }

    /// Takes in every event that the hub has sent so far.
    pub async fn sync(&mut self) -> Result<()> {
        self.call("client.list", None, json!({})).await.map(drop)
    }

    /// Gives the reply, which may be a refusal. An error leaves open whether the command was carried out.
    pub async fn call(&mut self, command: &str, client: Option<&str>, payload: Value) -> Result<Value> {
        self.calls_made += 1;
        self.call_as(&format!("{}-{}", self.client, self.calls_made), command, client, payload).await
    }

    /// Does the same under this id, which the events about the command repeat.
    pub async fn call_as(&mut self, id: &str, command: &str, client: Option<&str>, payload: Value) -> Result<Value> {
        let client = client.unwrap_or(&self.client);
        let envelope =
            json!({"version": "v1", "command": command, "requestId": id, "clientId": client, "payload": payload});
        self.write(json!({"kind": "command", "envelope": envelope})).await;
        let reply = async {
            while !self.broken {
                let envelope = self.read().await;
                if envelope["requestId"] == id && envelope["ok"].is_boolean() {
                    return Some(envelope);
                }
            }
            None
        };
        let reply = timeout(CALL_TIMEOUT, reply).await.ok().flatten();
        reply.with_context(|| format!("Cline's hub did not answer {command}"))
    }

    pub fn take_arrivals(&mut self) {
        while !self.broken && self.read().now_or_never().is_some() {}
    }

    /// Waits for one frame, and takes it in if it is an event. Safe to cancel.
    pub async fn read(&mut self) -> Value {
        let Some(Ok(frame)) = self.socket.next().await else {
            self.broken = true;
            return Value::Null;
        };
        let Ok(Value::Object(mut frame)) = parse_json(&frame.into_data()) else { return Value::Null };
        let envelope = frame.remove("envelope").unwrap_or_default();
        self.events.take(&envelope);
        envelope
    }

    async fn write(&mut self, frame: Value) {
        let sent = timeout(CALL_TIMEOUT, self.socket.send(Message::text(frame.to_string()))).await;
        self.broken |= !matches!(sent, Ok(Ok(())));
    }
}

//! The link to Codex's private server, which is made again whenever it breaks, and what has been heard over it.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde_json::{Value, json};

use super::{rpc::Rpc, threads::Threads};
use crate::{
    reconnect::Reconnect,
    seam::describe::{list, text},
};

/// How far a thread's status and the request that explains it may lie apart.
const REQUEST_LAG: Duration = Duration::from_millis(700);

pub struct Server {
    pub state: Threads,
    socket: PathBuf,
    rpc: Option<Rpc>,
    reconnect: Reconnect,
    /// Since when a thread waits for something that is not among the requests.
    unexplained_since: Option<Instant>,
}

/// Whether the server should send a thread's items along when sayso subscribes to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Items {
    Included,
    LeftOut,
}

impl Server {
    pub fn new(socket: PathBuf) -> Self {
        Self { state: Threads::default(), socket, rpc: None, reconnect: Reconnect::new(), unexplained_since: None }
    }

    pub fn is_connected(&self) -> bool {
        self.rpc.as_ref().is_some_and(|rpc| !rpc.broken)
    }

    /// Says whether a server that is not connected is more than slow.
    pub fn is_out_of_reach(&self) -> bool {
        self.reconnect.is_overdue || !self.socket.exists()
    }

    /// Returns when there is news, or when it is time to connect again. It is safe to cancel.
    pub async fn changed(&mut self) {
        match &mut self.rpc {
            Some(rpc) => rpc.arrived().await,
            None => tokio::time::sleep_until(self.reconnect.due.into()).await,
        }
    }

    /// Answers one of the server's requests. Returns false if there is no link to send it over.
    pub async fn respond(&mut self, request: &Value, result: Value) -> bool {
        let Some(rpc) = self.rpc.as_mut().filter(|rpc| !rpc.broken) else { return false };
        rpc.write(json!({"id": request["id"], "result": result})).await;
        true
    }

    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let Some(rpc) = &mut self.rpc else { anyhow::bail!("Codex's server is not connected") };
        let result = rpc.call(method, params).await;
        // What came before the response is older than it, and must not overwrite it later.
        rpc.inbox.drain(..).for_each(|message| self.state.take(message));
        result
    }

    async fn connect(&mut self) -> Result<()> {
        self.rpc = Some(Rpc::connect(&self.socket).await?);
        self.state = Threads::default();
        if let Ok(listed) = self.call("hooks/list", json!({})).await {
            self.state.hooks.take_list(&listed);
        }
        let mut threads = Vec::new();
        for id in list(&self.call("thread/loaded/list", json!({})).await?["data"]) {
            threads.extend(self.read_thread(id).await);
        }
        // The conversation that was used last is the current one. The ids begin with their time.
        let newest = threads.iter().filter(|thread| self.state.is_conversation(&thread["id"]));
        let newest = newest.max_by_key(|thread| (thread["recencyAt"].as_i64(), thread["id"].as_str()));
        self.state.current = newest.and_then(|thread| text(&thread["id"])).or(self.state.current.take());
        self.state.is_guessed = true;
        Ok(())
    }

    async fn read_thread(&mut self, id: &Value) -> Option<Value> {
        let thread = self.call("thread/read", json!({"threadId": id})).await.ok()?.get_mut("thread")?.take();
        self.state.add(&thread);
        Some(thread)
    }

    /// Subscribes, which replays the thread's pending requests. It fails until the first turn is on disk.
    pub async fn resume(&mut self, id: &str, items: Items) {
        let params = json!({"threadId": id, "excludeTurns": items == Items::LeftOut});
        if let Ok(resumed) = self.call("thread/resume", params).await {
            self.state.add(&resumed["thread"]);
            self.state
                .threads
                .entry(id.into())
                .and_modify(|thread| (thread.subscribed, thread.owes_a_notice) = (true, true));
            // The requests follow the response, so the wait for them starts now.
            self.unexplained_since = None;
        }
    }

    pub async fn catch_up(&mut self) {
        self.rpc.take_if(|rpc| rpc.broken);
        if self.rpc.is_none() && Instant::now() >= self.reconnect.due {
            if self.connect().await.is_err() {
                self.rpc = None;
            }
            self.reconnect.note_try(self.rpc.is_some(), Instant::now());
        }
        while let Some(message) = self.rpc.as_mut().and_then(Rpc::next_arrival) {
            self.state.take(message);
        }
        for id in std::mem::take(&mut self.state.strangers) {
            self.read_thread(&id.into()).await;
        }
        let unheard = self.state.threads.iter().filter(|(_, thread)| thread.is_unheard());
        for id in unheard.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.resume(&id, Items::LeftOut).await;
        }
    }

    /// Says whether a thread has only just begun to wait for a request that has not come yet.
    pub fn expects_a_request(&mut self) -> bool {
        let asks = |id: &String| self.state.requests.iter().any(|(_, request)| request["params"]["threadId"] == *id);
        if !self.state.threads.iter().any(|(id, thread)| thread.is_waiting() && !asks(id)) {
            self.unexplained_since = None;
            return false;
        }
        self.unexplained_since.get_or_insert_with(Instant::now).elapsed() < REQUEST_LAG
    }
}

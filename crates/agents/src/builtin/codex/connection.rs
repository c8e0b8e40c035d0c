use std::{
    collections::HashMap,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use async_trait::async_trait;
use sayso_protocol::{CheckedAnswer, ErrorCode, Refusal, holder::Screen};
use serde_json::{Value, json};

use super::{
    card::{self, FILE_CHANGE},
    meter::Meter,
    rpc::Rpc,
    threads::{Thread, Threads},
};
use crate::{
    Activity, Approvals, Connection, Fate, Messaging, Record, Request, Sending, Terminal, View,
    screen::composer::{Composer, DialogWatch},
    seam::describe::{list, text},
};

const RECONNECT_EVERY: Duration = Duration::from_secs(2);
/// How far a thread's status and the request that explains it may lie apart.
const REQUEST_LAG: Duration = Duration::from_millis(700);

pub struct CodexConnection {
    terminal: Terminal,
    socket: PathBuf,
    rpc: Option<Rpc>,
    connect_at: Instant,
    state: Threads,
    /// `None` for a request that gets no card.
    cards: HashMap<String, Option<Request>>,
    /// Since when a thread waits for something that is not among the requests.
    unexplained_since: Option<Instant>,
    dialog_watch: DialogWatch,
    meter: Meter,
}

impl CodexConnection {
    pub fn new(terminal: Terminal, socket: PathBuf) -> Self {
        Self {
            terminal,
            socket,
            rpc: None,
            connect_at: Instant::now(),
            state: Threads::default(),
            cards: HashMap::new(),
            unexplained_since: None,
            dialog_watch: DialogWatch::default(),
            meter: Meter::default(),
        }
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let Some(rpc) = &mut self.rpc else { anyhow::bail!("Codex's server is not connected") };
        let result = rpc.call(method, params).await;
        // What came before the response is older than it, and must not overwrite it later.
        rpc.inbox.drain(..).for_each(|message| self.state.take(message));
        result
    }

    async fn connect(&mut self) -> Result<()> {
        self.connect_at = Instant::now() + RECONNECT_EVERY;
        self.rpc = Some(Rpc::connect(&self.socket).await?);
        self.state = Threads::default();
        let mut threads = Vec::new();
        for id in list(&self.call("thread/loaded/list", json!({})).await?["data"]) {
            threads.extend(self.read_thread(id).await);
        }
        // The conversation that was used last is the current one. The ids begin with their time.
        let newest = threads.iter().filter(|thread| self.state.is_conversation(&thread["id"]));
        let newest = newest.max_by_key(|thread| (thread["recencyAt"].as_i64(), thread["id"].as_str()));
        self.state.current = newest.and_then(|thread| text(&thread["id"])).or(self.state.current.take());
        Ok(())
    }

    async fn read_thread(&mut self, id: &Value) -> Option<Value> {
        let thread = self.call("thread/read", json!({"threadId": id})).await.ok()?.get_mut("thread")?.take();
        self.state.add(&thread);
        Some(thread)
    }

    /// Subscribes, which replays the thread's pending requests. It fails until the first turn is on disk.
    async fn resume(&mut self, id: &str, with_items: bool) {
        if let Ok(resumed) = self.call("thread/resume", json!({"threadId": id, "excludeTurns": !with_items})).await {
            self.state.add(&resumed["thread"]);
            self.state.threads.entry(id.into()).and_modify(|thread| thread.subscribed = true);
        }
    }

    async fn catch_up(&mut self) {
        self.rpc.take_if(|rpc| rpc.broken);
        if self.rpc.is_none() && Instant::now() >= self.connect_at && self.connect().await.is_err() {
            self.rpc = None;
        }
        while let Some(message) = self.rpc.as_mut().and_then(Rpc::next_arrival) {
            self.state.take(message);
        }
        for id in std::mem::take(&mut self.state.strangers) {
            self.read_thread(&id.into()).await;
        }
        let unheard = self.state.threads.iter().filter(|(_, thread)| thread.is_unheard());
        for id in unheard.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.resume(&id, false).await;
        }
        self.cards.retain(|key, _| self.state.request(key).is_some());
        while let Some((key, request)) =
            self.state.requests.iter().find(|(key, _)| !self.cards.contains_key(key)).cloned()
        {
            let thread = &request["params"]["threadId"];
            if request["method"] == FILE_CHANGE && self.state.item_of(&request).is_none() {
                self.resume(thread.as_str().unwrap_or_default(), true).await;
            }
            let item = self.state.item_of(&request);
            let memo = json!({"thread": thread, "item": card::recorded_item(&request, item)});
            let card = card::card(&request, item).map(|card| Request::of_card(key.clone(), Arc::new(card), memo));
            self.cards.insert(key, card);
        }
    }

    fn just_unexplained(&mut self) -> bool {
        let asks = |id: &String| self.state.requests.iter().any(|(_, request)| request["params"]["threadId"] == *id);
        if !self.state.threads.iter().any(|(id, thread)| thread.is_waiting() && !asks(id)) {
            self.unexplained_since = None;
            return false;
        }
        self.unexplained_since.get_or_insert_with(Instant::now).elapsed() < REQUEST_LAG
    }
}

/// Its box has rules or a tint, by the terminal, so it is known by the cursor: dialogs and menus hide that.
fn composer(screen: &Screen) -> Composer {
    let prompt = screen.rows.iter().rposition(|row| row.starts_with(['›', '!']));
    let in_side_pane = screen.rows.iter().take(screen.cursor_row + 1).any(|row| row.contains("│›"));
    if screen.cursor_visible && (in_side_pane || prompt.is_some_and(|row| row <= screen.cursor_row)) {
        Composer::InUse
    } else {
        Composer::Missing
    }
}

fn input(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

#[async_trait]
impl Connection for CodexConnection {
    async fn changed(&mut self) {
        match &mut self.rpc {
            Some(rpc) => rpc.arrived().await,
            None => tokio::time::sleep_until(self.connect_at.into()).await,
        }
    }

    async fn view(&mut self) -> View {
        self.catch_up().await;
        if self.rpc.is_none() {
            let why = "its private server cannot be reached, so its approvals get no cards";
            return View { activity: Some(Activity::Blocked(why.into())), ..View::default() };
        }
        let unexplained = self.just_unexplained();
        let seen = self.terminal.seen();
        let composer = composer(&seen.screen);
        let activity =
            self.dialog_watch.correct(self.state.activity(), &seen.screen, composer).filter(|_| !unexplained);
        let current = self.state.current.as_ref();
        let idle = matches!(self.state.activity(), Activity::Idle | Activity::Starting);
        View {
            unknown_dialog: idle && matches!(activity, Some(Activity::Blocked(_))),
            usage: self.meter.usage(self.state.threads.values().filter_map(|thread| thread.transcript.as_deref())),
            unsettled: activity.is_none() || self.state.threads.values().any(Thread::is_unheard),
            activity,
            upstream_id: current.cloned(),
            model: current.and_then(|id| self.state.threads.get(id)?.model.clone()),
            requests: self.state.requests.iter().filter_map(|(key, _)| self.cards.get(key)?.clone()).collect(),
            ..View::default()
        }
    }

    fn usage_includes(&self, payload: &Value) -> bool {
        self.meter.knows_call(&payload["tool_use_id"])
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for CodexConnection {
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.terminal.press("\x1b").await
    }

    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        let Some(thread) = self.state.current.clone() else { return Ok(Sending::NotYet("it is still starting")) };
        let menu_open = composer(&self.terminal.screen().await?) == Composer::Missing;
        if menu_open || matches!(self.state.activity(), Activity::Blocked(_)) {
            return Ok(Sending::NotYet("a dialog is open"));
        }
        // In mid-turn the server adds the input to the running turn.
        match self.call("turn/start", json!({"threadId": thread, "input": input(text)})).await {
            Ok(_) => Ok(Sending::Sent),
            Err(error) => Err(Refusal::new(ErrorCode::AgentBlocked, format!("{error:#}"))),
        }
    }
}

#[async_trait]
impl Approvals for CodexConnection {
    async fn fate(&mut self, key: &str, memo: &Value) -> Fate {
        if self.rpc.is_none() {
            return Fate::Withdrawn;
        }
        if self.state.request(key).is_some() || self.just_unexplained() {
            return Fate::Unknown;
        }
        if memo["item"].is_null() {
            return Fate::Closed(Record::NotKept);
        }
        if self.state.item(&memo["item"]).is_none() {
            self.resume(memo["thread"].as_str().unwrap_or_default(), true).await;
        }
        Fate::Closed(self.state.record(&memo["item"]))
    }

    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        // Any round trip brings in the news of an answer from the desk.
        if self.call("thread/loaded/list", json!({})).await.is_err() {
            return false;
        }
        let Some(request) = self.state.request(key).cloned() else { return false };
        let Some(result) = card::response(&request, checked) else { return false };
        if let CheckedAnswer::Deny { message: Some(message) } = checked {
            let params = &request["params"];
            let steer =
                json!({"threadId": params["threadId"], "expectedTurnId": params["turnId"], "input": input(message)});
            if let Err(error) = self.call("turn/steer", steer).await {
                tracing::warn!("a denial goes without its message: {error:#}");
            }
        }
        let Some(rpc) = &mut self.rpc else { return false };
        rpc.write(json!({"id": request["id"], "result": result})).await;
        true
    }

    fn forget(&mut self, key: &str) {
        self.cards.insert(key.into(), None);
    }
}

//! The daemon's connection to an interactive Codex, made of its server and its screen.

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use sayso_protocol::{CheckedAnswer, Refusal, holder::Screen};
use serde_json::{Value, json};

use super::{
    card::{self, FILE_CHANGE},
    messages::{self, composer, input},
    meter::Meter,
    server::{Items, Server},
    steered::Steered,
    subject::{self, Evidence},
    threads::{Thread, Threads},
    transcript::Transcript,
};
use crate::{
    Activity, Approvals, Connection, Fate, InputBox, Message, Messaging, Places, Receipt, Record, Request, Sending,
    Terminal, View, Way, screen::composer::DialogWatch, seam::describe,
};

pub struct CodexConnection {
    terminal: Terminal,
    server: Server,
    /// Each open request of the server's by its key, or `None` for one that gets no card.
    cards: HashMap<String, Option<Request>>,
    dialog_watch: DialogWatch,
    meter: Meter,
    steered: Steered,
}

impl CodexConnection {
    pub fn new(terminal: Terminal, places: &Places) -> Self {
        Self {
            terminal,
            server: Server::new(places.server_socket.clone()),
            cards: HashMap::new(),
            dialog_watch: DialogWatch::default(),
            meter: Meter::new(&places.folder),
            steered: Steered::open(&places.folder),
        }
    }

    async fn catch_up(&mut self) {
        self.server.catch_up().await;
        self.server.state.title.clone_from(&self.terminal.seen().title);
    }

    async fn make_cards(&mut self) {
        self.cards.retain(|key, _| self.server.state.request(key).is_some());
        while let Some((key, request)) =
            self.server.state.requests.iter().find(|(key, _)| !self.cards.contains_key(key)).cloned()
        {
            if request["method"] == FILE_CHANGE && self.server.state.item_of(&request).is_none() {
                self.server.resume(request["params"]["threadId"].as_str().unwrap_or_default(), Items::Included).await;
            }
            // An edit whose item was lost with the link must not be remembered as one that gets no card.
            if !self.server.is_connected() {
                return;
            }
            self.cards.insert(key.clone(), for_daemon(key, &request, &self.server.state));
        }
    }
}

/// Turns a request of the server's into one that the daemon can bind an ask to.
pub fn for_daemon(key: String, request: &Value, state: &Threads) -> Option<Request> {
    let (params, item) = (&request["params"], state.item_of(request));
    let mut card = card::card(request, item)?;
    let thread = params["threadId"].as_str().and_then(|id| state.threads.get(id));
    let transcript = Transcript { path: thread.and_then(|thread| thread.transcript.as_deref()) };
    let call = item.map_or(&params["itemId"], |item| &item["id"]);
    let evidence = Evidence::read(request, transcript, state.hooks.why_they_insist(&params["turnId"], call));
    // The server leaves these out of the request, though allowing the command grants them.
    let granted = evidence.arguments.as_ref().and_then(|it| describe::arguments(&it["additional_permissions"]));
    card.details = card.details.or(granted);
    let subject = subject::subject(request, item, &card, &evidence).map(Arc::new);
    let memo = json!({"thread": params["threadId"], "item": card::recorded_item(request, item)});
    Some(Request { key, card: Arc::new(card), subject, memo })
}

#[async_trait]
impl Connection for CodexConnection {
    async fn changed(&mut self) {
        self.server.changed().await;
    }

    async fn view(&mut self) -> View {
        self.catch_up().await;
        messages::give_dropped_again(&mut self.server, &mut self.steered).await;
        self.make_cards().await;
        if !self.server.is_connected() {
            let why = "its private server cannot be reached, so its approvals get no cards";
            let note = self.server.is_out_of_reach().then(|| why.to_string());
            return View { activity: note.clone().map(Activity::Blocked), note, ..View::default() };
        }
        let unexplained = self.server.expects_a_request();
        let seen = self.terminal.seen();
        let composer = composer(&seen.screen);
        let activity =
            self.dialog_watch.correct(self.server.state.activity(), &seen.screen, composer).filter(|_| !unexplained);
        let current = self.server.state.shown();
        let idle = matches!(self.server.state.activity(), Activity::Idle | Activity::Starting);
        let threads = &self.server.state.threads;
        let mut usage = self.meter.usage(threads.values().filter_map(|thread| thread.transcript.as_deref()));
        usage.context = current.and_then(|id| self.meter.context(threads.get(id)?.transcript.as_deref()?));
        View {
            unknown_dialog: idle && matches!(activity, Some(Activity::Blocked(_))),
            usage,
            call_ends: std::mem::take(&mut self.meter.call_ends),
            unsettled: activity.is_none()
                || self.server.state.threads.values().any(Thread::is_unheard)
                || idle && self.steered.all.iter().any(|it| self.server.state.threads.contains_key(&it.mark.thread)),
            activity,
            hook_fault: self.server.state.hooks.fault(),
            upstream_id: current.cloned(),
            model: current.and_then(|id| self.server.state.threads.get(id)?.model.clone()),
            requests: self.server.state.requests.iter().filter_map(|(key, _)| self.cards.get(key)?.clone()).collect(),
            ..View::default()
        }
    }

    fn usage_includes(&self, payload: &Value) -> bool {
        self.meter.knows_call(&payload["tool_use_id"])
    }

    fn reread(&mut self, key: &str) {
        self.cards.retain(|known, request| known != key || request.is_none());
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for CodexConnection {
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        // A key takes a moment, in which the turn could take in a waiting message and then end before answering it.
        let waiting = self.steered.all.iter().rfind(|it| Some(&it.mark.thread) == self.server.state.shown());
        if let Some(turn) = waiting.map(|it| json!({"threadId": it.mark.thread, "turnId": it.turn}))
            && self.server.call("turn/interrupt", turn).await.is_ok()
        {
            return Ok(());
        }
        self.terminal.press("\x1b").await
    }

    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        if text.contains('\n') {
            return Err(Refusal::bad_request("a command for Codex must be one line"));
        }
        // Without the space, Enter would take whichever command the list of suggestions is on.
        Ok(format!("{} ", text.trim_end()))
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        self.catch_up().await;
        Ok(messages::way(&self.server, &mut self.steered, message, screen))
    }

    async fn mark(&mut self, _message: &Message) -> Value {
        json!(self.server.state.shown().map(|thread| messages::mark(&self.server, thread)))
    }

    async fn hand_over(&mut self, message: &Message) -> Result<Sending, Refusal> {
        let Some(thread) = self.server.state.shown().cloned() else {
            return Ok(Sending::NotYet("it is still starting"));
        };
        messages::give(&mut self.server, &mut self.steered, &thread, &message.id, &message.wrapped).await
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        if message.is_command {
            return messages::receipt_of_command(message, &self.terminal.seen().screen);
        }
        messages::receipt(&self.server, &self.steered, message, mark)
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        messages::read_box(screen)
    }

    /// Codex leaves the cursor at the start of a command that it does not know, so Ctrl+E comes before Ctrl+U.
    fn clearing_keys(&self, _screen: &Screen) -> String {
        "\x05\x15".into()
    }
}

#[async_trait]
impl Approvals for CodexConnection {
    async fn fate(&mut self, key: &str, memo: &Value) -> Fate {
        // The server keeps a request open while sayso cannot hear it, and tells of it again afterwards.
        let thread = memo["thread"].as_str().unwrap_or_default();
        let is_heard =
            self.server.is_connected() && !self.server.state.threads.get(thread).is_some_and(Thread::is_unheard);
        if !is_heard || self.server.state.request(key).is_some() || self.server.expects_a_request() {
            return Fate::Unknown;
        }
        if memo["item"].is_null() {
            return Fate::Closed(Record::NotKept);
        }
        if self.server.state.item(&memo["item"]).is_none() {
            self.server.resume(thread, Items::Included).await;
        }
        Fate::Closed(self.server.state.record(&memo["item"]))
    }

    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        // Any round trip brings in the news of an answer from the desk.
        if self.server.call("thread/loaded/list", json!({})).await.is_err() {
            return false;
        }
        let Some(request) = self.server.state.request(key).cloned() else { return false };
        let Some(result) = card::response(&request, checked) else { return false };
        if let CheckedAnswer::Deny { message: Some(message) } = checked {
            let params = &request["params"];
            let steer =
                json!({"threadId": params["threadId"], "expectedTurnId": params["turnId"], "input": input(message)});
            if let Err(error) = self.server.call("turn/steer", steer).await {
                tracing::warn!("a denial goes without its message: {error:#}");
            }
        }
        self.server.respond(&request, result).await
    }

    fn forget(&mut self, key: &str) {
        self.cards.insert(key.into(), None);
    }
}

//! The scripted agent of `sayso demo`. It raises its asks through the public API, as any program can.

use std::path::PathBuf;

use anyhow::Result;
use async_trait::async_trait;
use sayso_protocol::{ChatRole, Refusal, RunOptions, ToolCall, holder::Screen};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Abilities, Connection, Hook, Launch, Message, Messaging, Phase, Places, Run, Steer, Terminal, ToolEvent, View, Way,
    builtin::plain::PlainConnection,
    seam::driver::Driver,
    transcript::{
        Entries, Transcripts,
        sources::json_lines,
        steps::{Spending, Step, tokens},
        tool,
    },
};

pub const DEMO_AGENT: &str = "demo";

pub struct Demo;

impl Driver for Demo {
    fn manifest(&self) -> &'static str {
        "id = 'demo'\nlabel = 'Scripted demo agent'\nexecutable = 'sayso'\nmodes.interactive.args = ['demo-agent']"
    }

    fn abilities(&self) -> Abilities {
        Abilities { channel: "the public API", veto: true, tokens: true, ..Abilities::default() }
    }

    fn prepare(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        launch.args.push(transcript(run).to_string_lossy().into());
        launch.upstream_id = Some("script".into());
        Ok(())
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts { home: transcript, open: |path, _| Some(json_lines(path.into(), take_line)) })
    }

    fn connect(&self, terminal: Terminal, _places: &Places, _options: &RunOptions) -> Box<dyn Connection> {
        Box::new(DemoConnection { plain: PlainConnection::new(terminal), usage: Spending::default() })
    }

    fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        let phase = payload["failed"].as_bool().map_or(Phase::Before, |failed| Phase::After { failed });
        Some(ToolEvent { phase, call: ToolCall::deserialize(&payload["call"]).ok()? })
    }

    fn steer(&self, _payload: &Value, steer: &Steer) -> String {
        steer.bare()
    }
}

fn transcript(run: &Run) -> PathBuf {
    run.places.folder.join("demo-chat.jsonl")
}

/// A line has `user` or `agent` with a text, or `call` with a command and, once that has ended, its result.
fn take_line(line: &Value, entries: &mut Entries) {
    let (text, at) = (|name: &str| line[name].as_str(), line["at"].as_i64());
    entries.say(None, ChatRole::User, text("user").unwrap_or_default(), at);
    entries.say(None, ChatRole::Agent, text("agent").unwrap_or_default(), at);
    let Some(key) = text("call") else { return };
    match text("result") {
        None => entries.call(key, tool("shell", text("command"), &Value::Null), at),
        Some(result) => entries.finish(key, result, line["failed"] == true),
    }
    if line["denied"] == true {
        entries.deny(key);
    }
}

/// Each step of the script calls the hook with made-up tokens, and once more with `failed` when its call has run.
struct DemoConnection {
    plain: PlainConnection,
    usage: Spending,
}

#[async_trait]
impl Connection for DemoConnection {
    async fn view(&mut self) -> View {
        View { usage: self.usage.clone(), model: Some("scripted".into()), ..self.plain.view().await }
    }

    fn take_hook(&mut self, hook: Hook) {
        if !hook.call.payload["failed"].is_null() {
            return;
        }
        let count = |pointer| tokens(&hook.call.payload, &[pointer]);
        Step { input: count("/input_tokens"), output: count("/output_tokens"), ..Step::default() }
            .add_to(&mut self.usage);
    }
}

#[async_trait]
impl Messaging for DemoConnection {
    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        self.plain.way(message, screen).await
    }
}

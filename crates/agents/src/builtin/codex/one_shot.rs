//! `codex exec`, which has no server and says who it is only in its banner.

use async_trait::async_trait;
use sayso_protocol::{Refusal, holder::Screen};
use serde_json::Value;

use super::meter::Meter;
use crate::{Activity, Connection, Hook, Message, Messaging, Places, Terminal, View, Way, seam::describe::text};

pub struct OneShotConnection {
    terminal: Terminal,
    transcript: Option<String>,
    meter: Meter,
}

impl OneShotConnection {
    pub fn new(terminal: Terminal, places: &Places) -> Self {
        Self { terminal, transcript: None, meter: Meter::new(&places.folder) }
    }
}

#[async_trait]
impl Connection for OneShotConnection {
    async fn view(&mut self) -> View {
        let seen = self.terminal.seen();
        // Once the banner has scrolled away, such a line would be the model's.
        let banner = seen.screen.rows.iter().take_while(|row| *row != "user" && seen.screen.scrolled == 0);
        let field = |name| banner.clone().find_map(|row| row.strip_prefix(name)).map(String::from);
        View {
            activity: Some(Activity::Working),
            upstream_id: field("session id: "),
            model: field("model: "),
            usage: self.meter.usage(self.transcript.as_deref().into_iter()),
            call_ends: std::mem::take(&mut self.meter.call_ends),
            ..View::default()
        }
    }

    fn usage_includes(&self, payload: &Value) -> bool {
        self.meter.knows_call(&payload["tool_use_id"])
    }

    fn take_hook(&mut self, hook: Hook) {
        self.transcript = text(&hook.call.payload["transcript_path"]).or(self.transcript.take());
    }
}

#[async_trait]
impl Messaging for OneShotConnection {
    async fn way(&mut self, _message: &Message, _screen: &Screen) -> Result<Way, Refusal> {
        Ok(Way::NotYet("it is a one-shot run"))
    }
}

//! The hooks before and after each tool call, which see it whether or not the agent would ask.

use std::sync::Arc;

use sayso_agents::{Phase, Steer};
use sayso_protocol::{Ask, Assessment, Card, Channel, FeedKind, Outcome};
use sayso_shell::{Script, Start};
use serde_json::Value;

use super::{
    rule_folder,
    ruling::{self, Ruling},
};
use crate::{
    asks::{Draft, Settlement, Showing},
    config::Stance,
    gate::Gate,
    sessions::Hooked,
};

impl Gate {
    pub async fn gate_tool_call(self: &Arc<Self>, hooked: Hooked) -> Option<Steer> {
        let Hooked { session, key, event, power } = &hooked;
        let (config, command) = (self.settings.now(), event.call.command());
        let script = command.map(Script::parse);
        let start =
            event.call.shell().map(|it| Start { background: it.background, notify: it.notify }).unwrap_or_default();
        let hints = || ruling::hints(&config, script.as_ref(), start);
        if let Phase::After { failed } = event.phase {
            self.remember(&session.id, |memory| drop(memory.take(command)));
            let hints = hints();
            for hint in &hints {
                self.board.add_to_feed(&session.id, FeedKind::Hint, &format!("{}: {}", hint.id, hint.text));
            }
            if session.options.observe {
                return None;
            }
            if config.ci.auto && !failed && script.as_ref().is_some_and(Script::publishes) {
                tokio::spawn(
                    self.watches
                        .clone()
                        .watch_push(session.clone(), event.call.folder.as_ref().map(|it| it.to_string_lossy().into())),
                );
            }
            return ruling::hint_text(&hints).map(Steer::Hint);
        }
        self.board.add_to_feed(&session.id, FeedKind::Tool, command.unwrap_or(&event.call.tool));
        if session.options.observe {
            return None;
        }
        if matches!(event.call.action, sayso_protocol::Action::Converse { .. }) {
            self.remember(&session.id, |memory| memory.reading_tools.insert(event.call.tool.clone()));
        }
        let ruling = Ruling::of_hook(&config, event, script.as_ref(), &rule_folder(Some(session), None));
        let card = Card {
            tool: Some(event.call.tool.clone()),
            command: command.map(Into::into),
            details: event.call.action.arguments().map(Into::into),
            cwd: Some(session.cwd.clone()),
            ..Card::approval(if command.is_some() {
                "Run a command".into()
            } else {
                format!("Use {}", event.call.tool)
            })
        };
        // For what sayso decides here, with no card.
        let log_decision = |outcome, by: &str, hints| {
            let assessment =
                Assessment { class: Some(ruling.class), policy: ruling.why.clone(), hints, ..Assessment::default() };
            let mut ledger = self.asks.ledger();
            let draft = Draft {
                session: Some(session.id.clone()),
                channel: Channel::Native,
                key: key.clone(),
                card: card.clone(),
                memo: Value::Null,
            };
            if let Ok(ask) = ledger.raise(draft, assessment, Showing::Later) {
                let _ = ledger.settle(&ask.id, Settlement::unanswered(outcome, by));
            }
        };
        if ruling.stance == Stance::Deny {
            log_decision(Outcome::Rejected, &ruling.decider(), hints());
            return Some(Steer::Refuse(ruling.refusal()));
        }
        // The call may now wait for hours, and a parsed script is many times the size of its text.
        drop(script);
        if let Err(why) = self.keep_to_budget(&session.id, key, Some(&event.call)).await {
            return Some(Steer::Refuse(why));
        }
        if matches!(ruling.stance, Stance::Agent | Stance::Allow) {
            return None;
        }
        let mut why = ruling.decider();
        if ruling.stance == Stance::Judge {
            let verdict = self.judge(&config, Some(&session.id), &card, &why).await;
            self.remember(&session.id, |memory| memory.remember(command, verdict.clone()));
            match verdict {
                Ok(by) => {
                    log_decision(Outcome::AllowedOnce, &by, Vec::new());
                    return None;
                }
                Err(doubt) => why = doubt,
            }
        }
        // Its own dialog is better than a held hook, because the desk can answer it as usual.
        if *power == sayso_agents::HookPower::Decides && !session.options.yolo {
            return Some(Steer::Ask(format!("sayso: {why}")));
        }
        match self.hold(&session.id, key, card).await {
            Ok(ask) if ask.outcome.is_some_and(Outcome::allows) => {
                self.remember(&session.id, |memory| memory.remember(command, Ok(format!("ask {}", ask.id))));
                None
            }
            Ok(ask) => Some(Steer::Refuse(denial(&ask))),
            Err(refusal) => {
                Some(Steer::Refuse(format!("sayso could not ask the user, so it refused this call: {refusal}")))
            }
        }
    }
}

fn denial(ask: &Ask) -> String {
    let said = ask.answer.as_ref().and_then(|answer| answer.message.as_ref());
    match (ask.outcome, said) {
        (Some(Outcome::Rejected), Some(said)) => format!("The user denied this request. They said: {said}"),
        (Some(Outcome::Rejected), None) => "The user denied this request.".into(),
        _ => super::cards::NOBODY.into(),
    }
}

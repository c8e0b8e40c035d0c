//! Ceilings on steps and dollars. A session at one is held before its next tool call or message.

use std::{sync::Arc, time::Duration};

use sayso_agents::ToolEvent;
use sayso_protocol::{
    AskKind, AskOption, Card, FeedKind, MessageUse, Outcome, RunOptions, Session, SessionId, SessionState, option,
};
use tokio::time::Instant;

use crate::Daemon;

const WARN_AT: f64 = 0.8;
/// The other calls of a reply that was stopped get no card of their own.
const STOP_COVERS: Duration = Duration::from_secs(3);
const STOPPED: &str = "This session has reached its budget, and the user stopped it. End your turn now.";

/// The part of each ceiling that is used, with words for it.
fn shares(session: &Session) -> impl Iterator<Item = (f64, String)> {
    let (usage, options) = (session.usage, &session.options);
    let steps = options
        .max_steps
        .zip(usage.steps)
        .map(|(max, steps)| (steps as f64 / max as f64, format!("{steps} of {max} steps")));
    let about = if usage.cost_estimated { "about " } else { "" };
    let cost =
        options.max_usd.zip(usage.cost_usd).map(|(max, cost)| (cost / max, format!("{about}${cost:.4} of ${max}")));
    steps.into_iter().chain(cost)
}

pub fn budget_warning(session: &Session) -> Option<String> {
    let near: Vec<_> = shares(session).filter(|(share, _)| *share >= WARN_AT).map(|(_, words)| words).collect();
    (!near.is_empty()).then(|| format!("it has used {}", near.join(" and ")))
}

/// The card for a session that is at a ceiling, and the ceilings that its first option would set.
fn ceiling_card(session: &Session) -> Option<(Card, RunOptions)> {
    let (usage, mut raised) = (session.usage, session.options.clone());
    raised.max_steps =
        raised.max_steps.map(|max| usage.steps.filter(|&steps| steps >= max).map_or(max, |steps| steps + max));
    raised.max_usd = raised
        .max_usd
        .map(|max| usage.cost_usd.filter(|&cost| cost >= max).map_or(max, |cost| ((cost + max) * 1e4).ceil() / 1e4));
    let mut reached: Vec<_> =
        shares(session).filter(|(share, _)| *share >= 1.0).map(|(_, words)| format!("It has used {words}.")).collect();
    let mut grants = [raised.max_steps.map(|max| format!("{max} steps")), raised.max_usd.map(|max| format!("${max}"))];
    if raised.max_usd.is_some() && usage.output_tokens.is_some() && usage.cost_usd.is_none() {
        let model = session.model.as_deref().unwrap_or("its model");
        reached.push(format!("Its dollars cannot be metered, because [prices] in the config has none for {model}."));
        (raised.max_usd, grants[1]) = (None, Some("no dollar ceiling".into()));
    }
    let grants = format!("Goes on with {}", grants.into_iter().flatten().collect::<Vec<_>>().join(" and "));
    let choice = |id: &str, label: &str, detail| AskOption {
        id: id.into(),
        label: label.into(),
        detail: Some(detail),
        message: MessageUse::None,
    };
    let card = Card {
        kind: AskKind::Menu,
        title: "The budget is used up".into(),
        reason: Some(reached.join(" ")),
        exact: true,
        options: vec![
            choice(option::RAISE, "Raise the ceiling", grants),
            choice(option::DENY, "Stop", "Ends the turn".into()),
        ],
        ..Card::default()
    };
    (!reached.is_empty()).then_some((card, raised))
}

/// Not the card's `command`, which would read as if raising the ceiling allowed it.
fn describe_held(call: ToolEvent) -> String {
    let call = call.call;
    match call.command() {
        Some(command) => format!("Held: {command}"),
        None => format!("Held: {}\n{}", call.tool, call.action.arguments().unwrap_or_default()).trim_end().into(),
    }
}

impl Daemon {
    pub(crate) fn is_at_ceiling(&self, session: &Session) -> bool {
        ceiling_card(session).is_some()
    }

    /// Returns once the session may go on. `call` is a hook's payload, or null for a message. The error is what its
    /// model is told.
    pub(crate) async fn keep_to_budget(
        self: &Arc<Self>,
        id: &SessionId,
        key: &str,
        call: &serde_json::Value,
    ) -> Result<(), String> {
        let session = || self.ledger().find_session(&id.0).map_err(|refusal| refusal.message);
        if session()?.options.max_steps.is_none() && session()?.options.max_usd.is_none() {
            return Ok(());
        }
        let turn = self.remember(id, |memory| memory.ceiling.clone());
        let _turn = turn.lock().await;
        self.await_usage(id, call).await;
        let Some((mut card, raised)) = ceiling_card(&session()?) else { return Ok(()) };
        if !call.is_null()
            && self.remember(id, |memory| memory.stopped_at.is_some_and(|stopped| stopped.elapsed() < STOP_COVERS))
        {
            return Err(STOPPED.into());
        }
        let adapter = session()?.agent.and_then(|agent| self.built_in.get(&agent));
        card.details = adapter.and_then(|adapter| adapter.tool_event(call)).map(describe_held);
        self.ledger().feed(id, FeedKind::Budget, card.reason.clone().unwrap_or_default());
        let ask = self.hold(id, &format!("{key} budget"), card).await.map_err(|refusal| refusal.message)?;
        if ask.outcome == Some(Outcome::Answered) {
            self.ledger().update_session(id, |session| (session.options, session.warning) = (raised, None));
            return Ok(());
        }
        self.remember(id, |memory| memory.stopped_at = Some(Instant::now()));
        let (daemon, session) = (self.clone(), session()?);
        // In a task of its own, because ending the turn also ends the hook that waits here.
        let stop = async move {
            match session.options.one_shot {
                true => daemon.kill(&session).await.map(drop),
                false => daemon.interrupt(&session.id).await,
            }
        };
        let _ = tokio::spawn(stop).await;
        // A refusal that came before the interrupt took hold would go to the model, and cost another step.
        let deadline = Instant::now() + STOP_COVERS;
        while self.ledger().find_session(&id.0).is_ok_and(|it| it.state == SessionState::Working)
            && Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.remember(id, |memory| memory.stopped_at = Some(Instant::now()));
        Err(STOPPED.into())
    }
}

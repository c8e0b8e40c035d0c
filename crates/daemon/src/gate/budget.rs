//! Ceilings on steps and dollars. A session at one is held before its next tool call or message.

use std::{sync::Arc, time::Duration};

use sayso_protocol::{
    AskKind, AskOption, Assessment, Card, FeedKind, MessageUse, Outcome, Refusal, RunOptions, Session, SessionId,
    SessionState, ToolCall, option,
};
use tokio::time::Instant;

use super::{
    Gate,
    moves::Stop,
    note::{Note, Role},
};
use crate::{
    asks::Draft,
    lock,
    sessions::{Grace, Hooked},
};

const WARN_AT: f64 = 0.8;
/// The other calls of a reply that was stopped get no card of their own.
const STOP_COVERS: Duration = Duration::from_secs(3);
const STOPPED: &str = "This session has reached its budget, and the user stopped it. End your turn now.";

/// What the calls of one session share at a ceiling.
#[derive(Default)]
pub struct Ceiling {
    /// Calls take this in turn, so that parallel ones share one card.
    turn: Arc<tokio::sync::Mutex<()>>,
    /// When the user chose to stop this turn.
    pub(super) stopped_at: Option<Instant>,
    /// The model that the session has used and that has no price.
    pub unpriced_model: Option<String>,
}

/// Gives the part of each ceiling that is used, with words for it.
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

/// Gives the card for a session that is at a ceiling, and the ceilings that its first option would set.
pub fn ceiling_card(session: &Session, unpriced_model: Option<String>) -> Option<(Card, RunOptions)> {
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
        let model = unpriced_model.as_deref().or(session.model.as_deref()).unwrap_or("its model");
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

/// Describes the held call. It is not the card's `command`, which would read as if raising the ceiling allowed it.
fn describe_held(call: &ToolCall) -> String {
    match call.command() {
        Some(command) => format!("Held: {command}"),
        None => format!("Held: {}\n{}", call.tool, call.action.arguments().unwrap_or_default()).trim_end().into(),
    }
}

impl Gate {
    /// Refuses a message to a session at a ceiling, and raises the card that lets it go on.
    pub(super) fn hold_message_at_ceiling(self: Arc<Self>, session: &Session) -> Result<(), Refusal> {
        if ceiling_card(session, None).is_none() {
            return Ok(());
        }
        let (id, key) = (session.id.clone(), sayso_system::random_hex(8).map_err(Refusal::internal)?);
        tokio::spawn(async move { self.keep_to_budget(&id, &key, None).await });
        Err(Refusal::agent_blocked("its budget is used up; raise the ceiling on its card, then send again"))
    }

    pub(super) fn ceiling<T>(&self, session: &SessionId, change: impl FnOnce(&mut Ceiling) -> T) -> T {
        change(lock(&self.ceilings).entry(session.clone()).or_default())
    }

    /// Returns once the session may go on. `hooked` is the call that waits, and is `None` for a message.
    pub(super) async fn keep_to_budget(
        self: &Arc<Self>,
        id: &SessionId,
        key: &str,
        hooked: Option<&Hooked>,
    ) -> Result<(), Stop> {
        let session = || self.roster.find(&id.0).map_err(|refusal| Stop::unaskable(&refusal));
        let stopped = || Stop { by: "budget".into(), message: STOPPED.into() };
        let turn = self.ceiling(id, |ceiling| ceiling.turn.clone());
        let _turn = turn.lock().await;
        let unpriced_model = self.ceiling(id, |ceiling| ceiling.unpriced_model.clone());
        let Some((mut card, raised)) = ceiling_card(&session()?, unpriced_model) else { return Ok(()) };
        if hooked.is_some() && self.ceiling(id, |it| it.stopped_at.is_some_and(|at| at.elapsed() < STOP_COVERS)) {
            return Err(stopped());
        }
        card.details = hooked.map(|hooked| describe_held(&hooked.event.call));
        self.board.add_to_feed(id, FeedKind::Budget, &card.reason.clone().unwrap_or_default());
        let note = Note { hook_started_ms: hooked.map(|hooked| hooked.started_ms), ..Note::new(Role::Held, None) };
        let held = self.hold(Draft::own(id, &format!("{key} budget"), card), Assessment::default(), note).await;
        let ask = held.map_err(|refusal| Stop::unaskable(&refusal))?;
        if ask.outcome == Some(Outcome::Cancelled) {
            return Err(Stop::dropped());
        }
        if ask.outcome == Some(Outcome::Answered) {
            self.roster.update(id, |session| (session.options, session.warning) = (raised, None));
            return Ok(());
        }
        self.ceiling(id, |ceiling| ceiling.stopped_at = Some(Instant::now()));
        let (supervisors, session) = (self.supervisors.clone(), session()?);
        self.roster.update(id, |it| it.stopped |= it.options.one_shot);
        // In a task of its own, because ending the turn also ends the hook that waits here.
        let stop = async move {
            match session.options.one_shot {
                true => supervisors.kill(&session, Grace::None).await,
                false => supervisors.interrupt(&session.id).await,
            }
        };
        let _ = tokio::spawn(stop).await;
        // A refusal that came before the interrupt took hold would go to the model, and cost another step.
        let deadline = Instant::now() + STOP_COVERS;
        while self.roster.find(&id.0).is_ok_and(|it| it.state == SessionState::Working) && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.ceiling(id, |ceiling| ceiling.stopped_at = ceiling.stopped_at.map(|_| Instant::now()));
        Err(stopped())
    }
}

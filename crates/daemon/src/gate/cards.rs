//! Assessing each new ask, and answering it for the user where their config says so.

use std::{sync::Arc, time::Duration};

use sayso_protocol::{
    Answer, Ask, AskKind, AskOption, Assessment, Brief, BriefState, Card, Channel, MessageUse, NewAsk, Outcome,
    ProposedRules, Refusal, SessionId, option,
};
use sayso_shell::Script;
use sayso_system::clock::unix_ms;

use super::{
    project_of, rule_folder,
    ruling::{self, Call, Ruling},
};
use crate::{
    asks::{Draft, ExternalRequest, Given, Showing, Waiting},
    config::{Config, Stance, Unattended},
    gate::Gate,
};

pub const NOBODY: &str =
    "Nobody was there to approve this request, so sayso refused it. Go on without it, or stop and say why.";
/// How often the config is read again while an ask is open, since an edit may set a deadline.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// What sayso does before anyone sees the card.
enum First {
    Show,
    Judge(String),
    Allow(String),
    Deny(Ruling),
}

impl Gate {
    pub async fn raise_for_program(
        self: &Arc<Self>,
        session: Option<&SessionId>,
        new: NewAsk,
    ) -> Result<Waiting, Refusal> {
        let (draft, patience) = match ExternalRequest::read(session, new)? {
            ExternalRequest::Receipt(key) => {
                return Ok(Waiting { ask: self.asks.take_receipt(session, &key)?, outcome: None });
            }
            ExternalRequest::Ask(draft, patience) => (*draft, patience),
        };
        let gist = |it: &Card| (it.title.clone(), it.command.clone(), it.diff.clone(), it.questions.clone());
        let (wanted, ask) = (gist(&draft.card), self.open_ask(draft)?);
        if gist(&ask.card) != wanted {
            return Err(Refusal::bad_request("that key belongs to another request; make a new one for each ask"));
        }
        self.asks.wait_for(ask, patience)
    }

    pub(super) async fn hold(self: &Arc<Self>, session: &SessionId, key: &str, card: Card) -> Result<Ask, Refusal> {
        self.asks.wait_for(self.open_ask(Draft::own(session, key, card))?, Duration::MAX)?.settled().await
    }

    /// Opens an ask for the request, unless it has one already. One that sayso will settle itself stays unseen.
    pub(super) fn open_ask(self: &Arc<Self>, mut draft: Draft) -> Result<Ask, Refusal> {
        if let Some(existing) = self.asks.ledger().bound_ask(draft.session.as_ref(), draft.channel, &draft.key)? {
            return Ok(existing);
        }
        let (assessment, first) =
            self.assess(&self.settings.now(), draft.session.as_ref(), draft.channel, &mut draft.card);
        let showing = if matches!(first, First::Show) { Showing::Now } else { Showing::Later };
        let ask = self.asks.ledger().raise(draft, assessment, showing)?;
        tokio::spawn(self.clone().attend(ask.clone(), first));
        Ok(ask)
    }

    /// For the asks that an earlier daemon left open. It may have died before a deny rule had its say.
    pub fn take_over(self: &Arc<Self>) {
        let (config, open) =
            (self.settings.now(), self.asks.ledger().open_asks().map(|it| it.ask.clone()).collect::<Vec<_>>());
        if !open.is_empty() {
            self.board.presence.expect_pages();
        }
        for ask in open {
            let first = match self.assess(&config, ask.session.as_ref(), ask.channel, &mut ask.card.clone()).1 {
                deny @ First::Deny(_) => {
                    self.asks.ledger().conceal(&ask.id);
                    deny
                }
                First::Show | First::Judge(_) | First::Allow(_) => First::Show,
            };
            tokio::spawn(self.clone().attend(ask, first));
        }
    }

    fn assess(
        &self,
        config: &Config,
        id: Option<&SessionId>,
        channel: Channel,
        card: &mut Card,
    ) -> (Assessment, First) {
        let session = id.and_then(|id| self.roster.find(&id.0).ok());
        let script = card.command.as_deref().map(Script::parse);
        let mut assessment =
            Assessment { hints: ruling::hints(config, script.as_ref(), Default::default()), ..Assessment::default() };
        let observed = channel != Channel::External && session.as_ref().is_some_and(|session| session.options.observe);
        let is_tool_call = card.kind == AskKind::Approval && (script.is_some() || card.tool.is_some());
        if observed {
            card.options.clear();
            assessment.policy = Some("observed: answer it in the terminal".into());
        }
        if !is_tool_call {
            return (assessment, First::Show);
        }
        let folder = rule_folder(session.as_ref(), card.cwd.as_deref());
        let reads = |tool| id.is_some_and(|id| self.remember(id, |memory| memory.reading_tools.contains(tool)));
        let only_reads = card.tool.as_ref().is_some_and(reads);
        let call = Call {
            script: script.as_ref(),
            exact: card.exact,
            only_reads,
            line_by_line: channel == Channel::Screen,
            folder: &folder,
        };
        let ruling = Ruling::of(config, call);
        assessment.class = Some(ruling.class);
        if observed {
            return (assessment, First::Show);
        }
        assessment.policy = ruling.why.clone();
        let pass =
            id.filter(|_| card.exact).and_then(|id| self.remember(id, |memory| memory.take(card.command.as_deref())));
        let first = match (ruling.stance, pass) {
            (Stance::Deny, _) => return (assessment, First::Deny(ruling)),
            (_, Some(Ok(by))) if channel != Channel::External => return (assessment, First::Allow(by)),
            (Stance::Allow, _) => return (assessment, First::Allow(ruling.decider())),
            (_, Some(Err(doubt))) => {
                assessment.policy = Some(doubt);
                First::Show
            }
            (Stance::Judge, _) => First::Judge(ruling.decider()),
            (Stance::Agent | Stance::Ask, _) => First::Show,
        };
        let narrow = script
            .filter(|_| card.exact && !ruling.by_rule)
            .and_then(|script| config.rules.for_folder(&folder).narrow_rules(&script));
        if let Some(rules) = narrow {
            let rules = ProposedRules {
                allow: rules.iter().map(ToString::to_string).collect(),
                project: project_of(&folder).to_string_lossy().into(),
            };
            card.offer(AskOption::rule_for_project(&rules));
            card.offer(AskOption::rule_everywhere(&rules));
            assessment.proposed_rules = Some(rules);
        }
        assessment.brief =
            config.briefs.as_ref().map(|it| Brief { state: BriefState::Writing, text: None, model: it.model.clone() });
        (assessment, first)
    }

    async fn attend(self: Arc<Self>, ask: Ask, first: First) {
        let allowed_by = match first {
            First::Show => None,
            First::Allow(by) => Some(by),
            First::Judge(why) => match self.judge(&self.settings.now(), ask.session.as_ref(), &ask.card, &why).await {
                Ok(by) => Some(by),
                Err(doubt) => {
                    self.asks.ledger().reassess(&ask.id, |assessment| assessment.policy = Some(doubt));
                    None
                }
            },
            First::Deny(ruling) => {
                self.refuse(&ask, &ruling.decider(), &ruling.refusal(), Outcome::Rejected).await;
                None
            }
        };
        if let Some(by) = allowed_by {
            let answer = Answer { option: option::ONCE.into(), ..Answer::default() };
            let _ = self.asks.answer(&ask, Given { answer, by, outcome: None }).await;
        }
        if !self.asks.ledger().reveal(&ask.id) {
            return;
        }
        self.asks.nudge(ask.session.as_ref());
        if ask.assessment.brief.as_ref().is_some_and(|brief| brief.state == BriefState::Writing) {
            tokio::spawn(self.clone().write_brief(ask.clone()));
        }
        while self.asks.ledger().still_open(&ask.id).is_ok() {
            if let Some(by) = self.why_overdue(&ask) {
                self.refuse(&ask, by, NOBODY, Outcome::Unavailable).await;
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }

    fn why_overdue(&self, ask: &Ask) -> Option<&'static str> {
        let gate = &self.settings.now().gate;
        if gate.deadline.is_some_and(|deadline| i128::from(unix_ms() - ask.asked_at) >= deadline.0.as_millis() as i128)
        {
            return Some("timeout");
        }
        (gate.unattended == Unattended::Refuse && !self.board.presence.is_attended(ask.session.as_ref()))
            .then_some("unattended")
    }

    /// With the daemon gone, only a dialog at an attached desk could still be answered.
    pub async fn refuse_before_stopping(&self) {
        if self.settings.now().gate.unattended == Unattended::Refuse {
            let mut open: Vec<_> = self.asks.ledger().open_asks().map(|open| open.ask.clone()).collect();
            open.retain(|ask| !(ask.card.desk_dialog && self.board.presence.has_desk(ask.session.as_ref())));
            futures_util::future::join_all(
                open.iter().map(|ask| self.refuse(ask, "unattended", NOBODY, Outcome::Unavailable)),
            )
            .await;
        }
    }

    /// A card with no way to refuse, such as a menu, stays open.
    async fn refuse(&self, ask: &Ask, by: &str, message: &str, outcome: Outcome) {
        let Some(deny) = ask.card.options.iter().find(|it| it.id == option::DENY) else { return };
        let message = (deny.message != MessageUse::None).then(|| message.into());
        let answer = Answer { option: option::DENY.into(), message, answers: Vec::new() };
        let _ = self.asks.answer(ask, Given { answer, by: by.into(), outcome: Some(outcome) }).await;
    }
}

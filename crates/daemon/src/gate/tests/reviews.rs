//! What a change of the config does to the cards that wait.

use sayso_agents::{
    Grounds::{AfterHook, Insists, Routine, UnlessAllowed, Warns},
    HookPower, Phase, Steer,
};
use sayso_protocol::{
    Ask, CallState::Released, Card, Channel, NewAsk, Outcome, Reach, Session, SessionId, ToolCall, option,
};

use super::{Rig, flows::with_id, until};
use crate::asks::{Draft, Showing};

const PRESET: &str = "gate = { read = 'allow', write = 'allow', run = 'ask', outside = 'ask' }\n";

impl Rig {
    /// Saves these rules as an editor would.
    fn save(&self, rules: &str) {
        std::fs::write(self.paths.config_file(), format!("{PRESET}rules = {{ {rules} }}")).unwrap();
    }

    async fn ending(&self, ask: &Ask) -> (Outcome, String) {
        until(|| self.now(ask).outcome.zip(self.now(ask).decided_by)).await
    }

    /// Gives the ask once it has been decided by the config as it now is.
    async fn reviewed(&self, ask: &Ask) -> Ask {
        self.gate.review(&ask.id, &mut Default::default()).await;
        self.now(ask)
    }

    /// Passes a call through a hook that can open the agent's dialog, and raises the request of that dialog.
    async fn dialog(&self, call: &ToolCall) -> Ask {
        let key = call.command().unwrap();
        self.hooked(&format!("hook of {key}"), Phase::Before, call, HookPower::Decides).await.unwrap();
        self.request(key, call, UnlessAllowed).await
    }
}

fn allowed_by(rule: &str) -> (Outcome, String) {
    (Outcome::AllowedOnce, format!("rule: {rule}"))
}

#[tokio::test]
async fn a_cards_rule_settles_held_calls_requests_and_programs_of_every_session() {
    let mut rig = Rig::new(PRESET);
    let call = with_id(rig.command("touch a && frob go"));
    let hook = rig.before("hook", &call);
    let held = rig.card().await;
    let first = rig.session.clone();
    let other = Session { id: SessionId("0c".into()), name: "other".into(), ..first.clone() };
    rig.session = rig.gate.roster.add(other, None).unwrap();
    let (answered, request) = (rig.request("a", &call, Routine).await, rig.request("b", &call, Routine).await);
    let uncovered = rig.request("c", &rig.command("twiddle go"), Routine).await;
    let new: NewAsk = serde_json::from_value(serde_json::json!({"title": "Go", "command": "frob go"})).unwrap();
    let program = rig.gate.raise_for_program(None, new).await.unwrap();
    rig.session = first;

    assert_eq!(rig.answer(&answered, option::RULE_GLOBAL).await.unwrap().outcome, Some(Outcome::AllowedAlways));
    assert_eq!(hook.await.unwrap(), None);
    for ask in [held.clone(), request, program.settled().await.unwrap()] {
        assert_eq!(rig.ending(&ask).await, allowed_by("frob go"));
    }
    assert_eq!(rig.reviewed(&uncovered).await.outcome, None);
    assert_eq!(rig.request("follows", &call, Routine).await.decided_by, Some(format!("ask {}", held.id)));
    assert_eq!(rig.timeline(), [(Released, "rule: frob go".into())]);
}

#[tokio::test]
async fn a_new_deny_rule_refuses_whatever_the_grounds_and_tells_the_model_which() {
    let rig = Rig::new(PRESET);
    let call = rig.command("frob go");
    let hook = rig.before("hook", &call);
    let asks = [rig.card().await, rig.request("insists", &call, Insists("it plans".into())).await];
    rig.save("deny = ['frob']");
    let Some(Steer::Refuse(message)) = hook.await.unwrap() else { panic!("the call was let go") };
    assert!(message.starts_with("sayso refused this call by the user's rule: frob."), "{message}");
    for ask in asks {
        assert_eq!(rig.ending(&ask).await, (Outcome::Rejected, "rule: frob".into()));
    }
}

#[tokio::test]
async fn no_new_rule_settles_what_the_agent_insists_on_or_what_leaves_its_sandbox() {
    let rig = Rig::new(PRESET);
    let call = with_id(rig.command("frob go"));
    let hook = rig.before("hook", &call);
    rig.card().await;
    let mut asks = vec![rig.request("wider", &ToolCall { reach: Reach::Unsandboxed, ..call.clone() }, Routine).await];
    // The hook of the last one was not seen, so it may have said allow.
    for grounds in [Insists("it plans".into()), Warns("it is odd".into()), AfterHook, UnlessAllowed] {
        asks.push(rig.request(&format!("{grounds:?}"), &call, grounds).await);
    }
    rig.save("allow = ['frob']");
    assert_eq!(hook.await.unwrap(), None);
    asks.push(rig.request("follows", &call, Insists("it plans".into())).await);
    for ask in &asks {
        assert_eq!(rig.reviewed(ask).await.outcome, None, "{ask:?}");
    }
    assert_eq!(rig.now(&asks[1]).assessment.policy.unwrap(), "the agent asks despite rule: frob, because it plans");
    assert_eq!(rig.now(&asks[3]).card.options, Card::approval("").options);
}

#[tokio::test]
async fn a_dialog_is_settled_only_if_the_hooks_allow_was_all_that_it_lacked() {
    let rig = Rig::new(PRESET);
    let (asked, straying) = (rig.command("frob go"), rig.command("frob go && cat ../bank/a"));
    let [asked, straying, despite] =
        [rig.dialog(&asked).await, rig.dialog(&straying).await, rig.dialog(&rig.command("touch a")).await];
    rig.save("allow = ['frob', 'touch']");
    assert_eq!(rig.ending(&asked).await, allowed_by("frob"));
    assert_eq!((rig.reviewed(&straying).await.outcome, rig.reviewed(&despite).await.outcome), (None, None));
}

#[tokio::test]
async fn a_card_offers_only_the_rules_that_are_still_missing_and_never_more() {
    let rig = Rig::new(PRESET);
    let [both, widened] = ["frob go && twiddle go", "frob go && twiddle go && spin go"];
    let both = rig.request("both", &rig.command(both), Routine).await;
    rig.save("allow = ['frob go', 'spin go']");
    let narrowed = until(|| Some(rig.now(&both)).filter(|now| now.assessment != both.assessment)).await;
    assert_eq!(narrowed.assessment.proposed_rules.unwrap().allow, ["twiddle go"]);
    assert!(!format!("{:?}", narrowed.card.options).contains("frob"));

    let widened = rig.request("widened", &rig.command(widened), Routine).await;
    rig.save("allow = ['frob go']");
    let widened = rig.reviewed(&widened).await;
    assert_eq!((widened.assessment.proposed_rules, widened.card.options), (None, Card::approval("").options));
    rig.save("allow = ['frob go', 'twiddle go']");
    assert_eq!(rig.ending(&both).await, allowed_by("twiddle go"));
}

#[tokio::test]
async fn a_rule_saved_with_no_daemon_settles_all_but_an_ask_whose_grounds_were_not_kept() {
    let mut rig = Rig::new(PRESET);
    let ask = rig.request("kept", &rig.command("frob go"), Routine).await;
    let draft = Draft::new(Some(&rig.session.id), Channel::Native, "old", Card { exact: true, ..ask.card.clone() });
    let old = rig.gate.asks.ledger().raise(draft, Default::default(), Showing::Now).unwrap();
    rig.save("allow = ['frob']");
    rig.restart();
    assert_eq!(rig.ending(&ask).await, allowed_by("frob"));
    assert_eq!(rig.reviewed(&old).await.outcome, None);
}

#[tokio::test]
async fn an_observed_sessions_card_is_left_alone() {
    let mut rig = Rig::new(PRESET);
    let mut observed = Session { id: SessionId("0c".into()), name: "other".into(), ..rig.session.clone() };
    observed.options.observe = true;
    rig.session = rig.gate.roster.add(observed, None).unwrap();
    let ask = rig.request("seen", &rig.command("frob go"), Routine).await;
    rig.save("allow = ['frob']");
    assert_eq!(rig.reviewed(&ask).await, ask);
}

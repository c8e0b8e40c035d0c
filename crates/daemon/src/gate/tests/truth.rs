//! Cards that stay true, and a record that says what happened.

use sayso_agents::{CallEnd, CallName, Ending, Grounds::Routine, HookPower, Phase};
use sayso_protocol::{
    Action, Ask,
    CallState::{AnsweredElsewhere, Ran, Refused, Released},
    Cancellation, Delivery, ErrorCode, Outcome, ToolCall,
};

use super::{
    Rig,
    flows::{ASK, with_id},
    until,
};
use crate::{asks::Settlement, sessions::Gatekeeper};

impl Rig {
    fn edit(&self) -> ToolCall {
        with_id(ToolCall { action: Action::Edit { paths: vec!["a".into()], diff: None }, ..self.command("") })
    }

    /// Writes or deletes the file of [`Self::edit`].
    fn put(&self, text: Option<&str>) {
        let file = self.folder("shop/a").unwrap();
        text.map_or_else(|| std::fs::remove_file(&file), |text| std::fs::write(&file, text)).unwrap();
    }

    pub(super) fn now(&self, ask: &Ask) -> Ask {
        self.gate.asks.ledger().find_ask(&ask.id.0).unwrap()
    }

    fn end(&self, ending: Ending, at: Option<i64>) {
        self.gate.clone().end_call(&self.session.id, CallEnd { call: CallName::Id("call_0".into()), ending, at });
    }
}

#[tokio::test]
async fn a_held_edit_is_asked_again_each_time_that_its_file_has_changed() {
    let rig = Rig::new(ASK);
    let (hook, mut card) = (rig.before("hook", &rig.edit()), rig.card().await);
    for (text, how) in [(Some("1"), "has come to exist"), (Some("2"), "has changed"), (None, "has been deleted")] {
        rig.put(text);
        assert_eq!(rig.answer(&card, "once").await.unwrap_err().code, ErrorCode::PromptChanged);
        let old = std::mem::replace(&mut card, rig.card().await);
        assert_eq!(rig.now(&old).cancelled_because, Some(Cancellation::Replaced));
        assert!(card.replaces == Some(old.id) && card.card.reason.as_ref().unwrap().contains(how), "{card:?}");
    }
    assert!(!hook.is_finished());
    rig.answer(&card, "once").await.unwrap();
    assert_eq!((hook.await.unwrap(), rig.timeline()), (None, vec![(Released, "cli".into())]));
}

#[tokio::test]
async fn a_yes_to_an_edit_serves_no_request_and_no_returning_hook_once_the_file_has_changed() {
    let mut rig = Rig::new(ASK);
    rig.hold_and_answer("hook", &rig.edit(), "once").await;
    rig.put(Some("precious"));
    rig.restart();
    assert!(rig.hold_and_answer("hook", &rig.edit(), "deny").await.is_some());

    rig.hold_and_answer("next", &rig.edit(), "once").await;
    rig.put(Some("more precious"));
    assert_eq!(rig.request("dialog", &rig.edit(), Routine).await.outcome, None);
}

#[tokio::test]
async fn no_grant_runs_a_waiting_call_that_a_rule_has_come_to_deny() {
    let rig = Rig::new("");
    let ask = rig.request("other", &rig.command("rm -r precious"), Routine).await;
    let open = rig.gate.asks.ledger().still_open(&ask.id).unwrap().clone();
    assert_eq!(rig.gate.check_sweep(&open), Ok(()));
    std::fs::write(rig.paths.config_file(), "rules.deny = ['rm -r']").unwrap();
    assert_eq!(rig.gate.check_sweep(&open).unwrap_err().code, ErrorCode::Forbidden);
}

#[tokio::test]
async fn the_end_of_a_call_tells_what_the_desk_answered() {
    for (ran, state) in [(true, Ran), (false, Refused)] {
        let rig = Rig::new("");
        let call = with_id(rig.command("touch a"));
        rig.before("hook", &call).await.unwrap();
        let ask = rig.request("dialog", &call, Routine).await;
        rig.gate.asks.ledger().settle(&ask.id, Settlement::at_desk(None)).unwrap();
        assert_eq!(rig.timeline(), [(AnsweredElsewhere, "desk".into())]);
        if ran {
            rig.after(&call).await
        } else {
            rig.end(Ending::RefusedAtDesk, None)
        }
        assert_eq!((rig.now(&ask).accepted, rig.timeline()), (Some(ran), vec![(state, "desk".into())]));
    }
}

#[tokio::test]
async fn a_call_that_the_agent_stopped_is_refused_but_old_news_stops_no_new_call() {
    let rig = Rig::new("");
    rig.before("hook", &with_id(rig.command("touch a"))).await.unwrap();
    rig.end(Ending::Stopped, Some(1));
    assert_eq!(rig.timeline(), [(Released, "agent".into())]);
    rig.end(Ending::Stopped, None);
    assert_eq!(rig.timeline(), [(Refused, "agent".into())]);
}

#[tokio::test]
async fn with_no_daemon_the_record_still_has_what_ran_and_the_log_what_was_refused() {
    let rig = Rig::new("rules.deny = ['mv']");
    let after = Phase::After { failed: false };
    for (key, phase, text) in [("a", Phase::Before, "ls"), ("b", after, "rm a"), ("c", Phase::Before, "mv a b")] {
        rig.offline(key, phase, &with_id(rig.command(text)), HookPower::Refuses);
    }
    rig.gate.take_in_offline_calls();
    let [logged] = rig.gate.asks.ledger().just_answered(&rig.session.id).try_into().unwrap();
    assert_eq!((logged.card.subject(), logged.outcome), ("mv a b", Some(Outcome::Rejected)));
    let calls = rig.calls();
    assert_eq!((calls[0].command.as_deref(), calls[0].state, calls[1].at), (Some("rm a"), Ran, logged.asked_at));
}

#[tokio::test]
async fn a_request_for_a_rewritten_command_takes_the_place_of_the_original() {
    let rig = Rig::new("");
    rig.before("hook", &with_id(rig.command("ls"))).await.unwrap();
    rig.answer(&rig.request("dialog", &with_id(rig.command("rm a")), Routine).await, "once").await.unwrap();
    rig.after(&with_id(rig.command("rm a"))).await;
    assert_eq!(rig.timeline(), [(Ran, "cli".into())]);
}

#[tokio::test]
async fn a_held_calls_answer_is_confirmed_only_by_its_hooks_receipt() {
    let rig = Rig::new(ASK);
    let (hook, card) = (rig.before("receipt", &rig.command("touch a")), rig.card().await);
    let printing = async {
        assert_eq!((hook.await.unwrap(), rig.now(&card).delivery), (None, None));
        assert!(rig.gate.asks.awaits_receipt(&rig.session.id, "receipt"));
        rig.gate.asks.take_receipt(Some(&rig.session.id), "receipt").unwrap();
    };
    assert_eq!(tokio::join!(rig.answer(&card, "once"), printing).0.unwrap().delivery, Some(Delivery::Confirmed));
}

#[tokio::test]
async fn an_ask_that_goes_with_its_session_says_so_and_keeps_the_name() {
    let rig = Rig::new(ASK);
    let hang_up = async |key| {
        let (hook, card) = (rig.before(key, &rig.command("touch a")), rig.card().await);
        hook.abort();
        until(|| Some(rig.now(&card)).filter(|ask| ask.outcome.is_some())).await
    };
    let first = hang_up("first").await;
    assert_eq!((first.cancelled_because, first.session_name.as_deref()), (Some(Cancellation::Withdrawn), Some("shop")));
    rig.gate.asks.ledger().blame_end(&rig.session.id, Cancellation::SessionLost);
    assert_eq!(rig.now(&first).cancelled_because, Some(Cancellation::SessionLost));
    rig.gate.roster.update(&rig.session.id, |session| session.stopped = true);
    assert_eq!(hang_up("second").await.cancelled_because, Some(Cancellation::SessionKilled));
}

//! One call's way through hooks, cards and restarts.

use sayso_agents::{
    Grounds::{AfterHook, Insists, Routine, Warns},
    HookPower, Phase, Steer,
};
use sayso_protocol::{
    Action, Answer,
    CallState::{Cancelled, Ran, Refused, Released, Waiting},
    Class, ErrorCode, Outcome, Reach, ToolCall,
};
use sayso_system::clock::monotonic_ms;

use super::{Offline, Rig, until};
use crate::{asks::Given, sessions::Gatekeeper};

pub const ASK: &str = "[gate]\nwrite = 'ask'\nirreversible = 'ask'\n";

pub fn with_id(call: ToolCall) -> ToolCall {
    ToolCall { id: Some("call_0".into()), ..call }
}

#[tokio::test]
async fn an_answer_to_a_held_call_serves_one_request_even_across_a_restart() {
    let mut rig = Rig::new(ASK);
    let call = rig.command("rm -r data");
    assert_eq!(rig.hold_and_answer("hook", &call, "once").await, None);
    rig.restart();
    assert_eq!(rig.before("hook", &call).await.unwrap(), None);
    assert_eq!(rig.request("first", &call, Routine).await.outcome, Some(Outcome::AllowedOnce));
    assert_eq!(rig.request("second", &call, Routine).await.outcome, None);
    rig.after(&call).await;
    assert_eq!(rig.timeline(), [(Ran, "cli".into()), (Waiting, String::new())]);
}

#[tokio::test]
async fn an_answer_serves_each_stage_of_its_call_and_none_of_another_that_does_the_same() {
    let rig = Rig::new("");
    let call = rig.command("rm -r data");
    let [one, other] = ["one", "other"].map(|id| ToolCall { id: Some(id.into()), ..call.clone() });
    for hook in ["first", "second"] {
        rig.before(hook, &call).await.unwrap();
    }
    rig.answer(&rig.request_in_stages(true, "path", &one, Routine).await, "once").await.unwrap();
    for stage in ["address", "command"] {
        assert_eq!(rig.request_in_stages(true, stage, &one, Routine).await.outcome, Some(Outcome::AllowedOnce));
    }
    assert_eq!(rig.request_in_stages(true, "other", &other, Routine).await.outcome, None);
    assert_eq!(rig.timeline().len(), 2);
}

#[tokio::test]
async fn an_answer_never_carries_to_another_folder_command_id_or_reach() {
    let rig = Rig::new(ASK);
    let call = with_id(rig.command("rm -r data"));
    rig.hold_and_answer("hook", &call, "once").await;
    let others = [
        ToolCall { folder: rig.folder("bank"), ..call.clone() },
        ToolCall { folder: None, ..call.clone() },
        with_id(rig.command("rm -r data2")),
        ToolCall { id: Some("call_1".into()), ..call.clone() },
        ToolCall { reach: Reach::Unsandboxed, ..call.clone() },
    ];
    for (number, other) in others.iter().enumerate() {
        assert_eq!(rig.request(&number.to_string(), other, Routine).await.outcome, None, "{other:?}");
    }
}

#[tokio::test]
async fn an_answer_does_not_outlive_its_call_though_the_model_repeats_the_id() {
    let rig = Rig::new(ASK);
    let call = with_id(rig.command("rm -r data"));
    rig.hold_and_answer("first", &call, "once").await;
    rig.after(&call).await;
    assert!(matches!(rig.hold_and_answer("second", &call, "deny").await, Some(Steer::Refuse(_))));
    assert_eq!(rig.request("stray", &call, Routine).await.outcome, None);
    assert_eq!(rig.timeline(), [(Ran, "cli".into()), (Refused, "cli".into()), (Waiting, String::new())]);
}

#[tokio::test]
async fn leave_to_go_wider_also_settles_the_calls_plain_request() {
    let rig = Rig::new("");
    let call = with_id(rig.command("touch ../a"));
    rig.before("hook", &call).await.unwrap();
    let wider = rig.request("wider", &ToolCall { reach: Reach::Wider("/srv/*".into()), ..call.clone() }, Routine).await;
    assert_eq!(wider.card.title, "Run a command, reaching outside the sandbox: /srv/*");
    rig.answer(&wider, "once").await.unwrap();
    assert_eq!(rig.request("plain", &call, Routine).await.decided_by, Some(format!("ask {}", wider.id)));
    rig.after(&call).await;
    assert_eq!(rig.timeline(), [(Ran, "cli".into())]);
}

#[tokio::test]
async fn a_held_calls_leave_to_go_wider_settles_one_request_of_each_reach() {
    let rig = Rig::new(ASK);
    let plain = with_id(rig.command("touch ../a"));
    let wider = ToolCall { reach: Reach::Wider("/srv/*".into()), ..plain.clone() };
    rig.hold_and_answer("hook", &wider, "once").await;
    for (key, call, is_settled) in
        [("a", &wider, true), ("b", &plain, true), ("c", &wider, false), ("d", &plain, false)]
    {
        assert_eq!(rig.request(key, call, Routine).await.outcome.is_some(), is_settled, "{key}");
    }
}

#[tokio::test]
async fn a_rules_leave_does_not_settle_a_request_that_the_agent_insists_on() {
    let rig = Rig::new("rules.unsandboxed = ['make']");
    let call = with_id(rig.command("make"));
    rig.before("hook", &call).await.unwrap();
    let wider = rig.request("wider", &ToolCall { reach: Reach::Unsandboxed, ..call.clone() }, Routine).await;
    assert_eq!(wider.decided_by.as_deref(), Some("rule: make"));
    let insisted = rig.request("plain", &call, Insists("it is in plan mode".into())).await;
    assert_eq!(insisted.assessment.policy.unwrap(), "the agent asks despite rule: make, because it is in plan mode");
    assert_eq!((insisted.outcome, insisted.assessment.proposed_rules), (None, None));
}

#[tokio::test]
async fn a_held_edit_shows_its_diff_and_passes_a_second_hook_once() {
    let rig = Rig::new(ASK);
    let action = Action::Edit { paths: vec!["a".into()], diff: Some("+a".into()) };
    let call = with_id(ToolCall { action, ..rig.command("") });
    let hook = rig.before("first", &call);
    let card = rig.card().await;
    assert_eq!((card.card.title.as_str(), card.card.diff.as_deref()), ("Edit a", Some("+a")));
    rig.answer(&card, "once").await.unwrap();
    assert_eq!((hook.await.unwrap(), rig.before("repeat", &call).await.unwrap()), (None, None));
    assert!(rig.hold_and_answer("repeat again", &call, "deny").await.is_some());
    rig.hold_and_answer("retry", &call, "once").await;
    assert!(rig.hold_and_answer("another retry", &call, "deny").await.is_some());
}

#[tokio::test]
async fn a_call_that_the_agent_has_dropped_is_cancelled_and_takes_no_answer() {
    let rig = Rig::new(ASK);
    let hook = rig.before("hook", &rig.command("touch a"));
    let card = rig.card().await;
    rig.gate.drop_calls(&rig.session.id, monotonic_ms() + 1);
    assert!(matches!(hook.await.unwrap(), Some(Steer::Refuse(_))));
    assert_eq!(rig.answer(&card, "once").await.unwrap_err().code, ErrorCode::AlreadySettled);
    assert_eq!(rig.timeline(), [(Cancelled, "agent".into())]);
}

#[tokio::test]
async fn an_open_read_is_still_a_read_after_a_restart() {
    let mut rig = Rig::new("gate.write = 'deny'");
    let call = ToolCall { action: Action::Read { paths: vec!["a".into()] }, ..rig.command("") };
    let ask = rig.request("read", &call, Routine).await;
    rig.restart();
    let ask = rig.at_rest(&ask).await;
    assert_eq!((ask.outcome, ask.assessment.class), (None, Some(Class::Read)));
    std::fs::write(rig.paths.config_file(), "gate.read = 'deny'").unwrap();
    rig.restart();
    assert_eq!(rig.at_rest(&ask).await.outcome, Some(Outcome::Rejected));
}

#[tokio::test]
async fn a_promised_rule_is_saved_by_the_next_daemon_only_if_its_answer_counted() {
    let mut rig = Rig::new("");
    let promise = Answer { option: "rule-global".into(), ..Answer::default() };
    for (command, counted) in [("frob go", "rule-global"), ("touch a", "once")] {
        let ask = rig.request(command, &rig.command(command), Routine).await;
        rig.gate.promises.make(&ask, &promise).unwrap();
        let answer = Answer { option: counted.into(), ..Answer::default() };
        rig.gate.asks.answer(&ask, Given::new(answer, "cli")).await.unwrap();
    }
    rig.restart();
    let rules = until(|| Some(rig.gate.settings.now().rules.entries()).filter(|rules| !rules.is_empty())).await;
    assert_eq!(rules.iter().map(|entry| entry.rule.as_str()).collect::<Vec<_>>(), ["frob go"]);
}

#[tokio::test]
async fn the_log_has_what_a_hook_allowed_unless_the_agent_asked_after_all() {
    let rig = Rig::new("rules.allow = ['touch']");
    let (plain, planned) = (rig.command("touch a"), rig.command("touch b"));
    for (key, call) in [("plain", &plain), ("planned", &planned)] {
        let steer = rig.hooked(key, Phase::Before, call, HookPower::Decides).await.unwrap();
        assert_eq!(steer, Some(Steer::Allow("sayso: rule: touch".into())));
    }
    rig.after(&plain).await;
    rig.answer(&rig.request("dialog", &planned, AfterHook).await, "deny").await.unwrap();
    assert_eq!(rig.timeline(), [(Ran, "rule: touch".into()), (Refused, "cli".into())]);
    let entries = rig.calls();
    assert_eq!(entries.iter().map(|entry| entry.asks.len()).collect::<Vec<_>>(), [1, 1]);
}

#[tokio::test]
async fn calls_made_without_a_daemon_are_in_the_timeline() {
    let rig = Rig::new("rules = { allow = ['make'], deny = ['rm'] }");
    for (key, phase, text) in [("a", Phase::Before, "make"), ("b", Phase::After { failed: false }, "make")] {
        assert_eq!(rig.offline(key, phase, &rig.command(text), HookPower::Refuses), Offline::Done(None));
    }
    assert_eq!(rig.timeline(), [(Ran, "rule: make".into())]);
    rig.offline("c", Phase::Before, &rig.command("rm a"), HookPower::Refuses);
    rig.before("d", &rig.command("ls")).await.unwrap();
    assert_eq!(rig.timeline()[1..], [(Refused, "rule: rm".into()), (Released, "agent".into())]);
}

#[tokio::test]
async fn an_emptied_config_holds_up_a_decision_but_not_the_runtime() {
    let rig = Rig::new("rules.allow = ['make']");
    std::fs::write(rig.paths.config_file(), "").unwrap();
    let hook = rig.before("hook", &rig.command("make"));
    tokio::task::yield_now().await;
    assert_eq!((hook.is_finished(), rig.gate.settings.now().rules.entries().len()), (false, 1));
    std::fs::write(rig.paths.config_file(), "rules.deny = ['make']").unwrap();
    assert!(matches!(hook.await.unwrap(), Some(Steer::Refuse(_))));
}

#[tokio::test]
async fn an_answer_covers_neither_a_warning_nor_a_diff_that_its_card_lacked() {
    let rig = Rig::new(ASK);
    let call = rig.command("touch a");
    rig.hold_and_answer("command", &call, "once").await;
    assert_eq!(rig.request("warned", &call, Warns("its scanner found something".into())).await.outcome, None);

    let rig = Rig::new(ASK);
    let edit = |diff: &str| ToolCall {
        action: Action::Edit { paths: vec!["a".into()], diff: Some(diff.into()) },
        ..rig.command("")
    };
    rig.hold_and_answer("edit", &edit("+seen"), "once").await;
    assert_eq!(rig.request("other", &edit("+unseen"), Routine).await.outcome, None);
}

#[tokio::test]
async fn the_record_has_what_ran_when_another_hook_changed_the_call() {
    let rig = Rig::new("");
    rig.before("hook", &with_id(rig.command("ls"))).await.unwrap();
    rig.after(&with_id(rig.command("rm a"))).await;
    let [entry] = rig.calls().try_into().unwrap();
    assert_eq!((entry.command.as_deref(), entry.class, entry.state), (Some("rm a"), Class::Irreversible, Ran));
}

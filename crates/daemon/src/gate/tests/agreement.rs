//! The hook, the card, the hook with no daemon and `sayso check` agree on every call and config.

use proptest::{prelude::*, sample::select, sample::subsequence, test_runner::RngSeed};
use sayso_agents::{Grounds, HookPower, Phase, Steer};
use sayso_protocol::{Action, CallState, CheckedDecision, Form, Outcome, Reach, ToolCall};

use super::{Offline, Rig, until};

const RULES: &[&str] = &["ls", "cd", "touch", "make", "rm", "rm -rf", "git push", "git push --force"];
const COMMANDS: &[&str] = &[
    "ls",
    "touch a",
    "make",
    "make -C ../bank",
    "rm a",
    "rm -rf a",
    "rm $flags a",
    "git push",
    "git push -f",
    "$TOOL a",
    "cd ../bank",
    "cd ../tree",
    "cd \"$1\"",
    "ls > out",
    "echo \"open",
];

/// What becomes of a call on one of the ways to the gate.
#[derive(Clone, Debug, PartialEq)]
enum Fate {
    Allowed(String),
    Refused(String),
    /// sayso makes a person see it.
    Asked,
    LeftToAgent,
}

fn configs() -> impl Strategy<Value = String> {
    let lists = || {
        let list = |most| subsequence(RULES, 0..=most);
        (list(6), list(1), list(1), list(3)).prop_map(|(allow, ask, deny, unsandboxed)| {
            format!("allow = {allow:?}\nask = {ask:?}\ndeny = {deny:?}\nunsandboxed = {unsandboxed:?}\n")
        })
    };
    let stance = || select(&["agent", "agent", "agent", "allow", "allow", "judge", "ask", "deny"][..]);
    (lists(), lists(), lists(), [stance(), stance(), stance()]).prop_map(
        |(all, shop, bank, [read, write, irreversible])| {
            format!(
                "[gate]\nread = '{read}'\nwrite = '{write}'\nirreversible = '{irreversible}'\n[rules]\n{all}\
             [[rules.project]]\nfolder = 'ROOT/shop'\n{shop}[[rules.project]]\nfolder = 'ROOT/bank'\n{bank}"
            )
        },
    )
}

fn actions() -> impl Strategy<Value = Action> {
    let text = (prop::collection::vec(select(COMMANDS), 1..3), select(&[" && ", "; ", " | ", "\n"][..]));
    let form = select(&[Form::Script, Form::Script, Form::Script, Form::Lines, Form::Screen, Form::Foreign][..]);
    let others = vec![
        Action::Edit { paths: vec!["a".into()], diff: Some("+a".into()) },
        Action::Read { paths: vec!["a".into()] },
        Action::Fetch { urls: vec!["https://example.com".into()] },
        Action::Mcp { server: "notes".into(), tool: "add".into(), arguments: "a: 1".into() },
        Action::Converse { arguments: String::new() },
        Action::Other { arguments: String::new() },
    ];
    prop_oneof![3 => (text, form).prop_map(|((parts, joint), form)| Action::shell(parts.join(joint), form)), 1 => select(others)]
}

fn calls() -> impl Strategy<Value = (Action, Option<&'static str>, Reach)> {
    let folder = select(&[Some("shop"), Some("shop"), Some("bank"), Some("tree"), None][..]);
    (
        actions(),
        folder,
        select(vec![Reach::Inside, Reach::Inside, Reach::Unsandboxed, Reach::Wider("the network".into())]),
    )
}

fn fate_of_steer(steer: Option<Steer>, rig: &Rig) -> Fate {
    let by = || rig.timeline().pop().unwrap().1;
    match steer {
        Some(Steer::Allow(_)) => Fate::Allowed(by()),
        Some(Steer::Refuse(_)) => Fate::Refused(by()),
        Some(Steer::Ask(_)) => Fate::Asked,
        None | Some(Steer::Hint(_)) if by() == "agent" => Fate::LeftToAgent,
        None | Some(Steer::Hint(_)) => Fate::Allowed(by()),
    }
}

/// Goes by the record, because a hook that only refuses says nothing of what it allows.
async fn at_holding_hook(rig: &Rig, key: &str, call: &ToolCall) -> Fate {
    let hook = rig.before(key, call);
    until(|| (hook.is_finished() || !rig.gate.board.open_asks().is_empty()).then_some(())).await;
    let fate = match rig.timeline().pop().unwrap() {
        (CallState::Waiting, _) => rig.answer(&rig.card().await, "deny").await.map(|_| Fate::Asked).unwrap(),
        (CallState::Refused, by) => Fate::Refused(by),
        (_, by) if by == "agent" => Fate::LeftToAgent,
        (_, by) => Fate::Allowed(by),
    };
    assert_eq!(hook.await.unwrap().is_some(), matches!(fate, Fate::Asked | Fate::Refused(_)));
    fate
}

/// Gives what becomes of a request, whose card is shown whether sayso wants it or leaves it to the agent.
async fn at_request(rig: &Rig, key: &str, call: &ToolCall, grounds: Grounds) -> Fate {
    let ask = rig.request(key, call, grounds).await;
    match (ask.outcome, ask.decided_by.clone()) {
        (Some(Outcome::AllowedOnce), Some(by)) => Fate::Allowed(by),
        (Some(Outcome::Rejected), Some(by)) => Fate::Refused(by),
        _ => rig.answer(&ask, "deny").await.map(|_| Fate::Asked).unwrap(),
    }
}

async fn agree(rig: &Rig, number: usize, call: &ToolCall) {
    let key = |way: &str| format!("{way} {number}");
    let steer = rig.hooked(&key("decides"), Phase::Before, call, HookPower::Decides).await.unwrap();
    let fate = fate_of_steer(steer, rig);
    assert_eq!(at_holding_hook(rig, &key("holds"), call).await, fate, "the hook that holds");
    let offline = match rig.offline(&key("offline"), Phase::Before, call, HookPower::Decides) {
        Offline::Done(steer) => fate_of_steer(steer, rig),
        Offline::Wait => Fate::Asked,
    };
    assert_eq!(offline, fate, "the hook with no daemon");
    let on_card = if fate == Fate::LeftToAgent { Fate::Asked } else { fate.clone() };
    assert_eq!(at_request(rig, &key("routine"), call, Grounds::Routine).await, on_card, "the card");
    for (name, grounds) in [("after hook", Grounds::AfterHook), ("insists", Grounds::Insists("it plans".into()))] {
        let never_allowed = if let Fate::Refused(_) = fate { fate.clone() } else { Fate::Asked };
        assert_eq!(at_request(rig, &key(name), call, grounds).await, never_allowed, "{name}");
    }
    // A check belongs to no session, so it matches only for a call in the session's own folder.
    if call.folder == rig.folder("shop") {
        let expected = match fate {
            Fate::Allowed(_) => CheckedDecision::Allow,
            Fate::Refused(_) => CheckedDecision::Deny,
            Fate::Asked | Fate::LeftToAgent => CheckedDecision::Ask,
        };
        assert_eq!(crate::gate::check(&rig.gate.settings.now(), call, &rig.gate.disk).decision, expected, "the check");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..ProptestConfig::default() })]

    #[test]
    fn every_way_to_the_gate_comes_to_the_same_decision(config in configs(), calls in prop::collection::vec(calls(), 8)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            // Checkpoints have no part in a decision, and would take most of the time.
            let rig = Rig::new(&format!("{config}\n[undo]\nenabled = false\n"));
            for (number, (action, folder, reach)) in calls.into_iter().enumerate() {
                let folder = folder.and_then(|name| rig.folder(name));
                let id = (number % 2 == 0).then(|| "call_0".into());
                agree(&rig, number, &ToolCall { id, tool: "tool".into(), folder, action, reach }).await;
            }
        });
    }
}

//! Rules that are learned from the answers to agents' requests.

use sayso_agents::{
    CallEnd, CallName, Ending,
    Grounds::{Insists, Routine},
};
use sayso_protocol::{Reach, RuleList, ToolCall};

use super::{Rig, flows::with_id};
use crate::{asks::Settlement, sessions::Gatekeeper};

impl Rig {
    async fn answer_at_desk(&self, key: &str, call: &ToolCall, accepted: Option<bool>) {
        let ask = self.request(key, call, Routine).await;
        self.gate.asks.ledger().settle(&ask.id, Settlement::at_desk(accepted)).unwrap();
    }

    fn suggested(&self) -> Vec<(RuleList, String, u32)> {
        let suggestions = self.gate.suggest(&self.gate.settings.now(), &self.paths.database()).unwrap();
        suggestions.into_iter().map(|it| (it.list, it.rule, it.spared)).collect()
    }
}

#[tokio::test]
async fn only_a_yes_that_a_rule_would_have_spared_counts() {
    let rig = Rig::new("");
    let call = rig.command("npm run gen");
    rig.answer_at_desk("yes", &call, Some(true)).await;
    rig.answer_at_desk("unknown", &call, None).await;
    let insisted = rig.request("insisted", &call, Insists("it is in plan mode".into())).await;
    rig.answer(&insisted, "once").await.unwrap();
    rig.answer_at_desk("wider", &ToolCall { reach: Reach::Unsandboxed, ..call }, Some(true)).await;
    assert_eq!(rig.suggested(), [RuleList::Allow, RuleList::Unsandboxed].map(|list| (list, "npm run gen".into(), 1)));
}

#[tokio::test]
async fn a_no_at_the_desk_strikes_a_rule_in_its_own_project_even_with_no_ask() {
    let rig = Rig::new("");
    std::fs::create_dir(rig.folder("shop/.git").unwrap()).unwrap();
    for task in ["gen", "docs", "seed"] {
        rig.answer_at_desk(task, &rig.command(&format!("npm run {task}")), Some(true)).await;
    }
    let elsewhere = ToolCall { folder: rig.folder("bank"), ..rig.command("npm run gen") };
    rig.answer_at_desk("elsewhere", &elsewhere, Some(false)).await;
    rig.answer_at_desk("no", &rig.command("ls && npm run docs -- --publish"), Some(false)).await;
    rig.before("hook", &with_id(rig.command("npm run seed"))).await.unwrap();
    let end = CallEnd { call: CallName::Id("call_0".into()), ending: Ending::RefusedAtDesk, at: None };
    rig.gate.clone().end_call(&rig.session.id, end);
    assert_eq!(rig.suggested(), [(RuleList::Allow, "npm run gen".into(), 1)]);
}

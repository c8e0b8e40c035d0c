//! Pricing what an agent has used.

use sayso_agents::{Spending, Step};

use super::Rig;
use crate::sessions::{Gatekeeper, Turn};

const PRICES: &str = "[prices]\nbig = { input = 8, output = 40, cached = 1 }\n\
                      small = { input = 1, output = 5, cache_write = 3, cache_write_1h = 7 }\n";

/// Makes a step with a million tokens of each kind.
fn step(model: &str) -> Step {
    let each = Some(1_000_000);
    Step {
        model: Some(model.into()),
        input: Some(4_000_000),
        cached: each,
        cache_write: each,
        cache_write_1h: each,
        output: each,
        cost: None,
    }
}

fn spending(steps: impl IntoIterator<Item = Step>) -> Spending {
    let mut spending = Spending::default();
    steps.into_iter().for_each(|step| step.add_to(&mut spending));
    spending
}

/// Gives the session's steps, its dollars and whether they are an estimate.
fn metered(rig: &Rig, spending: &Spending) -> (Option<u64>, Option<f64>, bool) {
    rig.gate.meter(&rig.session.id, spending);
    let usage = rig.gate.roster.find("0a").unwrap().usage;
    (usage.steps, usage.cost_usd, usage.cost_estimated)
}

#[tokio::test]
async fn each_step_has_its_own_models_price_unless_the_agent_gives_one() {
    let (rig, big, small) = (Rig::new(PRICES), 8.0 + 1.0 + 10.0 + 16.0 + 40.0, 1.0 + 1.0 + 3.0 + 7.0 + 5.0);
    let mut both = spending([step("big"), step("small")]);
    assert_eq!(metered(&rig, &both), (Some(2), Some(big + small), true));
    assert_eq!(metered(&rig, &spending([step("big"), step("novel")])), (Some(2), None, false));
    both.set_own_dollars(2.0);
    assert_eq!(metered(&rig, &both), (Some(2), Some(2.0), false));
    step("small").add_to(&mut both);
    assert_eq!(metered(&rig, &both), (Some(3), Some(2.0 + small), true));
}

#[tokio::test]
async fn usage_goes_on_across_a_resume_and_never_falls() {
    let mut rig = Rig::new("");
    let run =
        |steps| Spending { is_since_launch: true, ..spending(vec![Step { cost: Some(0.5), ..step("big") }; steps]) };
    metered(&rig, &run(3));
    assert_eq!(metered(&rig, &run(1)), (Some(3), Some(1.5), false));
    rig.gate.carry_usage_over(&rig.gate.roster.find("0a").unwrap()).unwrap();
    rig.restart();
    assert_eq!(metered(&rig, &run(1)), (Some(4), Some(2.0), false));
}

#[tokio::test]
async fn a_stop_at_the_ceiling_outlasts_its_turn_until_the_supervisor_ends_it() {
    let rig = Rig::new("");
    let id = &rig.session.id;
    rig.gate.ceiling(id, |it| it.stopped_at = Some(tokio::time::Instant::now()));
    rig.gate.clone().mark(id, Turn::Ends { is_seen: true }).await;
    assert!(rig.gate.ceiling(id, |it| it.stopped_at.is_some()));
    rig.gate.forget_stop(id);
    assert!(rig.gate.ceiling(id, |it| it.stopped_at.is_none()));
}

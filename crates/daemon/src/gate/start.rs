//! Whether the gate can hold for a session that is about to start.

use anyhow::ensure;
use sayso_agents::Adapter;
use sayso_policy::{Stance, Surroundings};
use sayso_protocol::{GateState, GateStatus, Session};

use crate::config::Config;

/// Says which of a session's calls will pass the gate. `without_hooks` says why this run has none of its usual hooks.
pub fn coverage(Session { options, .. }: &Session, adapter: &Adapter, without_hooks: Option<&str>) -> GateStatus {
    let cannot = format!("the tool calls of {} cannot be held", adapter.manifest.label);
    match without_hooks {
        _ if options.observe => GateStatus::limited(GateState::Off, "the session is only observed"),
        Some(because) if !adapter.abilities().veto => {
            GateStatus::limited(GateState::AsksOnly, format!("{cannot}, because {because}"))
        }
        _ if !adapter.abilities().veto => GateStatus::limited(GateState::AsksOnly, cannot),
        // These modes leave out the channel that carries the hooks.
        _ if options.screen_only || options.tui => {
            GateStatus::limited(GateState::AsksOnly, format!("{cannot} in this mode"))
        }
        Some(because) => GateStatus::limited(GateState::Broken, format!("{cannot}, because {because}")),
        None => GateStatus::ON,
    }
}

/// Says whether any of the user's rules or classes can refuse a call, or raise a card for it.
pub fn stops_calls(config: &Config, around: Surroundings) -> bool {
    config.gate.holds_calls() || config.policy().restricts(around)
}

/// Rewords a warning that approvals will not come, for a session in which the user's rules or classes raise cards.
pub fn despite_silence(warning: &str) -> String {
    let (claim, fix) =
        warning.split_once("; ").map_or((warning, String::new()), |(claim, fix)| (claim, format!("; {fix}")));
    match claim.rsplit_once(", so ") {
        Some((cause, effect)) if effect.contains("will come") => {
            let fix = fix.replace("turns them on", "turns its own approvals on");
            format!("{cause}, so it will ask less or not at all, though your rules and classes still can{fix}")
        }
        _ => format!("{claim}, though your rules and classes can still ask{fix}"),
    }
}

/// Refuses what could not be enforced, and returns a warning of what can be only in part.
pub fn check_start(
    config: &Config,
    session @ Session { options, .. }: &Session,
    adapter: &Adapter,
    gate: &GateStatus,
    around: Surroundings,
) -> anyhow::Result<Option<String>> {
    let (label, can, budgeted) = (&adapter.manifest.label, adapter.abilities(), options.has_ceiling());
    if options.observe {
        ensure!(!budgeted && !options.one_shot, "--observe answers nothing, so it takes no ceiling and no --one-shot");
        return Ok(None);
    }
    ensure!(options.max_steps != Some(0) && options.max_usd.is_none_or(|usd| usd > 0.0), "a ceiling must be above 0");
    let (holds, cannot) = (gate.state == GateState::On, gate.why.as_deref().unwrap_or_default());
    if can.asks_first && *gate == coverage(session, adapter, None) {
        ensure!(
            config.gate.read.max(config.gate.write) <= Stance::Agent,
            "{label} reads its repository and edits the files in its chat unasked, so [gate] cannot be enforced; \
             set read and write to \"agent\" or \"allow\", or pass --observe"
        );
    } else {
        ensure!(
            holds || !config.gate.holds_calls(),
            "{cannot}, so [gate] cannot be enforced; set each class to \"agent\" or \"allow\", or pass --observe"
        );
    }
    ensure!(holds || !budgeted, "{cannot}, so it could not be stopped at a ceiling; leave the ceiling out");
    ensure!(can.tokens || !budgeted, "{label} does not report its usage, so a ceiling cannot be metered; leave it out");
    let priced = options.model.as_ref().map_or(!config.prices.0.is_empty(), |model| config.prices.of(model).is_some());
    ensure!(
        can.cost || priced || options.max_usd.is_none(),
        "{label} reports only tokens, so --max-usd cannot be metered; give its model's price under [prices] in the config"
    );
    if holds || !config.policy().restricts(around) {
        return Ok((gate.state == GateState::Broken).then(|| format!("{cannot}, so its gate is broken")));
    }
    ensure!(!options.yolo, "{cannot}, so under --yolo your deny and ask rules would not hold; leave --yolo out");
    ensure!(
        gate.state != GateState::Broken,
        "{cannot}, so your deny and ask rules would not hold; turn its hooks back on, or pass --observe"
    );
    Ok(Some(format!("{cannot}, so your rules apply only to what it asks about")))
}

#[test]
fn a_warning_does_not_deny_the_cards_that_rules_will_raise() {
    assert_eq!(
        despite_silence("Auto-approve is on, so no approvals will come; --ask turns them on"),
        "Auto-approve is on, so it will ask less or not at all, though your rules and classes still can; \
         --ask turns its own approvals on"
    );
    assert_eq!(despite_silence("It asks nothing"), "It asks nothing, though your rules and classes can still ask");
}

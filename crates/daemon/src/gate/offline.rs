//! What a hook does about a tool call while no daemon answers.

use std::path::Path;

use sayso_agents::{Phase, Steer, ToolEvent};
use sayso_shell::{Script, Start};

use super::ruling::{self, Ruling};
use crate::config::{Config, Stance, Unattended};

pub enum Offline {
    Pass,
    Steer(Steer),
    /// Only a daemon can ask.
    Wait,
}

/// `metered` says that the session has a ceiling, which only a daemon can check.
pub fn steer_offline(config: &Config, event: &ToolEvent, folder: &Path, metered: bool) -> Offline {
    let script = event.call.command().map(Script::parse);
    if event.phase != Phase::Before {
        let hints = ruling::hints(
            config,
            script.as_ref(),
            event.call.shell().map(|it| Start { background: it.background, notify: it.notify }).unwrap_or_default(),
        );
        return ruling::hint_text(&hints).map_or(Offline::Pass, |text| Offline::Steer(Steer::Hint(text)));
    }
    let ruling = Ruling::of_hook(config, event, script.as_ref(), folder);
    match (ruling.stance, config.gate.unattended) {
        (Stance::Deny, _) => Offline::Steer(Steer::Refuse(ruling.refusal())),
        (Stance::Agent | Stance::Allow, _) if !metered => Offline::Pass,
        (_, Unattended::Wait) => Offline::Wait,
        (_, Unattended::Refuse) => Offline::Steer(Steer::Refuse(super::cards::NOBODY.into())),
    }
}

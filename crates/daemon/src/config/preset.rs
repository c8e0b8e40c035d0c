//! The preset `project`, with which an agent works in its project unasked, and all else asks.

use anyhow::{Context, Result};
use sayso_policy::Stance;
use sayso_protocol::{Class, GateChange, Preset, Refusal};

use super::{Saving, Settings, document::Document};

const CANNOT_EDIT: &str = "[gate] is written in a form that sayso cannot edit; edit it yourself";

impl Settings {
    pub async fn preset(&self, saving: Saving) -> Result<Preset, Refusal> {
        Ok(Preset { saved: saving == Saving::Yes, ..self.edit(saving, apply).await? })
    }
}

pub(super) fn apply(document: &mut Document) -> Result<Preset> {
    let mut preset = Preset { gate: Default::default(), changes: Vec::new(), kept: Vec::new(), saved: false };
    for class in Class::ALL {
        let from = document.config.gate.stance(class);
        let to = match (from, class) {
            (Stance::Deny, _) => Stance::Deny,
            (_, Class::Read | Class::Write) => Stance::Allow,
            _ => Stance::Ask,
        };
        preset.gate.insert(class.to_string(), name(to).into());
        if from == Stance::Deny {
            // Where it only follows `read` or `write`, it goes on doing so, since that one stays denied too.
            preset.kept.push(class);
            continue;
        }
        document.set_text("gate", &class.to_string(), name(to)).context(CANNOT_EDIT)?;
        if from != to {
            let loosens = from > to && from > Stance::Agent;
            preset.changes.push(GateChange { class, from: name(from).into(), to: name(to).into(), loosens });
        }
    }
    Ok(preset)
}

fn name(stance: Stance) -> &'static str {
    match stance {
        Stance::Allow => "allow",
        Stance::Agent => "agent",
        Stance::Judge => "judge",
        Stance::Ask => "ask",
        Stance::Deny => "deny",
    }
}

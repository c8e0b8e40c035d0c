//! `rules preset`.

use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Class, Preset};

use crate::{
    api::Api,
    output::{Output, note, table},
};

pub const ROUTE: &[&str] = &["rules", "presets", "project"];

pub fn run(accept: bool, out: Output) -> Result<ExitCode> {
    let api = Api::connect()?;
    let plan: Preset = api.get(ROUTE)?;
    if !accept {
        return out.print(&plan, describe);
    }
    for change in plan.changes.iter().filter(|change| change.loosens) {
        note(format!("this loosens your setting of {} from \"{}\" to \"{}\"", change.class, change.from, change.to));
    }
    out.print(&api.post(ROUTE, &serde_json::json!({}))?, describe)
}

pub fn is_in_force(api: &Api) -> bool {
    api.get::<Preset>(ROUTE).is_ok_and(|preset| preset.changes.is_empty())
}

fn describe(preset: &Preset) -> String {
    let ending = match (preset.changes.is_empty(), preset.saved) {
        (true, _) => "Your config has this already.",
        (false, true) => "Saved. It holds at once, for every agent.",
        (false, false) => "Nothing is changed yet; \"sayso rules preset project --accept\" saves this.",
    };
    format!("{}\n\n{ending}", as_config(preset))
}

/// Gives the table as it can stand in the config, with each change as a comment.
pub fn as_config(preset: &Preset) -> String {
    let (was, loosened) = if preset.saved { ("was", "loosened") } else { ("now", "loosens") };
    let row = |class: Class| {
        let change = match preset.changes.iter().find(|change| change.class == class) {
            Some(change) if change.loosens => format!(" ({was} \"{}\": this {loosened} your setting)", change.from),
            Some(change) => format!(" ({was} \"{}\")", change.from),
            None if preset.kept.contains(&class) => " (your \"deny\" is kept)".into(),
            None => String::new(),
        };
        let stance = preset.gate.get(&class.to_string()).map_or("", String::as_str);
        [format!("{class} = \"{stance}\""), format!("# {}{change}", meaning(class))]
    };
    format!("[gate]\n{}", table(Class::ALL.map(row)))
}

fn meaning(class: Class) -> &'static str {
    match class {
        Class::Read => "looking at what is not secret",
        Class::Write => "edits, builds and tests in the project",
        Class::Run => "scripts, unknown programs and MCP tools",
        Class::Outside => "other folders, pushes and hosts",
        Class::Secret => "credentials and protected settings",
        Class::Irreversible => "deleting, discarding and publishing",
    }
}

//! `rules suggest`.

use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::Suggestion;

use super::{counted, scope};
use crate::{
    api::Api,
    output::{Output, table},
};

const NONE: &str = "There is no rule to suggest. Suggestions come from the asks that you allow.";
const SAVING: &str =
    "Save one with \"sayso rules add LIST RULE --project\" in its folder, or with a tap in the page's log.";

pub fn run(out: Output) -> Result<ExitCode> {
    let suggestions: Vec<Suggestion> = Api::connect()?.get(&["rules", "suggestions"])?;
    out.print(&suggestions, |suggestions| describe(suggestions))
}

fn describe(suggestions: &[Suggestion]) -> String {
    let these = match suggestions.len() {
        0 => return NONE.into(),
        1 => "This rule".into(),
        count => format!("These {count} rules"),
    };
    let row = |it: &Suggestion| {
        let needs = if it.needs.is_empty() { String::new() } else { format!("with \"{}\"", it.needs.join("\", \"")) };
        [counted(it.spared as usize, "ask"), it.list.to_string(), it.rule.clone(), scope(it.project.as_deref()), needs]
    };
    let spared = counted(suggestions.iter().map(|suggestion| suggestion.spared as usize).sum(), "ask");
    format!("{these} would have spared {spared}:\n\n{}\n\n{SAVING}", table(suggestions.iter().map(row)))
}

use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Class, Hint};
use sayso_shell::{Evaluation, Script, Start};
use serde::Serialize;

use crate::{
    autostart,
    output::{Output, table},
};

#[derive(clap::Args)]
pub struct Check {
    /// The shell command. It is not run
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
    /// The agent would start it in the background
    #[arg(long)]
    background: bool,
    /// The agent would be told when it ends
    #[arg(long)]
    notify: bool,
}

#[derive(Serialize)]
struct Checked {
    #[serde(flatten)]
    judgement: Evaluation,
    class: Class,
    hints: Vec<Hint>,
}

impl Check {
    /// The user's shell has taken the quotes off several words, so they get them back.
    fn text(&self) -> Result<String> {
        match self.command.as_slice() {
            [script] => Ok(script.clone()),
            words => Ok(shlex::try_join(words.iter().map(String::as_str))?),
        }
    }

    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (config, script) = (autostart::config(&autostart::paths()?)?, Script::parse(&self.text()?));
        let checked = Checked {
            judgement: config.rules.for_folder(&std::env::current_dir().unwrap_or_default()).evaluate(&script),
            class: script.class(),
            hints: script.hints(Start { background: self.background, notify: self.notify }, &config.hints),
        };
        out.print(&checked, describe)
    }
}

fn describe(Checked { judgement, class, hints }: &Checked) -> String {
    let fields = [
        ("decision", Some(judgement.decision.to_string())),
        ("rule", judgement.rule.clone()),
        ("part", judgement.part.clone()),
        ("why", Some(judgement.why.clone())),
        ("class", Some(class.to_string())),
    ];
    let hints = hints.iter().map(|hint| ["hint".into(), format!("{}: {}", hint.id, hint.text)]);
    table(fields.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).chain(hints))
}

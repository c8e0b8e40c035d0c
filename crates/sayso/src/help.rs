//! The first page of the help, which groups the commands by task, and the tips for a word that is no command.

use clap::{
    Command, Error, Subcommand,
    error::{ContextKind, ContextValue, ErrorKind},
};
use sayso_agents::Catalogue;

/// Each command that is not hidden stands in one group.
const GROUPS: &[(&str, &str)] = &[
    ("Start and stop", "run resume adopt interrupt kill rm prune"),
    ("Watch and talk", "ls status show attach send queue wait screen chat search logs replay events"),
    ("Answer", "asks answer ask log explain"),
    ("Set rules", "rules check"),
    ("Review and finish", "timeline diff undo commit merge pr ci usage"),
    ("Work from elsewhere", "open pair notify devices token hosts acp"),
    ("Set up", "demo setup doctor daemon completions man help"),
];
/// Each command stands with what other programs call it.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("run", "start new create spawn"),
    ("kill", "stop end close kill-session"),
    ("rm", "remove delete"),
    ("ls", "list ps sessions list-sessions"),
    ("attach", "a at switch attach-session"),
    ("resume", "continue restart restore"),
    ("answer", "allow approve deny reject"),
    ("prune", "clean gc"),
];
const USAGE: &str = "sayso                 The board: every session on one screen
       sayso AGENT [ARGS]    An agent with its own arguments, such as claude
       sayso COMMAND         See \"sayso help COMMAND\"";
const NAME_COLUMNS: usize = 13;

/// Describing every command takes time, so this is for a command line that may ask for this page.
pub fn grouped(mut command: Command, columns: usize) -> Command {
    command.build();
    let heading = *command.get_styles().get_header();
    let literal = *command.get_styles().get_literal();
    let entry = |command: &Command| {
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        let about = filled(&about, columns.saturating_sub(NAME_COLUMNS + 2)).join(&format!("\n  {:NAME_COLUMNS$}", ""));
        format!("  {literal}{:NAME_COLUMNS$}{literal:#}{about}\n", command.get_name())
    };
    let group = |(title, names): &(&str, &str)| {
        let entries: String = names.split(' ').filter_map(|name| command.find_subcommand(name)).map(entry).collect();
        format!("{heading}{title}:{heading:#}\n{entries}\n")
    };
    let groups: String = GROUPS.iter().map(group).collect();
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    command
        .override_usage(USAGE)
        .help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{options}{{after-help}}"))
}

/// Lets `sayso help AGENT` and the tip for a mistyped word know the agents. The first page does not list them.
pub fn with_agents(command: Command, catalogue: &Catalogue) -> Command {
    let agents = catalogue.listed().filter(|it| !crate::cmd::Command::has_subcommand(it.id())).map(|agent| {
        let (id, label) = (agent.id(), &agent.manifest.label);
        let about = format!(
            "Run {label} with its own arguments, which \"sayso {id} --help\" lists. \
             \"sayso run {id}\" takes sayso's flags"
        );
        // The parser keeps its names for as long as the program runs.
        Command::new(&*id.to_owned().leak()).about(about).hide(true).help_template("{about}")
    });
    command.subcommands(agents)
}

/// Points to the command that does what a word means, in place of one that only looks like it.
pub fn with_tip(mut error: Error) -> Error {
    let word = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).unwrap_or_default();
    let meant = OTHER_NAMES.iter().find(|(_, others)| others.split(' ').any(|other| other == word));
    if let Some((name, _)) = meant.filter(|_| error.kind() == ErrorKind::InvalidSubcommand) {
        error.insert(ContextKind::SuggestedSubcommand, ContextValue::String((*name).into()));
    }
    // This list would name the hidden commands too.
    error.remove(ContextKind::ValidSubcommand);
    error
}

/// Breaks a text between its words, into rows of about this many columns.
fn filled(text: &str, columns: usize) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match rows.last_mut().filter(|row| row.len() + word.len() < columns) {
            Some(row) => *row += &format!(" {word}"),
            None => rows.push(word.into()),
        }
    }
    rows
}

#[test]
fn every_command_stands_in_one_group() {
    let mut command = <crate::Cli as clap::CommandFactory>::command();
    command.build();
    for name in command.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name) {
        let places = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).filter(|it| *it == name).count();
        assert_eq!(places, 1, "{name}");
    }
}

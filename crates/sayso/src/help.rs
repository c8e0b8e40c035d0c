//! The first page of the help, which groups the commands by task.

use clap::Command;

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

//! The effects of one simple command, from what the tables know of its program.

mod matching;
mod roles;
mod row;
mod special;
mod table;

use sayso_protocol::Class;
use sayso_shell::{
    Direction, Role, Word, listed,
    programs::{
        Flag, hazards,
        kinds::{is_installed, program_name},
    },
};

#[cfg(test)]
pub use self::table::{FAMILIES, PROGRAMS};
pub use self::{
    matching::{Reading, fits},
    row::{Condition, Offer, Row},
    special::may_switch_branch,
    table::Program,
};
use crate::{Access, Sparing, Target, command::Walk};

/// Where people install tools for themselves.
pub const TOOL_FOLDERS: &str =
    "~/.cargo/bin ~/.local/bin ~/go/bin ~/.bun/bin ~/.deno/bin ~/.docker/bin /usr/local/go/bin";
/// Where a project keeps the tools that it depends on.
const PROJECT_TOOL_FOLDERS: [&str; 4] = ["node_modules/.bin", "venv/bin", "env/bin", "vendor/bin"];
/// The launchers that a project is given by its framework.
const PROJECT_LAUNCHERS: &str = "./gradlew ./mvnw bin/rails ./bin/rails bin/rake ./bin/rake bin/rspec ./bin/rspec ./manage.py ./artisan bin/console";

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Installed,
    /// A known tool that lies in the project.
    ProjectTool,
    /// A file that may only share a known program's name.
    Local,
}

/// Adds the effects of a program with these words, in which known values stand for their variables.
pub fn apply(walk: &mut Walk, words: &[Word]) {
    let Some((name, arguments)) = words.split_first() else { return };
    let (program, before) = (program_name(&name.text), walk.survey.effects.list.len());
    let (table, origin) = (Program::named(&program).map_or(&[][..], Program::rows), walk.origin(name));
    let reading = Reading::of(&program, table, arguments, walk.current().launches);
    let is_known = reading.rows.iter().any(|row| !row.goes_on) || walk.current().role == Role::Transparent;
    if origin == Origin::Installed && reading.only_explains(arguments) {
        return walk.survey.deed(Class::Read, "Prints help");
    }
    if origin == Origin::Local || !is_known {
        walk.unknown_program(name, &reading);
    } else {
        walk.apply_folders(&reading);
        walk.apply_roles(&reading);
        walk.hazards(&program, &reading);
        reading.rows.iter().filter_map(|row| row.special).for_each(|special| special.apply(walk, &reading));
    }
    let least = if origin == Origin::Local { Class::Secret } else { Class::Read };
    for row in reading.rows.iter().chain(&reading.alternative) {
        let words =
            reading.arguments.operands.iter().take(row.words.len().max(usize::from(row.offer == Some(Offer::Next))));
        let named = words.fold(program.clone(), |text, word| text + " " + &word.text);
        row.classes.iter().filter(|class| **class >= least).for_each(|class| walk.is(*class, row, &named));
    }
    if origin == Origin::ProjectTool {
        walk.survey.path(name, Access::WorkIn);
    }
    if reading.may_be_graver || reading.alternative.is_some_and(|row| row.special.is_some() && row.classes.is_empty()) {
        walk.survey.doubt(format!("an argument could make {program} do more"));
    }
    let added = walk.survey.effects.list.get(before..).unwrap_or_default();
    let (is_empty, runs) = (added.is_empty(), added.iter().any(|effect| effect.class == Class::Run));
    if runs {
        let texts = walk.current().targets(Direction::Text).chain(arguments);
        texts.filter(|word| word.text.contains([' ', '\n', '('])).for_each(|word| walk.secrets_named_in(&word.text));
    }
    if is_empty && walk.survey.sparing != Sparing::Needless && !reading.rows.last().is_some_and(|row| row.is_invisible)
    {
        walk.survey.deed(Class::Read, "Only looks");
    }
}

impl Walk<'_, '_> {
    fn origin(&mut self, name: &Word) -> Origin {
        let folder = name.text.rsplit_once('/').map_or("", |(folder, _)| folder);
        let below_home = self.survey.effects.home.as_ref().and_then(|home| folder.strip_prefix(home.to_str()?));
        let is_tool =
            listed(TOOL_FOLDERS, folder) || below_home.is_some_and(|rest| listed(TOOL_FOLDERS, &format!("~{rest}")));
        if !name.is_literal() {
            Origin::Local
        } else if is_installed(&name.text) || is_tool {
            Origin::Installed
        } else if is_project_tool(&name.text) {
            Origin::ProjectTool
        } else {
            Origin::Local
        }
    }

    fn unknown_program(&mut self, name: &Word, reading: &Reading) {
        let kind = if name.text.contains('/') {
            "Runs a script or a local program"
        } else if Program::named(&name.text).is_some() {
            "Runs what sayso cannot see into"
        } else {
            "Runs a program that sayso does not know"
        };
        self.survey.deed(Class::Run, format!("{kind}: {}", name.text));
        self.survey.works_here();
        let values = reading.arguments.flags.iter().filter_map(|flag| flag.value.as_ref());
        values.chain(&reading.arguments.operands).chain([name]).for_each(|word| self.guess(word, Access::Search));
    }

    /// Adds the effect of a flag or an argument that writes or runs things in a way that no row describes.
    fn hazards(&mut self, program: &str, reading: &Reading) {
        let is_described = |flag: &Flag| reading.rows.iter().any(|row| row.takes_value(&flag.name).is_some());
        let Some(why) = hazards::find(program, &reading.arguments, is_described) else { return };
        self.survey.doubt(why);
        let values =
            reading.arguments.flags.iter().filter(|flag| !is_described(flag)).filter_map(|flag| flag.value.as_ref());
        let operands = reading.rest().iter().filter(|word| !word.text.contains([' ', '{']));
        values.chain(operands).filter(|word| word.is_literal()).for_each(|word| self.guess(word, Access::WorkIn));
    }

    /// Adds a class that a row gives the call.
    fn is(&mut self, class: Class, row: &Row, named: &str) {
        let usual = match class {
            Class::Read => return,
            Class::Write => "Runs a known tool",
            Class::Run => "Runs what sayso cannot see into",
            Class::Outside => "Reaches beyond the project",
            Class::Secret => "Shows or changes credentials",
            Class::Irreversible => "Cannot be undone",
        };
        // The phrase and the words of the gravest class speak for the whole row.
        let is_gravest = row.classes.iter().all(|other| *other <= class);
        let words = if is_gravest { format!("{}: {named}", row.phrase.unwrap_or(usual)) } else { String::new() };
        self.survey.add(class, Target::Deed(words.into()));
        if matches!(class, Class::Write | Class::Run) {
            self.survey.works_here();
        }
    }
}

/// Says whether sayso knows a program that has no subcommands and launches no other.
pub fn is_plain_program(name: &str) -> bool {
    let is_plain =
        |row: &Row| row.words.is_empty() && !row.conditions.iter().any(|it| matches!(it, Condition::Launches));
    Program::named(name).is_some_and(|program| program.family == "files" && program.rows().iter().all(is_plain))
        || listed("echo pwd cd which", name)
}

/// Says whether sayso knows a program whose name, unlike `rm`, `test` or `kill`, is hardly ever a subcommand's.
pub fn is_tool(name: &str) -> bool {
    Program::named(name).is_some_and(|program| !listed("files shell system", program.family))
}

pub fn is_project_tool(path: &str) -> bool {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    listed(PROJECT_LAUNCHERS, path) || PROJECT_TOOL_FOLDERS.iter().any(|end| folder.ends_with(end))
}

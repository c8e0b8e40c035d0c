//! Gives each of a call's words the role that its program's rows name.

use std::path::Path;

use sayso_protocol::Class;
use sayso_shell::{Word, programs::Flag};

use super::{
    matching::Reading,
    row::{Role, Row, Slot},
};
use crate::{Access, Protection, Target, command::Walk, protection};

/// Names that a filter such as `*.env` or `.e*` is tried on.
const SAMPLE_SECRETS: [&str; 4] = [".env", ".env.local", "id_rsa", "server.pem"];

impl Walk<'_, '_> {
    /// Moves the call to the folders that its flags name, so that its other paths count from there.
    pub(super) fn apply_folders(&mut self, reading: &Reading) {
        for flag in flags(reading) {
            if let (Some(Role::Folder), Some(value)) = (role_of_flag(&reading.rows, flag), &flag.value) {
                self.run_in(value);
            }
        }
    }

    pub(super) fn apply_roles(&mut self, reading: &Reading) {
        let deciding = || reading.rows.iter().filter(|row| !row.goes_on);
        let builds =
            deciding().any(|row| row.classes.contains(&Class::Write) || row.special.is_some_and(|it| it.runs_tasks));
        let usual = Role::Guess(if builds { Access::WorkIn } else { Access::Search });
        let of_values = reading.rows.iter().find_map(|row| role_in(row, Slot::Values)).unwrap_or(usual);
        for flag in flags(reading) {
            match (role_of_flag(&reading.rows, flag).unwrap_or(of_values), &flag.value) {
                (Role::Folder, _) | (_, None) => {}
                (role, Some(value)) => self.apply_role(role, value, reading.rest()),
            }
        }
        for row in deciding() {
            self.apply_to_operands(row, reading, usual);
        }
    }

    fn apply_to_operands(&mut self, row: &Row, reading: &Reading, usual: Role) {
        let operands = reading.arguments.operands.get(row.words.len()..).unwrap_or_default();
        let first_test = reading.arguments.flags.iter().find(|flag| flag.name.len() > 2).map(|flag| flag.position);
        let roots = first_test.unwrap_or(operands.len());
        for (at, word) in operands.iter().enumerate() {
            let slots = [
                (Slot::First, at == 0),
                (Slot::Last, at + 1 == operands.len()),
                (Slot::Roots, at < roots),
                (Slot::Operands, true),
            ];
            let role = slots.into_iter().filter(|(_, holds)| *holds).find_map(|(slot, _)| role_in(row, slot));
            self.apply_role(role.unwrap_or(usual), word, &operands[..at]);
        }
        let has_none = operands.len() <= usize::from(role_in(row, Slot::First).is_some());
        let implied = [(Slot::Here, true), (Slot::Roots, roots == 0), (Slot::Otherwise, has_none)];
        for role in implied.into_iter().filter(|(_, holds)| *holds).filter_map(|(slot, _)| role_in(row, slot)) {
            self.apply_role(role, &Word::literal("."), operands);
        }
    }

    /// `others` are the operands that a destination receives.
    fn apply_role(&mut self, role: Role, word: &Word, others: &[Word]) {
        match role {
            Role::Text | Role::Switch => {}
            Role::Path(access) => self.survey.path(word, access),
            Role::Guess(access) => self.guess(word, access),
            Role::Folder => self.run_in(word),
            Role::Destination if others.is_empty() => self.survey.path(word, Access::Fill),
            Role::Destination => others.iter().for_each(|source| self.copy(source, word)),
            Role::Filter => self.filter(word),
            Role::Data => self.data(word),
            Role::Address { sends } => self.survey.address(word, sends),
            Role::Remote if word.text.starts_with(['/', '.', '~']) => self.survey.path(word, Access::Search),
            Role::Remote if word.text.contains([':', '$']) => self.survey.address(word, false),
            Role::Remote => {}
        }
    }

    /// Adds the write of a copy, a move or a link, which goes into the destination if that is a folder.
    fn copy(&mut self, source: &Word, destination: &Word) {
        let sources = self.survey.resolve(source);
        for target in self.survey.resolve(destination) {
            let Some(target) = target else { return self.survey.path(destination, Access::Fill) };
            let is_folder = self.survey.files.is_folder(&target);
            if !is_folder {
                self.survey.known_path(target.clone(), Access::Fill);
            }
            // The folder may also be one that the script has only just made.
            let may_be_made = self.script.calls[..self.at].iter().any(|call| call.is("mkdir mv cp ln"));
            if !is_folder && !may_be_made && !destination.text.ends_with('/') {
                continue;
            }
            for path in &sources {
                let takes_content =
                    source.text.ends_with(['/', '.']) || self.current().arguments.has("-T --no-target-directory");
                let name = path.as_deref().and_then(Path::file_name).filter(|_| !takes_content);
                self.survey.known_path(name.map_or(target.clone(), |name| target.join(name)), Access::Fill);
            }
        }
    }

    fn filter(&mut self, word: &Word) {
        let pattern = word.text.rsplit('/').next().unwrap_or_default();
        let is_secret =
            |name: String| protection(name.as_ref(), self.survey.files.disk.landmarks()) == Protection::Secret;
        let names_one = ["", "a"].iter().any(|stand_in| is_secret(pattern.replace('*', stand_in)));
        let singles_out = pattern.trim_start_matches('*').starts_with(['.', 'i'])
            && !pattern.starts_with("*.")
            && SAMPLE_SECRETS.iter().any(|name| sayso_shell::wildcard_matches(&pattern.replace('?', "*"), name));
        if !word.text.starts_with('!') && (names_one || singles_out) {
            self.survey.add(Class::Secret, Target::UnknownPath { access: Access::Read, text: word.text.clone() });
        }
    }

    fn data(&mut self, word: &Word) {
        let value = word
            .text
            .split_once('=')
            .filter(|(name, _)| !name.contains('@'))
            .map_or(word.text.as_str(), |(_, value)| value);
        let named = value.split_once('@').filter(|(name, _)| name.is_empty() || !word.text.contains(['=', '{', ' ']));
        if let Some(file) = named.map(|(_, file)| file).or(value.strip_prefix('<')) {
            self.survey.path(&word.with_text(file.split(';').next().unwrap_or(file)), Access::Read);
        }
    }
}

fn flags(reading: &Reading) -> impl Iterator<Item = &Flag> {
    reading.arguments.globals.iter().chain(&reading.arguments.flags).chain(&reading.arguments.possible_flags)
}

fn role_in(row: &Row, wanted: Slot) -> Option<Role> {
    row.roles.iter().find(|(slot, _)| *slot == wanted).map(|(_, role)| *role)
}

/// A subcommand's own meaning of a flag comes before the program's.
fn role_of_flag(rows: &[&Row], flag: &Flag) -> Option<Role> {
    let in_row = |row: &&Row| {
        let is_named = |slot: &Slot| matches!(slot, Slot::Flag(names) if super::row::is_one_of(names, &flag.name));
        row.roles.iter().find(|(slot, _)| is_named(slot)).map(|(_, role)| *role)
    };
    let specific = rows.iter().rev().filter(|row| !row.words.is_empty() && flag.position > 0).find_map(in_row);
    specific.or_else(|| rows.iter().find_map(in_row))
}

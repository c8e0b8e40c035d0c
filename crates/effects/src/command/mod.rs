//! Follows a script from call to call, with the folders and values that each may see.

mod changes;
mod environment;
mod guesses;
mod values;

use sayso_protocol::Class;
use sayso_shell::{Call, Direction, Role, SETTERS, Script, Word, listed};

pub use self::{
    changes::{Changes, Key},
    environment::is_credential,
    values::SOME_NUMBER,
};
use crate::{
    Access, Sparing, Target,
    limits::MAX_VALUES,
    programs,
    survey::{Folder, Survey},
};

/// What the effects of a program are worked out with.
pub struct Walk<'s, 'a> {
    pub survey: &'s mut Survey<'a>,
    pub script: &'s Script,
    pub changes: Changes,
    /// The index of the call at hand.
    pub at: usize,
    first_folder: Folder,
    /// Each call's words with their values filled in, and the folders that they count from.
    said: Vec<(Vec<Word>, Vec<Folder>)>,
}

pub fn walk(survey: &mut Survey, script: &Script) {
    let first_folder = survey.folders.first().cloned().flatten();
    if let Some(why) = &script.doubt {
        survey.doubt(why.clone());
    }
    let mut walk = Walk { survey, script, changes: Changes::default(), at: 0, first_folder, said: Vec::new() };
    for (at, call) in script.calls.iter().enumerate() {
        (walk.at, walk.survey.part) = (at, Some(at));
        walk.enter_loops();
        walk.call(call);
    }
    walk.trace_unknown_reads();
}

impl<'s> Walk<'s, '_> {
    pub fn current(&self) -> &'s Call {
        &self.script.calls[self.at]
    }

    fn call(&mut self, call: &Call) {
        self.enter_folders();
        self.survey.sparing = Sparing::ByTarget;
        if let Some(why) = call.doubt() {
            self.survey.doubt(why);
        }
        self.environment(call);
        self.redirections(call);
        self.survey.sparing = if call.role == Role::Program { Sparing::ByCommand } else { Sparing::Needless };
        if call.role == Role::Syntax || call.words.is_empty() {
            return;
        }
        for words in self.with_values(&call.words[..call.words.len().saturating_sub(call.launched_words).max(1)]) {
            if self.survey.is_full() {
                break;
            } else if call.is("cd pushd popd") && sayso_shell::programs::kinds::is_installed(&call.words[0].text) {
                self.change_folder(call, words.get(1..).unwrap_or_default());
            } else {
                self.enter_folders();
                // `find -execdir` moves only what it launches, while a flag such as git's `-C` moves the call itself.
                let unmoved = call.is("find").then(|| self.survey.folders.clone());
                programs::apply(self, &words);
                self.survey.note_said(&words, unmoved, false);
                self.said.push((words, self.survey.folders.clone()));
            }
        }
    }

    fn enter_folders(&mut self) {
        let first = self.first_folder.as_ref().map(|folder| Word::literal(&folder.to_string_lossy()));
        let folders = self.changes.values(&Key::Folder, self.at, 0, || vec![first]);
        self.survey.folders = folders.into_iter().map(|folder| folder.map(|word| word.text.into())).collect();
    }

    /// What a loop changes may be seen by its earlier calls in the next round.
    fn enter_loops(&mut self) {
        let at = self.at;
        for found in self.script.loops.iter().filter(|found| found.calls.start == at) {
            let outlasts_round = |call: &&Call| call.sway.subshell.as_ref().is_none_or(|subshell| subshell.start <= at);
            let header = if found.kind == sayso_shell::LoopKind::For { found.head.end } else { at };
            for call in &self.script.calls[header..found.calls.end] {
                let variables =
                    assigned_names(call).filter(|_| outlasts_round(&call)).map(|name| Key::Variable(name.into()));
                let folder = (call.is("cd pushd popd") && outlasts_round(&call)).then_some(Key::Folder);
                let branch = programs::may_switch_branch(call).then_some(Key::Branch);
                for key in variables.chain(folder).chain(branch) {
                    self.changes.add(key, vec![None], at..at, usize::MAX);
                }
            }
        }
    }

    fn redirections(&mut self, call: &Call) {
        for redirect in &call.redirects {
            let (access, sparing) = match redirect.direction {
                Direction::Read => (Access::Read, Sparing::Needless),
                Direction::Overwrite | Direction::Append => (Access::Write, Sparing::ByTarget),
                Direction::Duplicate | Direction::Text => continue,
            };
            self.survey.sparing = sparing;
            for target in self.with_values(std::slice::from_ref(&redirect.target)).iter().flatten() {
                let is_socket = target.text.contains("/dev/tcp/") || target.text.contains("/dev/udp/");
                if is_socket || (target.expands && call.may_open_socket()) {
                    self.survey.add_spared(Class::Outside, Target::Host { name: None, sends: true }, Sparing::ByTarget);
                }
                self.survey.path(target, access);
                if redirect.direction == Direction::Overwrite {
                    self.survey.note_said(std::slice::from_ref(target), None, true);
                }
            }
        }
    }

    fn change_folder(&mut self, call: &Call, words: &[Word]) {
        self.survey.deed(Class::Read, "Changes the folder");
        let target = match words.iter().find(|word| !listed("-L -P -e --", &word.text)) {
            None if call.program == "cd" => Word::literal("~"),
            Some(word) if call.program != "popd" && !word.text.starts_with(['-', '+']) && words.len() < 3 => {
                word.clone()
            }
            _ => Word::unknown(),
        };
        if target.expands {
            self.survey.path(&target, Access::List);
        }
        let folders = self.folders_named(&target);
        // A `cd` to a folder that is not there fails, and what follows a `;` then runs where it was.
        let moves_files = self
            .survey
            .effects
            .list
            .iter()
            .any(|effect| matches!(&effect.target, Target::Path(it) if it.access == Access::Delete));
        let exists = !moves_files
            && folders.iter().all(|it| it.as_ref().is_some_and(|it| self.survey.files.is_folder(it.text.as_ref())));
        let sure_until = match (self.script.negates, exists) {
            (_, true) => call.sway.ran_until,
            (false, false) => call.sway.succeeded_until,
            (true, false) => 0,
        };
        self.changes.add(Key::Folder, folders, self.at + 1..sure_until, shell_end(call));
    }

    /// Gives the folders that a word may lead to, both by its text and through its links.
    pub fn folders_named(&mut self, word: &Word) -> Vec<Option<Word>> {
        let mut paths = self.survey.resolve(word);
        if paths.len() > MAX_VALUES {
            paths = vec![None];
        }
        let mut folders = Vec::new();
        for path in paths {
            self.survey.note_folder(&path);
            let readings =
                path.map_or([None, None], |it| [Some(self.survey.files.real(&it)), Some(sayso_system::normalized(it))]);
            folders.extend(readings.map(|path| path.map(|path| Word::literal(&path.to_string_lossy()))));
        }
        folders.dedup();
        folders
    }

    /// Has the call at hand, and whatever it launches, run in another folder.
    pub fn run_in(&mut self, word: &Word) {
        let (folders, end) = (self.folders_named(word), self.current().launched_until);
        self.survey.folders =
            folders.iter().map(|folder| folder.as_ref().map(|word| word.text.clone().into())).collect();
        self.changes.add(Key::Folder, folders, self.at + 1..end, end);
    }
}

/// Gives the index past which nothing is seen of what a call does to its shell.
fn shell_end(call: &Call) -> usize {
    call.sway.subshell.as_ref().map_or(usize::MAX, |subshell| subshell.end)
}

/// Gives the variables of its shell to which a call may give a value.
fn assigned_names(call: &Call) -> impl Iterator<Item = &str> {
    let assignments = call.assignments.iter().filter(|_| call.words.is_empty());
    let arguments = call.words.iter().skip(1).filter(|_| call.is(SETTERS) || call.is("unset"));
    assignments.chain(arguments).map(|word| word.assignment().map_or(word.text.as_str(), |(name, _)| name))
}

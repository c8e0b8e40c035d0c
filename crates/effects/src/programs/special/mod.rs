//! The programs whose effects no row can describe, because they depend on what an argument says.

mod filters;
mod gh;
mod git;
mod graphql;
mod http;
mod packages;
mod patches;
mod perl;
mod push;
mod statements;
mod tasks;

pub use git::may_switch_branch;
use sayso_protocol::Class;
use sayso_shell::Word;

use super::Reading;
use crate::command::Walk;

/// It is named in a row as `@name`.
#[derive(Clone, Copy)]
pub struct Special {
    apply: fn(&mut Walk, &Reading),
    ceiling: Class,
    /// It runs tasks, which may write what their arguments name.
    pub runs_tasks: bool,
}

impl Special {
    pub fn named(name: &str) -> Option<Self> {
        let (apply, ceiling): (fn(&mut Walk, &Reading), _) = match name {
            "git-options" => (git::options, Class::Read),
            "checkout" => (git::checkout, Class::Irreversible),
            "switch" => (git::switch, Class::Read),
            "leaves-branch" => (git::leave_branch, Class::Read),
            "push" => (push::push, Class::Irreversible),
            "gh-api" => (gh::api, Class::Irreversible),
            "gh-host" => (gh::host, Class::Read),
            "comment" => (gh::comment, Class::Outside),
            "request" => (http::request, Class::Irreversible),
            "task" => (tasks::first, Class::Irreversible),
            "tasks" => (tasks::all, Class::Irreversible),
            "task-flags" => (tasks::in_flags, Class::Irreversible),
            "environment" => (filters::environment, Class::Read),
            "printenv" => (filters::printenv, Class::Read),
            "remote-paths" => (http::remote_paths, Class::Outside),
            "downloads" => (packages::downloaded_tool, Class::Read),
            "pip" => (packages::pip, Class::Outside),
            "patch" => (patches::apply, Class::Run),
            "substitutions" => (perl::substitutions, Class::Run),
            "statements" => (statements::read, Class::Irreversible),
            "sqlite" => (statements::sqlite, Class::Irreversible),
            "unknown-folder" => (|walk, _| walk.run_in(&Word::unknown()), Class::Read),
            _ => return None,
        };
        Some(Self { apply, ceiling, runs_tasks: name.starts_with("task") })
    }

    pub fn apply(self, walk: &mut Walk, reading: &Reading) {
        (self.apply)(walk, reading);
    }

    /// Gives the gravest class that more words after the row's own could lead to.
    pub fn ceiling(self) -> Class {
        self.ceiling
    }
}

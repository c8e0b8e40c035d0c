//! What a checkpoint must hold for a call, and what it cannot.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use sayso_checkpoint::Target;
use sayso_effects::{
    Access, Effect, Effects, Files, Surroundings, Touch,
    harm::{Act, Harm, Name, harms},
};
use sayso_protocol::{Action, Class, Form, Shell, ToolCall};
use sayso_shell::Script;

use super::{
    bounds::{Allowance, Bounds},
    rehearsal::Rehearsal,
    tree::{Tree, is_virtual},
};

/// The programs that change only the files which they are given.
const PLAIN_PROGRAMS: &str = "rm rmdir unlink mv cp ln touch mkdir chmod echo printf cat tee";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// The real root of the call's project. It is `None` if that would hold too much.
    pub root: Option<PathBuf>,
    pub targets: Vec<Target>,
    /// The call is an edit, and changes nothing but its targets.
    pub is_exact: bool,
    /// The call is a command that by its text changes nothing but its targets.
    pub is_plain: bool,
    /// What no undo takes back, in plain words.
    pub lasting: Vec<String>,
    /// What reaches beyond the project, in plain words.
    pub outside: Vec<String>,
    /// The secret files that it reads, and so may copy.
    pub secrets: Vec<PathBuf>,
    /// It is false only if the call surely changes no file.
    pub may_write: bool,
}

impl Scope {
    pub fn of(call: &ToolCall, around: Surroundings) -> Self {
        Self::within(call, around, Bounds::FOR_A_CHECKPOINT)
    }

    pub(super) fn within(call: &ToolCall, around: Surroundings, bounds: Bounds) -> Self {
        let script = call.command().map(Script::parse);
        let (effects, harms, _) = match &script {
            Some(script) => harms(call, script, around),
            None => (Effects::of(call, None, around), Vec::new(), None),
        };
        let is_misread = matches!(&call.action, Action::Shell(shell) if !is_read_exactly(shell));
        let only_looks = matches!(call.action, Action::Read { .. } | Action::Fetch { .. } | Action::Converse { .. });
        let scope = Self {
            root: effects.project.clone(),
            outside: effects.sentences_of(|effect| effects.is_outside(effect)),
            may_write: !only_looks && (is_misread || effects.list.iter().any(Effect::may_write)),
            ..Self::default()
        };
        if !scope.may_write {
            return scope;
        }
        let read_secret = |effect: &Effect| match &effect.target {
            sayso_effects::Target::Path(touch) if effect.class == Class::Secret && !touch.access.changes() => {
                Some(touch.real().into())
            }
            _ => None,
        };
        let secrets = effects.list.iter().filter_map(read_secret).collect();
        let rehearsal = Rehearsal::of(&harms, None, bounds);
        let mut targets = Targets::new(&effects, around, bounds);
        targets.add_rehearsed(&rehearsal);
        targets.add_named(script.as_ref(), &harms);
        let is_unknown_path = |effect: &Effect| matches!(effect.target, sayso_effects::Target::UnknownPath { .. });
        let is_found = |effect: &Effect| {
            let finds = |harm: &Harm| Some(harm.part) == effect.part && uses_search(harm);
            is_unknown_path(effect) && rehearsal.unknown.is_empty() && harms.iter().any(finds)
        };
        // An edit whose paths the agent does not say is taken to stay in the project.
        let is_unnamed_edit = matches!(&call.action, Action::Edit { paths, .. } if paths.is_empty());
        let mut lasting = effects.sentences_of(|effect| effect.is_lasting() && !is_found(effect) && !is_unnamed_edit);
        lasting.extend(targets.too_broad.iter().map(|path| format!("May write anywhere in {}", effects.short(path))));
        if rehearsal.tree.allowance.is_spent || rehearsal.git_failure.is_some() {
            lasting.push("May change ignored files that sayso could not list".into());
        }
        let is_path = |effect: &Effect| matches!(effect.target, sayso_effects::Target::Path(_));
        let is_exact = matches!(call.action, Action::Edit { .. }) && effects.list.iter().all(is_path);
        let is_plain_part = |effect: &Effect| {
            let call = script.as_ref().zip(effect.part).and_then(|(script, part)| script.calls.get(part));
            let is_root =
                matches!(&effect.target, sayso_effects::Target::Path(it) if scope.root.as_deref() == Some(it.real()));
            let is_told = matches!(effect.target, sayso_effects::Target::Path(_) | sayso_effects::Target::Deed(_));
            call.is_some_and(|call| call.is(PLAIN_PROGRAMS)) && is_told && !is_root
        };
        let is_plain =
            !is_misread && lasting.is_empty() && effects.list.iter().filter(|it| it.may_write()).all(is_plain_part);
        Self { targets: targets.finish(), is_exact, is_plain, lasting, secrets, ..scope }
    }
}

/// Says whether a shell runs just what sayso reads in the command's text.
pub(super) fn is_read_exactly(shell: &Shell) -> bool {
    match shell.form {
        Form::Script => true,
        Form::Lines => !shell.text.contains("<<"),
        Form::Screen | Form::Foreign => false,
    }
}

fn uses_search(harm: &Harm) -> bool {
    let names = match &harm.act {
        Act::Remove { names, .. } | Act::Overwrite(names) => names,
        Act::Put(put) => &put.sources,
        Act::Redirect(_) | Act::MakeFolders(_) | Act::Git(_) | Act::Unknown(_) => return false,
    };
    names.iter().any(|name| matches!(name, Name::Found(_)))
}

/// The targets of one call while they are collected.
struct Targets<'a> {
    effects: &'a Effects,
    files: Files<'a>,
    /// The disk as it is now.
    tree: Tree,
    /// Each path, with whether it is deep.
    paths: BTreeMap<PathBuf, bool>,
    /// The folders that the call fills, and that hold too much to be saved.
    too_broad: Vec<PathBuf>,
}

impl<'a> Targets<'a> {
    fn new(effects: &'a Effects, around: Surroundings<'a>, bounds: Bounds) -> Self {
        let (files, tree) = (Files::new(around.disk), Tree::new(Allowance::new(bounds)));
        Self { effects, files, tree, paths: BTreeMap::new(), too_broad: Vec::new() }
    }

    /// Adds a path, and each folder that must be made for it.
    fn add(&mut self, path: &Path, is_deep: bool) {
        let path = self.tree.locate(path);
        if is_virtual(&path) {
            return;
        }
        for folder in path.ancestors().skip(1).take_while(|folder| self.tree.kind(folder).is_none()) {
            self.paths.entry(folder.into()).or_default();
        }
        *self.paths.entry(path).or_default() |= is_deep;
    }

    /// Adds a path that is written with whatever is in it. The walk of the project sees to the project's own root.
    fn add_filled(&mut self, path: &Path) {
        if self.files.is_too_broad(path) {
            self.too_broad.push(path.into());
        } else if self.effects.project.as_deref() != Some(path) {
            self.add(path, true);
        }
    }

    fn add_rehearsed(&mut self, rehearsal: &Rehearsal) {
        rehearsal.victims.keys().chain(&rehearsal.emptied).for_each(|path| self.add(path, true));
        for Target { path, is_deep } in &rehearsal.changed {
            if *is_deep { self.add_filled(path) } else { self.add(path, false) }
        }
    }

    /// Adds the paths that the call's effects name.
    fn add_named(&mut self, script: Option<&Script>, harms: &[Harm]) {
        let is_played = |harm: &&Harm| !matches!(harm.act, Act::Redirect(_) | Act::Unknown(_));
        let played: HashSet<usize> = harms.iter().filter(is_played).map(|harm| harm.part).collect();
        for effect in &self.effects.list {
            let sayso_effects::Target::Path(touch) = &effect.target else { continue };
            let call = script.zip(effect.part).and_then(|(script, part)| script.calls.get(part));
            let descends = call.is_some_and(|it| it.is("chmod chown chgrp") && it.arguments.has("--recursive"));
            match touch.access {
                Access::List | Access::Read | Access::Search | Access::WorkIn => {}
                // The rehearsal knows these better.
                Access::Fill | Access::Delete if effect.part.is_some_and(|part| played.contains(&part)) => {}
                Access::Delete => touch.trail.iter().take(1).for_each(|path| self.add(path, true)),
                Access::Write if !descends => self.add_written(touch),
                Access::Write | Access::Fill => self.add_filled(touch.real()),
            }
        }
    }

    /// Adds a file and each link that leads to it, since a program may write through a link or replace it.
    fn add_written(&mut self, touch: &Touch) {
        touch.trail.iter().for_each(|path| self.add(path, false));
    }

    /// Gives the targets in order, without those that lie in a deep one.
    fn finish(self) -> Vec<Target> {
        let mut targets: Vec<Target> = Vec::new();
        for (path, is_deep) in self.paths {
            if !targets.last().is_some_and(|last| last.is_deep && path.starts_with(&last.path)) {
                targets.push(Target { path, is_deep });
            }
        }
        targets
    }
}

//! Which of a call's effects the allow rules spare. Such rules are read strictly.

use sayso_effects::{Effect, Files, Protection, Sparing, Target, protection};
use sayso_protocol::{Class, Form};
use sayso_shell::{Role, Script, programs::hazards, wildcard_matches};

use crate::{
    Rule,
    case::Case,
    rule::{Kind, mcp_key},
};

pub struct Weighed<'a> {
    pub effect: &'a Effect,
    /// The effect's class. A fetch from a host with a rule is only a read.
    pub class: Class,
    pub cover: Cover<'a>,
}

#[derive(Clone)]
pub enum Cover<'a> {
    Rule(&'a Rule),
    Needless,
    /// The text, if any, says why a rule for its command does not do.
    Missing(Option<String>),
}

pub fn weigh<'a>(case: &'a Case, allow: &[&'a Rule]) -> Vec<Weighed<'a>> {
    let allow = if case.is_exact() { allow } else { &[] };
    let (commands, mut files) =
        (case.script.as_ref().map(|script| of_commands(script, allow)), Files::new(case.around.disk));
    let weighed = |effect: &'a Effect| {
        let by_target = allow.iter().find(|rule| covers_target(case, rule, effect, &mut files));
        let by_command = effect.part.zip(commands.as_ref()).map(|(at, commands)| &commands[at]);
        let cover = match (by_target, effect.sparing, by_command) {
            (Some(rule), ..) => Cover::Rule(rule),
            (None, Sparing::Needless, _) => Cover::Needless,
            (None, Sparing::ByCommand, Some(cover)) => cover.clone(),
            (None, _, Some(Cover::Rule(_))) => Cover::Missing(Some(format!(
                "a rule for the command does not cover this: {}",
                case.effects.sentence(effect)
            ))),
            (None, ..) => Cover::Missing(None),
        };
        let is_known_host = by_target.is_some() && matches!(effect.target, Target::Host { .. });
        let least = if case.form() == Form::Foreign { Class::Run } else { Class::Read };
        Weighed { effect, class: if is_known_host { Class::Read } else { effect.class.max(least) }, cover }
    };
    case.effects.list.iter().map(weighed).collect()
}

/// Gives the rule for each simple command.
fn of_commands<'a>(script: &Script, allow: &[&'a Rule]) -> Vec<Cover<'a>> {
    let mut covers: Vec<Cover> = Vec::with_capacity(script.calls.len());
    // Each entry is a rule that fits the call before, and what that rule says of the command inside it.
    let mut handed_on: Vec<(&Rule, &Rule)> = Vec::new();
    for (at, call) in script.calls.iter().enumerate() {
        let (mut cover, handed) = (Cover::Missing(None), std::mem::take(&mut handed_on));
        let is_wrapper = call.role == Role::Transparent && call.launched_until > at + 1;
        for (written, rule) in allow.iter().map(|rule| (*rule, *rule)).chain(handed) {
            match if let Kind::Command(command) = &rule.kind { command.allows(call) } else { None } {
                Some(Ok(())) if is_wrapper && let Some(inner) = &rule.wrapped => handed_on.push((written, inner)),
                Some(Ok(())) => cover = Cover::Rule(written),
                Some(Err(hazard)) => cover = Cover::Missing(Some(hazard)),
                None => {}
            }
            if !is_wrapper && matches!(cover, Cover::Rule(_)) {
                break;
            }
        }
        // The rule for a runner, such as `uv run pytest`, speaks for the command inside.
        let is_runner =
            |outer: &usize| script.calls[*outer].launched_until > at && script.calls[*outer].role == Role::Program;
        if let (Cover::Missing(_), true) = (&cover, call.place.vouched_for)
            && let Some(runner) = (0..at).rfind(is_runner)
            && hazards::find(&call.program, &call.arguments, |_| false).is_none()
        {
            cover = covers[runner].clone();
        }
        covers.push(cover);
    }
    covers
}

fn covers_target(case: &Case, rule: &Rule, effect: &Effect, files: &mut Files) -> bool {
    match (&rule.kind, &effect.target) {
        (Kind::Path(rule), Target::Path(touch)) => {
            let needed = touch.trail.iter().map(|path| protection(path, files.disk.landmarks())).max();
            // A folder that is protected for what it holds is spared only by a rule that names a secret.
            let needed = needed.filter(|it| *it >= Protection::Control).unwrap_or(Protection::Secret);
            let may_spare = match effect.class {
                Class::Read | Class::Write | Class::Outside => true,
                Class::Secret => rule.protection(files) >= needed,
                Class::Run | Class::Irreversible => false,
            };
            may_spare && rule.covers(touch, case.effects.project.as_deref(), files)
        }
        (Kind::Host(pattern), Target::Host { name: Some(host), sends: false }) => wildcard_matches(pattern, host),
        (Kind::Mcp(pattern), Target::Mcp { server, tool }) => wildcard_matches(pattern, &mcp_key(server, tool)),
        // A wildcard never stands for a default branch.
        (Kind::Push(pattern), Target::Branch { name: Some(name), is_default }) => {
            pattern == name || (!is_default && wildcard_matches(pattern, name))
        }
        (Kind::Command(rule), Target::Comment(command)) => rule.is_just(command),
        _ => false,
    }
}

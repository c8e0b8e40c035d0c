//! The deny or ask rule that stops a call. Such rules are read generously.

use sayso_effects::{Access, Effect, Files, Target, Touch};
use sayso_protocol::Class;
use sayso_shell::{Fit, wildcard_matches};

use crate::{
    Cause, Stance,
    case::Case,
    decision::Finding,
    rule::{Kind, PathRule, Roots, host_is_within, mcp_key},
    rules::{Holding, Restricting},
};

/// Gives the strictest rule that matches, or else one that could match once the call runs.
pub fn find(case: &Case, rules: &Holding) -> Option<Finding> {
    let (mut files, mut possible) = (Files::new(case.around.disk), None);
    for (stance, list, restricting) in [(Stance::Deny, "deny", &rules.deny), (Stance::Ask, "ask", &rules.ask)] {
        for one in restricting {
            let (fit, part) = best_fit(case, one, &mut files);
            let rule = one.written;
            match fit {
                Fit::Yes => {
                    let why = format!("the {list} rule `{rule}` matches");
                    return Some(Finding { stance, cause: Cause::Rule(rule.to_string()), part, why });
                }
                Fit::Maybe => {
                    possible = possible.or(Some((format!("the {list} rule `{rule}` could match once it runs"), part)))
                }
                Fit::No => {}
            }
        }
    }
    let (why, part) = possible.or_else(|| Some((hidden_denial(case, rules)?, None)))?;
    Some(Finding { stance: Stance::Ask, cause: Cause::PossibleRule, part, why })
}

/// In a command that was not understood, a deny rule's leading words are suspect wherever they stand.
fn hidden_denial(case: &Case, rules: &Holding) -> Option<String> {
    let doubt = case
        .effects
        .list
        .iter()
        .find_map(|effect| if let Target::Doubt(why) = &effect.target { Some(why) } else { None })?;
    let commands: Vec<_> = rules
        .deny
        .iter()
        .filter_map(|it| if let Kind::Command(rule) = &it.rule.kind { Some(rule) } else { None })
        .collect();
    let is_mentioned =
        !commands.is_empty() && case.script.as_ref().is_some_and(|script| script.mentions_any(&commands));
    // Where the call as a whole was not seen through, it could name any path.
    let is_unseen =
        case.effects.list.iter().any(|effect| effect.part.is_none() && matches!(effect.target, Target::Doubt(_)));
    let guards_paths = rules.deny.iter().any(|it| !it.is_from_afar && matches!(it.rule.kind, Kind::Path(_)));
    (is_mentioned || (is_unseen && guards_paths)).then(|| format!("a deny rule could match, and {doubt}"))
}

fn best_fit(case: &Case, one: &Restricting, files: &mut Files) -> (Fit, Option<String>) {
    let calls = case.script.iter().flat_map(|script| &script.calls);
    let fits: Vec<(Fit, Option<usize>)> = match &one.rule.kind {
        Kind::Command(rule) => calls.clone().enumerate().map(|(at, call)| (rule.fit(call), Some(at))).collect(),
        Kind::Path(rule) => path_fits(case, one, rule, files),
        kind => case.effects.list.iter().map(|effect| (target_fit(kind, &effect.target), effect.part)).collect(),
    };
    let (fit, part) = fits.into_iter().rev().max_by_key(|(fit, _)| *fit).unwrap_or((Fit::No, None));
    (fit, part.and_then(|at| calls.clone().nth(at)).map(|call| call.source.to_string()))
}

/// Gives how a rule about paths fits each effect, with the effect's part.
fn path_fits(case: &Case, one: &Restricting, rule: &PathRule, files: &mut Files) -> Vec<(Fit, Option<usize>)> {
    let roots = if one.is_from_afar {
        Roots { project: one.folder, others: Vec::new() }
    } else {
        let others = case.scope.session_folder().into_iter().chain(one.folder).collect();
        Roots { project: case.effects.project.as_deref(), others }
    };
    let placed = rule.placed(roots, files);
    // A formatter that is given a folder may rewrite anything in it but a secret, which it passes over as a search does.
    let is_passed_over = rule.hides_a_secret(files) && case.effects.class() <= Class::Write;
    let of_formatter = if is_passed_over { Access::Search } else { Access::Fill };
    let mut fit = |effect: &Effect| match &effect.target {
        Target::Path(touch) if one.is_from_afar && !one.folder.is_some_and(|it| touch.real().starts_with(it)) => {
            Fit::No
        }
        Target::Path(touch) if !one.is_from_afar && effect.is_guess && touch.access == Access::Write => {
            placed.fit(&Touch { access: of_formatter, ..touch.clone() }, files)
        }
        Target::Path(touch) => placed.fit(touch, files),
        Target::UnknownPath { access, text } if !one.is_from_afar => rule.fit_unknown(text, *access),
        _ => Fit::No,
    };
    case.effects.list.iter().map(|effect| (fit(effect), effect.part)).collect()
}

fn target_fit(kind: &Kind, target: &Target) -> Fit {
    let yes_if = |matches| if matches { Fit::Yes } else { Fit::No };
    match (kind, target) {
        (Kind::Host(pattern), Target::Host { name: Some(host), .. }) => yes_if(host_is_within(pattern, host)),
        (Kind::Mcp(pattern), Target::Mcp { server, tool }) => yes_if(wildcard_matches(pattern, &mcp_key(server, tool))),
        (Kind::Push(pattern), Target::Branch { name: Some(name), .. }) => yes_if(wildcard_matches(pattern, name)),
        (Kind::Host(pattern), Target::Host { .. }) | (Kind::Push(pattern), Target::Branch { .. }) => {
            yes_if(pattern == "*").max(Fit::Maybe)
        }
        _ => Fit::No,
    }
}

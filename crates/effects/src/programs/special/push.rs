//! Which refs a `git push` moves.

use sayso_protocol::Class;
use sayso_shell::{Word, listed};

use super::super::Reading;
use crate::{Access, Target, command::Walk, repository::Repository};

/// The flags with which a push moves nothing but the branches that it names.
const PLAIN_FLAGS: &str = "--set-upstream -q --quiet -v --verbose --progress --no-progress --porcelain --atomic --verify \
    --no-verify --force --force-with-lease --force-if-includes";
const DEPLOYING_REMOTES: &str = "heroku*|dokku*|prod*|staging*|deploy*|live|azure|pantheon|platform";
const UNKNOWN_REFS: Target = Target::Branch { name: None, is_default: false };

pub fn push(walk: &mut Walk, reading: &Reading) {
    let (remote, refspecs) =
        reading.rest().split_first().map_or(("origin", &[][..]), |(remote, rest)| (&remote.text, rest));
    if let Some(address) =
        reading.rest().first().filter(|word| word.text.contains([':', '/', '$']) || word.text.starts_with(['.', '~']))
    {
        if address.text.starts_with(['/', '.', '~']) {
            walk.survey.path(address, Access::Write);
        } else {
            walk.survey.address(address, true);
        }
        walk.survey.deed(Class::Outside, format!("Pushes to a repository that is no remote: {remote}"));
    }
    if reading.arguments.flags.iter().any(|flag| !listed(PLAIN_FLAGS, &flag.name)) {
        walk.survey.add(Class::Outside, UNKNOWN_REFS);
    }
    if crate::programs::fits(DEPLOYING_REMOTES, &remote.to_lowercase()) {
        walk.survey.deed(Class::Outside, format!("Pushes to a remote that may deploy it: {remote}"));
    }
    let head = [Word::literal("HEAD")];
    let pushes_only_those = reading.arguments.has("--tags --all --branches --mirror");
    let refspecs = if refspecs.is_empty() && !pushes_only_those { &head } else { refspecs };
    for repository in walk.repositories() {
        for refspec in refspecs {
            let branches = repository.as_ref().map_or(vec![None], |it| destinations(walk, it, refspec));
            for branch in branches {
                match branch.zip(repository.as_ref()) {
                    Some((name, repository)) => {
                        let is_default = repository.is_default_branch(&mut walk.survey.files, remote, &name);
                        walk.survey.add(Class::Outside, Target::Branch { name: Some(name), is_default });
                    }
                    None => walk.survey.add(Class::Outside, UNKNOWN_REFS),
                }
            }
        }
    }
}

/// Gives each remote branch that a refspec may move. `None` stands for a tag, or for one that cannot be told.
fn destinations(walk: &mut Walk, repository: &Repository, refspec: &Word) -> Vec<Option<String>> {
    if !refspec.is_literal() || refspec.text.contains('*') || refspec.text == "tag" {
        return vec![None];
    }
    let text = refspec.text.trim_start_matches('+');
    let (source, destination) =
        text.split_once(':').map_or((text, None), |(source, destination)| (source, Some(destination)));
    let sources = match source {
        "HEAD" | "@" => walk.branches().into_iter().map(|branch| branch.map(|word| word.text)).collect(),
        _ => vec![Some(source.to_owned())],
    };
    let makes_tags = walk.script.calls[..walk.at]
        .iter()
        .any(|call| call.program == "git" && call.arguments.operand(0) == "tag" && call.mentions(source));
    let files = &mut walk.survey.files;
    if makes_tags || repository.has_ref(files, &format!("refs/tags/{source}")) {
        return vec![None];
    }
    let moved = |source: Option<String>| {
        let name = match destination {
            Some(name) => name.to_owned(),
            None => repository.push_destination(files, &source?)?,
        };
        let name = name.strip_prefix("refs/heads/").or(name.strip_prefix("heads/")).unwrap_or(&name);
        let is_version =
            name.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit()) && name.contains('.');
        let is_other_ref = name.is_empty()
            || name == "HEAD"
            || ["refs/", "tags/", "remotes/"].iter().any(|start| name.starts_with(start));
        (!is_version && !is_other_ref).then(|| name.to_owned())
    };
    sources.into_iter().map(moved).collect()
}

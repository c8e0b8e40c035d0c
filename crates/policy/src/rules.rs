//! The config's `[rules]` table, and which of its rules hold for a call.

use std::path::PathBuf;

use sayso_protocol::{RuleEntry, RuleList};
use sayso_shell::Rule;
use sayso_system::values::WholePath;
use serde::Deserialize;

use crate::scope::Scope;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    allow: Vec<Rule>,
    ask: Vec<Rule>,
    deny: Vec<Rule>,
    /// These allow a command, and also let it leave the agent's sandbox.
    unsandboxed: Vec<Rule>,
    project: Vec<ProjectRules>,
}

/// Rules that hold in one folder. They stand in the user's config, so that a repository cannot bring its own.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct ProjectRules {
    folder: Folder,
    #[serde(default)]
    allow: Vec<Rule>,
    #[serde(default)]
    ask: Vec<Rule>,
    #[serde(default)]
    deny: Vec<Rule>,
    #[serde(default)]
    unsandboxed: Vec<Rule>,
}

/// A project's folder, with its links followed.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(from = "WholePath")]
pub struct Folder(pub PathBuf);

type Lists<'a> = [(RuleList, &'a [Rule]); 4];

impl Rules {
    /// Lists every rule, those for all folders first.
    pub fn entries(&self) -> Vec<RuleEntry> {
        let entry = |(folder, list, rule): (Option<&Folder>, _, &Rule)| RuleEntry {
            list,
            rule: rule.to_string(),
            project: folder.map(|folder| folder.0.to_string_lossy().into()),
        };
        self.each().map(entry).collect()
    }

    /// Gives the rules that hold for a call. A project's rule restricts it if it touches that project at all, and
    /// allows it only if it stays there.
    pub(crate) fn holding(&self, scope: &Scope, sparing: &[RuleList]) -> sayso_shell::Rules {
        let mut rules = sayso_shell::Rules::default();
        for (folder, list, rule) in self.each() {
            let touches = || folder.is_none_or(|folder| scope.touches(&folder.0));
            let stays = || folder.is_none_or(|folder| scope.stays_in(&folder.0));
            let holding = match list {
                RuleList::Deny if touches() => &mut rules.deny,
                RuleList::Ask if touches() => &mut rules.ask,
                _ if sparing.contains(&list) && stays() => &mut rules.allow,
                _ => continue,
            };
            holding.push(rule.clone());
        }
        rules
    }

    /// Gives every project's deny and ask rules, for a call that could be running in any of them.
    pub(crate) fn restricting_somewhere(&self) -> sayso_shell::Rules {
        let of = |wanted| {
            let listed = self.each().filter(|(folder, list, _)| folder.is_some() && *list == wanted);
            listed.map(|(.., rule)| rule.clone()).collect()
        };
        sayso_shell::Rules { allow: Vec::new(), ask: of(RuleList::Ask), deny: of(RuleList::Deny) }
    }

    fn each(&self) -> impl Iterator<Item = (Option<&Folder>, RuleList, &Rule)> {
        let everywhere = (None, lists([&self.allow, &self.ask, &self.deny, &self.unsandboxed]));
        let projects =
            self.project.iter().map(|it| (Some(&it.folder), lists([&it.allow, &it.ask, &it.deny, &it.unsandboxed])));
        std::iter::once(everywhere).chain(projects).flat_map(|(folder, lists)| {
            lists.into_iter().flat_map(move |(list, rules)| rules.iter().map(move |rule| (folder, list, rule)))
        })
    }
}

fn lists([allow, ask, deny, unsandboxed]: [&[Rule]; 4]) -> Lists<'_> {
    [(RuleList::Allow, allow), (RuleList::Ask, ask), (RuleList::Deny, deny), (RuleList::Unsandboxed, unsandboxed)]
}

impl From<WholePath> for Folder {
    fn from(WholePath(path): WholePath) -> Self {
        Self(path.canonicalize().unwrap_or(path))
    }
}

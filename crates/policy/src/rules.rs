//! The config's `[rules]` table, and which of its rules hold for a call.

use std::path::{Path, PathBuf};

use sayso_protocol::{RuleEntry, RuleList};
use sayso_system::values::WholePath;
use serde::Deserialize;

use crate::{Rule, rule::Kind, scope::Scope};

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

/// The rules that hold for one call.
#[derive(Clone, Default)]
pub(crate) struct Holding<'a> {
    pub allow: Vec<&'a Rule>,
    pub ask: Vec<Restricting<'a>>,
    pub deny: Vec<Restricting<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Restricting<'a> {
    pub rule: &'a Rule,
    /// The rule as it was written. It differs where that has a mistake, and `rule` is what was meant.
    pub written: &'a Rule,
    /// The project whose rule it is.
    pub folder: Option<&'a Path>,
    /// The call runs elsewhere, so the rule holds only for the paths in that project.
    pub is_from_afar: bool,
}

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

    /// Describes each rule that is probably not what its writer meant.
    pub fn mistakes(&self) -> Vec<String> {
        self.each().filter_map(|(_, list, rule)| Some(format!("under {list}, {}", rule.mistake()?))).collect()
    }

    /// Gives the rules that hold for a call. A project's rule restricts it if it touches that project at all, and
    /// allows it only if it stays there.
    pub(crate) fn holding(&self, scope: &Scope, sparing: &[RuleList]) -> Holding<'_> {
        let mut holding = self.restricting(|folder| folder.is_none_or(|folder| scope.touches(folder)));
        let stays = |folder: &Option<&Folder>| folder.is_none_or(|folder| scope.stays_in(&folder.0));
        let allowing = self.each().filter(|(folder, list, _)| sparing.contains(list) && stays(folder));
        holding.allow.extend(allowing.map(|(.., rule)| rule));
        holding
    }

    /// Gives every project's deny and ask rules, for a call that could be running in any of them.
    pub(crate) fn restricting_somewhere(&self) -> Holding<'_> {
        self.restricting(|folder| folder.is_some())
    }

    fn restricting(&self, holds: impl Fn(Option<&Path>) -> bool) -> Holding<'_> {
        let mut holding = Holding::default();
        for (folder, list, written) in self.each() {
            let restricting = match list {
                RuleList::Deny => &mut holding.deny,
                RuleList::Ask => &mut holding.ask,
                RuleList::Allow | RuleList::Unsandboxed => continue,
            };
            let folder = folder.map(|folder| folder.0.as_path());
            let is_from_afar = !holds(folder);
            let readings = [written].into_iter().chain(written.meant.as_deref());
            let readings =
                readings.filter(|rule| !is_from_afar || (folder.is_some() && matches!(rule.kind, Kind::Path(_))));
            restricting.extend(readings.map(|rule| Restricting { rule, written, folder, is_from_afar }));
        }
        holding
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

impl Holding<'_> {
    /// Says whether a deny or ask rule holds where the call runs.
    pub fn restricts(&self) -> bool {
        self.deny.iter().chain(&self.ask).any(|it| !it.is_from_afar)
    }
}

//! Adding and removing rules in the user's config.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use sayso_policy::{Folder, Rule};
use sayso_protocol::{RuleEntry, limits::MAX_RULES_AT_ONCE};
use sayso_system::values::WholePath;
use toml_edit::{Array, ArrayOfTables, InlineTable, Item, Table, TableLike, Value};

use super::{
    document::{Document, entries_named, field, text_of},
    rule_lists::{push_in_style, remove_keeping_comments},
};

const CANNOT_EDIT: &str = "[rules] is written in a form that sayso cannot edit; edit it yourself";

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Add,
    Remove,
}

impl Change {
    /// Makes the change, and gives the rules that it added or removed.
    pub(super) fn make(self, document: &mut Document, entries: &[RuleEntry]) -> Result<Vec<RuleEntry>> {
        ensure!(
            entries.len() <= MAX_RULES_AT_ONCE,
            "one request may change {MAX_RULES_AT_ONCE} rules; send them in parts"
        );
        match self {
            Self::Add => add(document, entries),
            Self::Remove => remove(document, entries),
        }
    }
}

/// Adds the rules that the config does not have in any spelling, and gives them.
pub(super) fn add(document: &mut Document, entries: &[RuleEntry]) -> Result<Vec<RuleEntry>> {
    let key = |entry: &RuleEntry, rule: Rule| (entry.list, entry.project.as_deref().map(resolved), rule);
    let saved = document.config.rules.entries();
    let mut known: Vec<_> = saved.iter().filter_map(|entry| Some(key(entry, entry.rule.parse().ok()?))).collect();
    let mut added = Vec::new();
    for entry in entries {
        let wanted = key(entry, Rule::checked(&entry.rule).map_err(anyhow::Error::msg)?);
        if !known.contains(&wanted) {
            let rule = wanted.2.to_string();
            push_in_style(list_to_extend(document, entry).context(CANNOT_EDIT)?, &rule);
            added.push(RuleEntry { rule, ..entry.clone() });
            known.push(wanted);
        }
    }
    Ok(added)
}

/// Removes every copy of each rule, wherever it stands. A rule with a mistake can still be removed.
fn remove(document: &mut Document, entries: &[RuleEntry]) -> Result<Vec<RuleEntry>> {
    let mut removed = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let (rule, before) = (entry.rule.parse::<Rule>().map_err(anyhow::Error::msg)?, removed.len());
        let is_it = |value: &Value| value.as_str().and_then(|text| text.parse().ok()).as_ref() == Some(&rule);
        for list in lists(document, entry) {
            loop {
                let Some((at, found)) = list.iter().enumerate().find(|(_, value)| is_it(value)) else { break };
                removed.push(RuleEntry { rule: found.as_str().unwrap_or_default().into(), ..entry.clone() });
                remove_keeping_comments(list, at);
            }
        }
        if removed.len() == before && !entries[..index].contains(entry) {
            return Err(missing(document, entry, &rule));
        }
    }
    Ok(removed)
}

fn missing(document: &Document, wanted: &RuleEntry, rule: &Rule) -> anyhow::Error {
    let place = |entry: &RuleEntry| entry.project.as_ref().map_or("for every folder".into(), |it| format!("in {it}"));
    let elsewhere = document.config.rules.entries().into_iter().find(|it| it.rule.parse().as_ref() == Ok(rule));
    let advice = elsewhere.map(|it| format!(", but there is one under {} {}", it.list, place(&it))).unwrap_or_default();
    anyhow!("there is no {} rule \"{rule}\" {}{advice}; see \"sayso rules\"", wanted.list, place(wanted))
}

/// Replaces a file's text in one step. It writes through a link, such as one to a folder of dotfiles.
pub fn replace(file: &Path, text: &str) -> Result<()> {
    let write = || -> Result<()> {
        let file = file.canonicalize().unwrap_or(file.into());
        let folder = file.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(text.as_bytes())?;
        if let Ok(old) = file.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        Ok(new.persist(&file).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}

fn resolved(folder: &str) -> Option<Folder> {
    WholePath::try_from(PathBuf::from(folder)).ok().map(Folder::from)
}

/// Gives the tables that hold the rules for a project, or for every folder.
fn tables<'a>(document: &'a mut Document, project: Option<&str>) -> Vec<&'a mut dyn TableLike> {
    let tables = document.tables("rules");
    let Some(folder) = project.map(resolved) else { return tables };
    let members = |projects: &'a mut Item| -> Vec<&'a mut dyn TableLike> {
        match projects {
            Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as _).collect(),
            Item::Value(Value::Array(values)) => {
                values.iter_mut().filter_map(|it| Some(it.as_inline_table_mut()? as _)).collect()
            }
            _ => Vec::new(),
        }
    };
    let projects = tables.into_iter().flat_map(|table| entries_named(table, "project")).flat_map(members);
    projects.filter(|table| text_of(&**table, "folder").and_then(resolved) == folder).collect()
}

fn lists<'a>(document: &'a mut Document, entry: &RuleEntry) -> Vec<&'a mut Array> {
    let (name, tables) = (entry.list.to_string(), tables(document, entry.project.as_deref()));
    tables.into_iter().flat_map(|table| entries_named(table, &name)).filter_map(Item::as_array_mut).collect()
}

/// Gives the list that a new rule goes in. It makes the list and its tables where they are missing.
fn list_to_extend<'a>(document: &'a mut Document, entry: &RuleEntry) -> Option<&'a mut Array> {
    let (name, project) = (entry.list.to_string(), entry.project.as_deref());
    if let Some(folder) = project.filter(|_| tables(document, project).is_empty()) {
        match document.setting("rules", "project", Item::ArrayOfTables(ArrayOfTables::new()))? {
            Item::ArrayOfTables(projects) => projects.push(Table::from_iter([("folder", folder)])),
            projects => projects.as_array_mut()?.push(InlineTable::from_iter([("folder", folder)])),
        }
    }
    let empty = toml_edit::value(Array::new());
    match project {
        None => document.setting("rules", &name, empty)?.as_array_mut(),
        Some(_) => field(tables(document, project), &name, empty)?.as_array_mut(),
    }
}

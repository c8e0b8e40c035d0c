//! Adding and removing rules in the user's config, which keeps its comments, its order and its line ends.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use sayso_policy::{Folder, Rule};
use sayso_protocol::RuleEntry;
use sayso_system::{settings, values::WholePath};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::Config;

/// The most rules that one edit may change, since each costs a pass over its list.
const MAX_RULES_AT_ONCE: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Add,
    Remove,
}

/// Gives the file's text with the change made. A file that is broken before or after is an error.
pub fn edited(file: &Path, change: Change, entries: &[RuleEntry]) -> Result<String> {
    ensure!(entries.len() <= MAX_RULES_AT_ONCE, "one request may change {MAX_RULES_AT_ONCE} rules; send them in parts");
    let before = Config::text(file)?;
    settings::parse::<Config>(&before, file)?;
    let mut document: DocumentMut = before.parse()?;
    for entry in entries {
        // A rule with a mistake can still be removed.
        let rule = if change == Change::Add { Rule::checked(&entry.rule) } else { entry.rule.parse() };
        let rule = rule.map_err(anyhow::Error::msg)?;
        let list = list_in(&mut document, entry)
            .context("[rules] is written in a form that sayso cannot edit; edit it yourself")?;
        let at = list.iter().position(|it| it.as_str().and_then(|text| text.parse().ok()).as_ref() == Some(&rule));
        match (change, at) {
            (Change::Add, None) => push_in_style(list, &rule.to_string()),
            (Change::Add, Some(_)) => {}
            (Change::Remove, Some(at)) => remove_keeping_comments(list, at),
            (Change::Remove, None) => anyhow::bail!("there is no {} rule \"{rule}\"; see \"sayso rules\"", entry.list),
        }
    }
    let after = document.to_string().replace("\r\n", "\n");
    let after = if before.contains("\r\n") { after.replace('\n', "\r\n") } else { after };
    settings::parse::<Config>(&after, file)?;
    Ok(after)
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

fn field<'a>(table: &'a mut dyn TableLike, name: &str, empty: Item) -> &'a mut Item {
    let spelling =
        table.iter().map(|(key, _)| key).find(|key| key.eq_ignore_ascii_case(name)).unwrap_or(name).to_string();
    table.entry(&spelling).or_insert(empty)
}

fn list_in<'a>(document: &'a mut DocumentMut, entry: &RuleEntry) -> Option<&'a mut Array> {
    let mut table = field(document.as_table_mut(), "rules", toml_edit::table()).as_table_like_mut()?;
    if let Some(folder) = &entry.project {
        let projects = field(table, "project", Item::ArrayOfTables(ArrayOfTables::new())).as_array_of_tables_mut()?;
        let resolve = |text: &str| WholePath::try_from(PathBuf::from(text)).ok().map(Folder::from);
        let names = |table: &Table| {
            table
                .iter()
                .any(|(key, it)| key.eq_ignore_ascii_case("folder") && it.as_str().and_then(resolve) == resolve(folder))
        };
        let found = projects.iter().position(names);
        if found.is_none() {
            projects.push(Table::from_iter([("folder", folder)]));
        }
        table = projects.get_mut(found.unwrap_or(projects.len() - 1))?;
    }
    field(table, &entry.list.to_string(), toml_edit::value(Array::new())).as_array_mut()
}

fn prefix(value: &toml_edit::Value) -> String {
    value.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().into()
}

/// In a list of one rule a line, the comment after the last one is part of what trails the list.
fn push_in_style(list: &mut Array, rule: &str) {
    let before_last = list.iter().last().map(prefix).unwrap_or_default();
    let Some((_, indent)) = before_last.rsplit_once('\n') else { return list.push(rule) };
    let after_last = list.iter_mut().last().map(|last| {
        let suffix = last.decor().suffix().and_then(|it| it.as_str()).unwrap_or_default().to_string();
        last.decor_mut().set_suffix("");
        suffix
    });
    let comment = after_last.unwrap_or_default() + list.trailing().as_str().unwrap_or_default();
    list.push_formatted(toml_edit::Value::from(rule).decorated(format!("{}\n{indent}", comment.trim_end()), ""));
    list.set_trailing("\n");
    list.set_trailing_comma(true);
}

/// What stands before a rule includes the comment of the line above.
fn remove_keeping_comments(list: &mut Array, at: usize) {
    let before = prefix(&list.remove(at));
    let kept = |after: &str| {
        if before.contains('#') {
            format!("{}\n{}", before.trim_end(), after.trim_start_matches('\n'))
        } else {
            after.into()
        }
    };
    match list.get_mut(at) {
        Some(next) if before.contains('#') || prefix(next).contains('#') => {
            let joined = kept(&prefix(next));
            next.decor_mut().set_prefix(joined);
        }
        Some(next) => next.decor_mut().set_prefix(before),
        None => list.set_trailing(kept(list.trailing().as_str().unwrap_or_default())),
    }
}

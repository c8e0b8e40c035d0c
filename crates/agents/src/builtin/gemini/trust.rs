//! Gemini CLI trusts folders by path, so it would ask again in each worktree of a folder that the user has decided on.
//!
//! Such a session gets a copy of the user's list, in which its own folder stands as the original does.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::settings::read_json;
use crate::Places;

const COPY: &str = "trustedFolders.json";
const TRUSTED: &str = "TRUST_FOLDER";
const PARENT_TRUSTED: &str = "TRUST_PARENT";

type Rules = Map<String, Value>;

pub fn is_decided(list: &Path, folder: &Path) -> bool {
    level(&rules(list), folder).is_some()
}

/// Gives the copy, if the session's folder is in a worktree on which the list has no word and whose original it trusts.
pub fn carry_over(list: &Path, places: &Places) -> Result<Option<PathBuf>> {
    let Some(worktree) = &places.worktree else { return Ok(None) };
    let Ok(below) = places.cwd.strip_prefix(&worktree.path) else { return Ok(None) };
    let (mut rules, copy) = (rules(list), places.folder.join(COPY));
    let is_trusted =
        matches!(level(&rules, &Path::new(&worktree.repository).join(below)), Some(TRUSTED | PARENT_TRUSTED));
    if !is_trusted || level(&rules, &places.cwd).is_some() {
        return Ok(None);
    }
    // In an earlier run, the user may have taken the trust back.
    let own = places.cwd.to_string_lossy().into_owned();
    let earlier = self::rules(&copy).remove(&own).filter(|level| level != PARENT_TRUSTED);
    rules.insert(own, earlier.unwrap_or(TRUSTED.into()));
    std::fs::write(&copy, Value::Object(rules).to_string()).context("cannot write to the session's folder")?;
    Ok(Some(copy))
}

fn rules(list: &Path) -> Rules {
    read_json(list).and_then(|rules| serde_json::from_value(rules).ok()).unwrap_or_default()
}

/// Gives the level of the longest rule that covers the folder.
fn level<'a>(rules: &'a Rules, folder: &Path) -> Option<&'a str> {
    let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
    let covers = |(ruled, level): &(&String, &Value)| {
        let ruled = Path::new(ruled);
        real(folder).starts_with(real(ruled.parent().filter(|_| *level == PARENT_TRUSTED).unwrap_or(ruled)))
    };
    let is_trusting = |level: &Value| level == TRUSTED || level == PARENT_TRUSTED;
    rules.iter().filter(covers).max_by_key(|(ruled, level)| (ruled.len(), !is_trusting(level)))?.1.as_str()
}

#[test]
fn the_longest_rule_decides() {
    let rules = serde_json::json!({"/no/such/a": PARENT_TRUSTED, "/no/such/theirs": "DO_NOT_TRUST"});
    let levels = ["/no/such/b", "/no/such/theirs/api", "/no"].map(|it| level(rules.as_object().unwrap(), it.as_ref()));
    assert_eq!(levels, [Some(PARENT_TRUSTED), Some("DO_NOT_TRUST"), None]);
}

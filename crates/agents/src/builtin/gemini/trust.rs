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
const DISTRUSTED: &str = "DO_NOT_TRUST";

type Rules = Map<String, Value>;

pub fn is_decided(list: &Path, folder: &Path) -> bool {
    level(&rules(list), folder).is_some()
}

/// Gives the copy, if the session's folder is in a worktree and the list would treat it otherwise than its original.
pub fn carry_over(list: &Path, places: &Places) -> Result<Option<PathBuf>> {
    let Some(worktree) = &places.worktree else { return Ok(None) };
    let Ok(below) = places.cwd.strip_prefix(&worktree.path) else { return Ok(None) };
    let (mut rules, copy) = (rules(list), places.folder.join(COPY));
    let Some(carried) = carried(&rules, &Path::new(&worktree.repository).join(below), &places.cwd) else {
        return Ok(None);
    };
    // In an earlier run, the user may have taken the trust back.
    let own = places.cwd.to_string_lossy().into_owned();
    let is_taken_back = self::rules(&copy).get(&own).is_some_and(|level| level == DISTRUSTED);
    rules.insert(own, if is_taken_back { DISTRUSTED } else { carried }.into());
    std::fs::write(&copy, Value::Object(rules).to_string()).context("cannot write to the session's folder")?;
    Ok(Some(copy))
}

/// Gives the level that a worktree's folder lacks. Trust in a folder above all worktrees must not undo a refusal.
fn carried(rules: &Rules, original: &Path, folder: &Path) -> Option<&'static str> {
    match (level(rules, original)?, level(rules, folder)) {
        (TRUSTED | PARENT_TRUSTED, None) => Some(TRUSTED),
        (DISTRUSTED, Some(TRUSTED | PARENT_TRUSTED)) if !rules.contains_key(&*folder.to_string_lossy()) => {
            Some(DISTRUSTED)
        }
        _ => None,
    }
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
    let rules = serde_json::json!({"/no/such/a": PARENT_TRUSTED, "/no/such/theirs": DISTRUSTED});
    let levels = ["/no/such/b", "/no/such/theirs/api", "/no"].map(|it| level(rules.as_object().unwrap(), it.as_ref()));
    assert_eq!(levels, [Some(PARENT_TRUSTED), Some(DISTRUSTED), None]);
}

#[test]
fn a_worktree_stands_as_its_original_does() {
    let rules = serde_json::json!({"/no/home": TRUSTED, "/no/home/theirs": DISTRUSTED, "/no/home/chosen": TRUSTED});
    for (original, folder, level) in [
        ("/no/home/mine", "/no/state/tree", Some(TRUSTED)),
        ("/no/unknown", "/no/state/tree", None),
        ("/no/home/theirs", "/no/state/tree", None),
        ("/no/home/theirs", "/no/home/state/tree", Some(DISTRUSTED)),
        ("/no/home/theirs", "/no/home/chosen", None),
        ("/no/home/mine", "/no/home/theirs/tree", None),
    ] {
        assert_eq!(
            carried(rules.as_object().unwrap(), original.as_ref(), folder.as_ref()),
            level,
            "{original} {folder}"
        );
    }
}

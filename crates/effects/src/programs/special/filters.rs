//! Programs that can print the environment, with whatever secrets are in it.

use sayso_protocol::Class;

use super::super::Reading;
use crate::command::{Walk, is_credential};

const SHOWS_ALL: &str = "Shows the environment, with its secrets";

/// Looks for the environment in a program for jq, yq or awk.
pub fn environment(walk: &mut Walk, reading: &Reading) {
    let names_it = |code: &str| {
        // Every second piece is a string, and a name after a dot is a field.
        let mut names = code
            .split('"')
            .step_by(2)
            .flat_map(|code| code.split(|next: char| !next.is_alphanumeric() && !"._$/".contains(next)));
        names.any(|name| matches!(name.split('.').next(), Some("env" | "$ENV" | "strenv" | "envsubst" | "ENVIRON")))
            || code.contains("\\(env")
            || code.contains("\\($ENV")
    };
    if reading.rest().iter().take(3).any(|word| names_it(&word.text)) {
        walk.survey.deed(Class::Secret, SHOWS_ALL);
    }
}

pub fn printenv(walk: &mut Walk, reading: &Reading) {
    if reading.rest().is_empty() || reading.rest().iter().any(|name| !name.is_literal() || is_credential(&name.text)) {
        walk.survey.deed(Class::Secret, SHOWS_ALL);
    }
}

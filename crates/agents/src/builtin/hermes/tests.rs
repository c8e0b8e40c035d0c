use proptest::prelude::*;
use serde_json::json;

use super::card;
use crate::testing::{
    messages::{damage, damaged, sample},
    seeded,
};

#[test]
fn a_grant_with_no_pattern_names_none() {
    let card =
        card::card(&json!({"kind": "approval", "command": "computer_use: click", "choices": ["always"]})).unwrap();
    assert!(card.options.iter().flat_map(|option| &option.detail).all(|detail| !detail.contains("Hermes")));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn only_what_a_shell_will_run_is_a_command(damage in damage()) {
        for message in damaged(sample("hermes/requests"), &damage) {
            prop_assert!(card::card(&message).is_none_or(|card| card.command.is_none() || message["shell"] == true));
            prop_assert!(card::tool_event(&message).is_none_or(|it| it.call.command().is_none() || it.call.tool == "terminal"));
        }
    }
}

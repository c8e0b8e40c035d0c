use proptest::prelude::*;
use serde_json::{Value, json};

use super::{card, connection::hook_fault, subject, tools};
use crate::{
    Grounds, Subject,
    testing::{
        messages::{damage, damaged, sample},
        seeded,
    },
};

#[test]
fn a_grant_with_no_pattern_names_none() {
    let card =
        card::card(&json!({"kind": "approval", "command": "computer_use: click", "choices": ["always"]})).unwrap();
    assert!(card.options.iter().flat_map(|option| &option.detail).all(|detail| !detail.contains("Hermes")));
}

fn subject_of(differences: Value) -> Subject {
    let choices = ["once", "session", "always", "deny"];
    let mut request = json!({"kind": "approval", "command": "rm -r a", "shell": true, "choices": choices});
    differences.as_object().unwrap().iter().for_each(|(name, value)| request[name] = value.clone());
    subject::reported(&request, &card::card(&request).unwrap()).unwrap()
}

#[test]
fn a_request_is_about_the_very_call_that_its_hook_gave() {
    let args = json!({"command": "rm -r a", "workdir": "../mill", "background": true});
    let hook = json!({"event": "before", "id": "7", "tool": "terminal", "args": args, "folder": "/mill"});
    let call = tools::event(&hook).unwrap().call;
    assert_eq!((call.id.as_deref(), call.folder.clone()), (Some("7"), Some("/mill".into())));
    assert_eq!(subject_of(json!({"call": hook})), Subject { call, grounds: Grounds::Routine });

    let released = tools::event(&json!({"event": "before", "tool": "terminal", "args": {"command": "rm -r a"}}));
    assert_eq!(subject_of(json!({})), Subject { call: released.unwrap().call, grounds: Grounds::Routine });
}

#[test]
fn a_request_that_the_allowlist_would_not_take_is_for_a_person() {
    for (differences, expected) in [
        (json!({"patterns": ["tirith:homograph", "recursive delete"]}), "scanner has a finding"),
        (json!({"patterns": ["recursive delete"], "choices": ["once", "deny"]}), "judging model"),
        (json!({"patterns": ["plugin_rule:terminal"], "shell": false}), "plugin"),
    ] {
        let grounds = subject_of(differences).grounds;
        assert!(matches!(&grounds, Grounds::Warns(why) if why.contains(expected)), "{grounds:?}");
    }
    assert!(matches!(subject_of(json!({"shell": false})).grounds, Grounds::Insists(_)));
}

#[test]
fn only_a_missing_part_that_the_hook_needs_is_a_hook_fault() {
    let parts = ["PluginManager.invoke_hook", "HermesCLI (not used by --tui)", "approval._run_approval_gate"];
    assert_eq!(parts.map(|part| hook_fault(&json!({"missing": [part]})).is_some()), [true, true, false]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn only_what_a_shell_will_run_is_a_command(damage in damage()) {
        for message in damaged(sample("hermes/requests"), &damage) {
            prop_assert!(card::card(&message).is_none_or(|card| card.command.is_none() || message["shell"] == true));
            prop_assert!(tools::event(&message).is_none_or(|it| it.call.command().is_none() || it.call.tool == "terminal"));
        }
    }
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("hermes", |it| {
        it.fill(
            "state.db",
            "CREATE TABLE sessions AS SELECT 'ID' AS id; CREATE TABLE messages
             (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, timestamp, active)",
            "INSERT INTO messages VALUES
             (NULL, ?1, ?2 ->> 'role', ?2 ->> 'content', ?2 ->> 'tool_calls', ?2 ->> 'tool_call_id', 1, 1)",
        )
    });
}

//! The answers that a notification may offer. It shows far less than a card, so it allows only the plainest calls.

use sayso_protocol::{Ask, AskKind, Class, option};

/// So much fits into the two lines that a notification shows at the least.
const MAX_COMMAND_CHARS: usize = 60;

/// Gives the ids of the options that a notification of this ask has buttons for. `folder` is its session's.
pub fn buttons(ask: &Ask, folder: Option<&str>) -> Vec<&'static str> {
    let has = |id: &str| ask.card.options.iter().any(|option| option.id == id);
    if ask.card.kind != AskKind::Approval || has(option::RAISE) {
        return Vec::new();
    }
    let allow = (is_shown_whole(ask, folder) && is_harmless(ask)).then_some(option::ONCE);
    allow.into_iter().chain([option::DENY]).filter(|id| has(id)).collect()
}

/// Says whether the command and the session's name are all that there is to know of the request.
fn is_shown_whole(Ask { card, assessment, replaces, .. }: &Ask, folder: Option<&str>) -> bool {
    let Some(command) = card.command.as_deref().filter(|_| card.exact) else { return false };
    // A platform may fold spaces together, and other scripts have letters that look like these.
    let is_plain = command.bytes().all(|it| (b' '..=b'~').contains(&it)) && !command.contains("  ");
    let is_legible = is_plain && command.len() <= MAX_COMMAND_CHARS && sayso_shell::mask_secrets(command) == command;
    let is_in_own_folder = folder.is_some() && card.cwd.as_deref() == folder;
    let has_more = card.diff.is_some() || card.details.is_some() || !assessment.hints.is_empty() || replaces.is_some();
    is_legible && is_in_own_folder && !has_more
}

fn is_harmless(Ask { assessment, also_settles, .. }: &Ask) -> bool {
    let is_light = assessment.undoable && matches!(assessment.class, Some(Class::Read | Class::Write));
    let settles_more = also_settles.iter().any(|other| other.option == option::ONCE);
    is_light && assessment.loss.as_ref().is_none_or(|loss| loss.saved) && !settles_more
}

#[test]
fn allow_is_offered_only_for_a_whole_command_that_can_be_undone() {
    use sayso_protocol::Card;
    use serde_json::{Value, json};
    let offered = |changes: &Value| {
        let mut ask =
            json!(Card { cwd: Some("/shop".into()), command: Some("touch a".into()), ..Card::approval("Run") });
        let plain =
            json!({"id": "a", "channel": "native", "asked_at": 0, "class": "write", "undoable": true, "hints": []});
        for (name, value) in [&plain, changes].into_iter().filter_map(Value::as_object).flatten() {
            ask[name] = value.clone();
        }
        buttons(&serde_json::from_value(ask).unwrap(), Some("/shop"))
    };
    assert_eq!(offered(&json!({})), ["once", "deny"]);
    let lost =
        json!({"files": 1, "bytes": 1, "not_in_git": 1, "paths": [], "saved": false, "summary": "", "not_saved": []});
    for change in [
        json!({"command": null}),
        json!({"command": "touch a\ntouch b"}),
        json!({"command": "touch \u{430}"}),
        json!({"command": "touch 'a  b'"}),
        json!({"command": format!("touch {}", "a".repeat(MAX_COMMAND_CHARS))}),
        json!({"command": "echo API_TOKEN=hunter2hunter2 > a"}),
        json!({"exact": false}),
        json!({"cwd": "/other"}),
        json!({"cwd": null}),
        json!({"diff": "+a"}),
        json!({"hints": [{"id": "a", "text": "It empties the file"}]}),
        json!({"replaces": "b"}),
        json!({"undoable": false}),
        json!({"class": "irreversible"}),
        json!({"loss": lost}),
        json!({"also_settles": [{"option": "once", "request": "b", "allows": true, "subject": "ls"}]}),
    ] {
        assert_eq!(offered(&change), ["deny"], "{change}");
    }
    for change in [json!({"kind": "question"}), json!({"options": []})] {
        assert!(offered(&change).is_empty(), "{change}");
    }
}

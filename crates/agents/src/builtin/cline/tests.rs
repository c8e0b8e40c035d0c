use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use super::{card, commands, events::Events, screen};
use crate::testing::{
    messages::{checked_answers, damage, damaged, sample},
    screens::mangled,
    seeded,
};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_card_has_only_options_that_can_be_sent(damage in damage()) {
        let mut events = Events::default();
        for event in damaged(sample("cline/events"), &damage) {
            events.take(&event);
            for pending in &events.pending {
                let checked_answers = checked_answers(&card::request(pending, Some(Path::new("/nowhere")), events.mode).card);
                prop_assert!(checked_answers.iter().all(|checked| card::response(pending, checked).is_some()));
            }
        }
    }

    #[test]
    fn damage_to_other_commands_hides_none(damage in damage()) {
        let others = vec![json!("cat <<'END'"), json!("a \"b"), json!("END"), json!({"command": "ls", "args": ["-l"]})];
        let commands = [damaged(others, &damage), vec![json!("reboot")]].concat();
        let text = commands::shell_text(&json!({"commands": commands}));
        prop_assert!(text.is_none_or(|text| text.contains("reboot")));
    }

    #[test]
    fn the_box_and_a_dialog_lie_on_the_screen_and_never_both(shown in mangled(&["cline"])) {
        let found = [screen::input_box(&shown), screen::dialog(&shown).map(|dialog| dialog.rows)];
        prop_assert!(found.iter().flatten().all(|rows| shown.rows.get(rows.clone()).is_some()));
        prop_assert!(found.contains(&None));
        prop_assert_eq!(screen::composer(&shown) == crate::screen::composer::Composer::Missing, found[0].is_none());
    }
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("cline", |it| {
        it.write("ID/ID.messages.json", serde_json::json!({"messages": it.messages()}).to_string())
    });
}

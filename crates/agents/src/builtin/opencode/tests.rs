use proptest::prelude::*;

use super::{card, composer, journal::Journal};
use crate::{
    screen::composer::Composer,
    testing::{
        messages::{as_lines, checked_answers, damage, damaged, sample},
        screens::mangled,
        seeded,
    },
};

fn journal(text: &str) -> Journal {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut journal = Journal::at(file.path().into());
    journal.catch_up();
    journal
}

#[test]
fn a_request_with_half_an_emoji_gets_its_card() {
    let request = r#"{"id": "a", "permission": "bash", "metadata": {"command": "ls \ud83d"}}"#;
    let asked = format!(r#"{{"kind": "asked", "id": "a", "request": {request}}}"#);
    let card = journal(&format!("{asked}\n")).known.open().next().and_then(|asked| Some(asked.shown()?.card.clone()));
    assert_eq!(card.unwrap().command.as_deref(), Some("ls \u{fffd}"));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_card_has_only_options_that_can_be_sent_to_its_own_request(damage in damage()) {
        let mut lines = sample("opencode/journal");
        lines.retain(|line| line["kind"] == "asked" || line["kind"] == "step");
        for asked in journal(&as_lines(&damaged(lines, &damage))).known.open() {
            for checked in asked.shown().map(|it| checked_answers(&it.card)).unwrap_or_default() {
                let route = card::reply(asked.request(), &checked).map(|(route, _)| route);
                prop_assert!(route.is_some_and(|route| route.contains(&asked.key)));
            }
        }
    }

    #[test]
    fn the_box_is_empty_only_with_the_cursor_in_it(screen in mangled(&["opencode"])) {
        prop_assert!(composer::read(&screen) != Composer::Empty || screen.rows[screen.cursor_row].contains('┃'));
    }
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("opencode", |it| {
        let error = (it.name == "stops").then(|| serde_json::json!({"name": "MessageAbortedError"}));
        let tables = format!(
            "CREATE TABLE session AS SELECT 'ID' AS id; CREATE TABLE message AS
             SELECT 1 AS id, 'ID' AS session_id, '{}' AS data, 1 AS time_created, 1 AS time_updated;
             CREATE TABLE part (id, session_id, message_id, data, time_created, time_updated)",
            serde_json::json!({"role": "user", "error": error})
        );
        let insert = "INSERT INTO part SELECT 'p' || (100 + count(*)), ?1, 1, ?2, 1, 1 FROM part";
        it.fill("opencode.db", &tables, insert).join("opencode.db")
    });
}
